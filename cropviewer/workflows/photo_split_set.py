"""A multi-view data set: for each plot and survey, its cloud, photos and poses; and two tables."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, nth
from cropviewer.core.readings import Place, pair_readings
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output, whole_files
from cropviewer.formats.photos import mark_as_output
from cropviewer.workflows.batch import scratch_beside
from cropviewer.workflows.field_readings import BadRow, FieldReadings, most_left_out
from cropviewer.workflows.flights import Photographs
from cropviewer.workflows.photo_split_files import IMAGES, Share, SurveyShares
from cropviewer.workflows.plot_clouds import file_names
from cropviewer.workflows.plot_rows import Joined
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row

TABLE, PHOTOS_TABLE = "dataset.csv", "views.csv"
COLUMNS = (
    *("plot_id", "survey", "date", "folder", "points", "photos"),
    *("biomass_g_m2", "biomass_basis", "cut_days_apart"),
    *("origin_x_m", "origin_y_m", "origin_z_m", "crs", "flags"),
)
_PHOTO_COLUMNS = (
    *("plot_id", "survey", "date", "rank", "file", "photo"),
    *("share_visible", "angle_deg", "distance_m", "crop_left_px", "crop_top_px"),
)
_SPARE = 1.2  # room for the scratch file of points, and for the estimate's error


@dataclass(frozen=True)
class Split:
    """All that a data set is made of."""

    flights: Sequence[tuple[Visit, Photographs]]
    plots: Sequence[Plot]
    rule: Rule
    crops: bool
    joined: Joined
    inputs: Sequence[Path]  # which nothing may replace
    cuts: Sequence[Cuts] = ()
    within_days: int = NEAR_DAYS


class DataSet:
    """Making one decides what goes where, and writes nothing yet."""

    def __init__(self, split: Split, out: Path, progress: Progress) -> None:
        self._split, self._out, self.report = split, out, Report()
        self._homes = file_names(visit.name for visit, _ in split.flights)
        self._check_out()
        self._cuts, self._surveys = self._match_cuts(), []
        names = file_names(plot.id for plot in split.plots)
        for done, (home, (visit, photos)) in enumerate(
            zip(self._homes, split.flights, strict=True)
        ):
            progress(done / len(split.flights), "Choosing each plot's photos")
            folders = {
                plot: f"{home}/{name}" for plot, name in zip(split.plots, names, strict=True)
            }
            self._surveys.append(SurveyShares.of(visit, photos, folders, split.rule, split.crops))
        self._check_found()
        self._linked = _can_link(out)
        self.size = sum(survey.size(self._linked) for survey in self._surveys)
        if _SPARE * self.size > (free := shutil.disk_usage(out).free):
            raise InputError(
                f"The data set needs about {_in_words(_SPARE * self.size)}, and {out} has "
                f"{_in_words(free)} free. Use crops, fewer photos or another drive."
            )

    def __str__(self) -> str:
        count = sum(len(share.views) for share in self._shares())
        return (
            f"The data set has {count:,} {'crops' if self._split.crops else 'photos'} of "
            f"{len(self._split.plots):,} plots, and takes about {_in_words(self.size)}."
        )

    def write(self, progress: Progress) -> Report:
        """Nothing takes the place of an older file until all has been written."""
        report, count, views = self.report, len(self._surveys), []
        with whole_files(self._out) as draft:
            for done, planned in enumerate(self._surveys):
                here = nth(progress, done, count)
                survey = planned.write(draft, self._linked, report, here)
                mark_as_output(draft / self._homes[done])
                report.rows += [self._row(survey, share) for share in survey.shares]
                views += [row for share in survey.shares for row in _view_rows(survey.visit, share)]
                self._note(survey)
            write_csv(draft / TABLE, [*COLUMNS, *self._split.joined.meanings], report.rows)
            write_csv(draft / PHOTOS_TABLE, _PHOTO_COLUMNS, views)
        return report

    def _shares(self) -> Iterator[Share]:
        return (share for survey in self._surveys for share in survey.shares)

    def _check_out(self) -> None:
        split, out = self._split, self._out
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file. Name a folder to write to.")
        for name in TABLE, PHOTOS_TABLE:
            check_output(out / name, split.inputs)
        inputs = [path.resolve() for path in (*split.inputs, *(p.folder for _, p in split.flights))]
        for home in (out / name for name in self._homes):
            if home.is_file() or any(path.is_relative_to(home.resolve()) for path in inputs):
                raise InputError(f"{home} holds an input. Write the data set somewhere else.")

    def _check_found(self) -> None:
        if not any(share.box for share in self._shares()):
            raise InputError("No plot lies on a survey. Give the layout in its coordinates.")
        if not any(share.views for share in self._shares()):
            rule = self._split.rule
            cause = f"shows {rule.least_share:.0%} of a plot"
            if rule.kind == "paper":
                cause = f"was taken within {rule.along_m:g} m along and {rule.across_m:g} m across"
                cause += " of a plot's centre"
            raise InputError(f"No photo {cause}. Loosen the rule, or choose the other.")

    def _match_cuts(self) -> Mapping[Place, Row]:
        """By plot and day, since surveys of one day share their cuts."""
        split = self._split
        if not split.cuts:
            return {}
        plot_ids = [plot.id for plot in split.plots]
        readings = FieldReadings([file.readings for file in split.cuts], plot_ids, ())
        days = {_day(visit): visit.date for visit, _ in split.flights}
        matched = pair_readings(readings.pooled, plot_ids, days, split.within_days).matched({}, {})
        lost = [BadRow(*readings.locate(row.line), row.reason) for row in matched.left_out]
        self.report.problems += readings.pooled.notes
        self.report.note(most_left_out(lost).strip())
        basis = next(filter(None, (file.weight for file in split.cuts)), "")
        return {
            one.place: {
                "biomass_g_m2": round(one.value, 2),
                "biomass_basis": basis,
                "cut_days_apart": one.days_apart if one.date and _are_dated(split.cuts) else None,
            }
            for one in matched.samples
        }

    def _row(self, survey: SurveyShares, share: Share) -> Row:
        visit, origin = survey.visit, share.origin
        row = _naming(visit, share) | {"points": share.points, "photos": len(share.views)}
        flags = ("off_cloud",) if origin is None else ("no_photos",) * (not share.views)
        row["flags"] = ";".join(flags + visit.flags)
        if origin is not None:
            row |= dict(zip((f"origin_{axis}_m" for axis in "xyz"), origin.tolist(), strict=True))
            row |= {"folder": share.folder, "crs": visit.crop.survey.frame.name}
        cut = self._cuts.get((share.plot.id, _day(visit)), {})
        return row | cut | self._split.joined.values(share.plot.id, visit.date)

    def _note(self, survey: SurveyShares) -> None:
        name, shares = survey.visit.name, survey.shares
        self.report.problems += [f"{name}: {note}" for note in survey.photos.flight.notes]
        self.report.note_all(
            f"{name} has no points in plot", [s.plot.id for s in shares if not s.box]
        )
        unseen = [share.plot.id for share in shares if share.box and not share.views]
        self.report.note_all(f"{name} has no photo that the rule takes for plot", unseen)


def _day(visit: Visit) -> str:
    return f"the survey of {visit.date}" if visit.date else visit.name


def _are_dated(cuts: Sequence[Cuts]) -> bool:
    return any(row.date for file in cuts for row in file.readings.rows)


def _naming(visit: Visit, share: Share) -> Row:
    date = visit.date.isoformat() if visit.date else None
    return {"plot_id": share.plot.id, "survey": visit.name, "date": date}


def _view_rows(visit: Visit, share: Share) -> Iterator[Row]:
    for rank, view in enumerate(share.views, start=1):
        seen, (left, top) = view.seen, view.window[:2] if view.window else (None, None)
        yield _naming(visit, share) | {
            "rank": rank,
            "file": f"{share.folder}/{IMAGES}/{view.name}",
            "photo": seen.shot.photo,
            "share_visible": round(seen.share, 2),
            "angle_deg": round(seen.angle_deg, 1),
            "distance_m": round(seen.distance_m, 2),
            "crop_left_px": left,
            "crop_top_px": top,
        }


def _can_link(out: Path) -> bool:
    """Memory cards' file systems, and some network drives, have no hard links."""
    with scratch_beside(out / TABLE) as scratch:
        (scratch / "one").touch()
        try:
            os.link(scratch / "one", scratch / "two")
        except OSError:
            return False
    return True


def _in_words(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
