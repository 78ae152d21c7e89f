"""A trial given as files, with no project: its surveys are sorted into a scratch folder."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.books import FieldBook, match_book
from cropviewer.core.clouds import CloudFiles, CloudHeader
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.frames import Frame, Site, Units
from cropviewer.core.lai import Sensing
from cropviewer.core.plots import Plot, TraitOptions
from cropviewer.core.progress import Progress, part
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.clouds import find_survey, read_header
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output, scratch_in
from cropviewer.formats.layouts import read_exclusions, read_layout, write_geopackage
from cropviewer.workflows.aligning import AlignTask, align, describe_shift
from cropviewer.workflows.plot_rows import Joined
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles, Visit, read_all
from cropviewer.workflows.rows import Report, Row
from cropviewer.workflows.survey_list import Listed, SurveyList

_NOT_TABLES = ".xls", ".ods", ".tsv", ".json", ".geojson", ".shp", ".las", ".laz", ".parquet"


@dataclass(frozen=True)
class Found:
    listed: Listed
    files: CloudFiles
    header: CloudHeader

    @classmethod
    def of(cls, listed: Listed) -> "Found":
        files = find_survey(listed.path, listed.units)
        return cls(listed, files, read_header(files))

    def cached(
        self, folder: Path, frame: Frame, echoes: bool = False, colors: bool = False
    ) -> SurveyFiles:
        return SurveyFiles(folder.name, self.files, frame, folder, colors, echoes)


@dataclass(frozen=True)
class TrialFiles:
    """What every command that takes `--plots` is given."""

    clouds: Sequence[Path]
    layout: Path
    ground: Path | None = None
    id_column: str | None = None
    surveys: Path | None = None
    books: Sequence[Path] = ()
    exclude: Path | None = None
    units: Units | None = None
    align: bool = True


@dataclass(frozen=True)
class Trial:
    """Its tables, and its surveys' headers. `visited` reads their points."""

    files: TrialFiles
    known: SurveyList
    listed: list[Listed]
    crops: list[Found]  # those that can be read
    bare: Found | None
    site: Site
    plots: list[Plot]
    exclusions: list[Exclusion]
    joined: Joined
    report: Report

    @classmethod
    def read(cls, files: TrialFiles, out: Path, also_ours: Sequence[str] = ()) -> "Trial":
        """Refuses an `out` that is also an input."""
        report, known = Report(), SurveyList(files.surveys, files.units or Units())
        listed = known.crops(files.clouds, files.ground)
        tables = files.layout, files.surveys, files.exclude, *files.books
        check_output(out, [*(one.path for one in listed), files.ground, *tables])
        crops = _readable(listed, report)
        bare = Found.of(known.describe(files.ground)) if files.ground else None
        every = [*crops, *filter(None, [bare])]
        check_output(out, [p for one in every for p in (*one.files.tiles, one.files.orthophoto)])
        site = site_of(crops)
        layout = read_layout(files.layout, files.id_column, site)
        exclusions = read_exclusions(files.exclude, site) if files.exclude else []
        books = [_book(path, layout.plots, report) for path in files.books]
        joined = Joined([*filter(None, [layout.book]), *books], also_ours)
        report.problems += [*layout.notes, *(note for one in every for note in one.header.notes)]
        report.note_all("The table of surveys has no row for", known.lacking(listed))
        return cls(
            files, known, listed, crops, bare, site, layout.plots, exclusions, joined, report
        )

    @property
    def tiles(self) -> list[Path]:
        every = *self.crops, *filter(None, [self.bare])
        return [tile for one in every for tile in one.files.tiles]

    def sensings(self, usual: Sensing) -> dict[str, Sensing]:
        """By survey. What the table of surveys says of one outranks what is said of all."""
        return {one.name: self.known.sensing(one.path, usual) for one in self.listed}

    @contextmanager
    def visited(
        self,
        out: Path,
        options: TraitOptions,
        progress: Progress,
        echoes: bool = False,
        colors: bool = False,
    ) -> Iterator[list[Visit]]:
        """The surveys that can be used, sorted beside `out` and lined up. LAI needs `echoes`."""
        with scratch_beside(out) as scratch:
            frame = self.site.metric
            soil = self.bare.cached(scratch / "bare", frame) if self.bare else None
            found = {
                crop.cached(scratch / str(number), frame, echoes, colors): crop.listed
                for number, crop in enumerate(self.crops)
            }
            problems = read_all([*filter(None, [soil]), *found], part(progress, 0, 0.88))
            if soil in problems or len(problems) == len(found):
                raise InputError(next(iter(problems.values())))
            self.report.problems += problems.values()
            dates = {files: one.date for files, one in found.items() if files not in problems}
            aligning = part(progress, 0.88, 1)
            shifts = shifts_onto_layout(dates, self.plots, aligning) if self.files.align else {}
            yield [
                Visit(
                    found[files].name,
                    date,
                    Placed(files, shifts.get(files) or Shift()),
                    Placed(soil, Shift()) if soil else None,
                    options,
                    tuple(one.area for one in self.exclusions if one.applies_on(date)),
                    ("not_aligned",) if shifts.get(files, Shift()) is None else (),
                )
                for files, date in dates.items()
            ]

    def note(self, visit: Visit, flags: Sequence[tuple[str, ...]], problem: str) -> None:
        """Reports what became of a survey, given each plot's flags in it."""
        report, plots = self.report, self.plots
        if shift := visit.crop.shift:
            moved = describe_shift(shift)
            report.note(f"{visit.name} was moved {moved} to line up with the layout.")
        missed, crowded, tall = (
            [plot.id for plot, its in zip(plots, flags, strict=True) if flag in its]
            for flag in ("off_cloud", "too_many_points", "too_tall")
        )
        report.note_all(f"{visit.name} has too many points to measure in plot", crowded)
        report.note_all(f"Check the unit of z: {visit.name} is absurdly tall in plot", tall)
        if problem:
            report.note(f"{visit.name}: {problem}")
        if len(missed) == len(plots):
            bounds = visit.crop.survey.open().summary.bounds
            near, at = map(self.site.describe, ((bounds.west, bounds.south), plots[0].start))
            report.note(
                f"No plot lies on {visit.name}, which is near {near}; plot {plots[0].id} is at "
                f"{at}. Give the layout in the survey's coordinates."
            )
        else:
            report.note_all(f"{visit.name} has no points in plot", missed)

    def write(self, out: Path, sheet: str, columns: list[str], rows: list[Row]) -> None:
        if out.suffix.lower() == ".gpkg":
            write_geopackage(out, self.plots, self.site, columns, rows)
        elif out.suffix.lower() == ".xlsx":
            from cropviewer.formats.xlsx_out import write_xlsx

            write_xlsx(out, {sheet: (columns, rows)})
        else:
            write_csv(out, columns, rows)


def check_table_name(out: Path) -> None:
    if out.suffix.lower() in _NOT_TABLES:
        raise InputError(f"{out.name} would not be a table. End its name in .csv, .xlsx or .gpkg.")


def site_of(surveys: Sequence[Found]) -> Site:
    """That of the first survey, or of the first that names a coordinate system."""
    return min(surveys, key=lambda found: not found.header.frame.crs).header.site


@contextmanager
def scratch_beside(out: Path) -> Iterator[Path]:
    """Sorted points go beside the output, since the system's temporary folder may be in memory."""
    with scratch_in(out.parent) as scratch:
        yield scratch


def shifts_onto_layout(
    crops: dict[SurveyFiles, datetime.date | None],
    plots: Sequence[Plot],
    progress: Progress,
) -> dict[SurveyFiles, Shift | None]:
    """None for a survey that matches no other."""
    dated = tuple(sorted(crops, key=lambda crop: crops[crop] or datetime.date.min))
    task = AlignTask(dated, None, tuple(crop.key for crop in crops), tuple(plots))
    found = align(task, progress)
    return {crop: found[crop.key].shift for crop in crops}


def _readable(listed: Sequence[Listed], report: Report) -> list[Found]:
    found = []
    for one in listed:
        try:
            found.append(Found.of(one))
        except InputError as error:
            report.note(str(error))
    if not found:
        raise InputError(report.problems[0])
    return found


def _book(path: Path, plots: Sequence[Plot], report: Report) -> FieldBook:
    ids = [plot.id for plot in plots]
    book = read_field_book(path, ids)
    match = match_book(book, ids)
    report.problems += book.notes
    report.note_all(f"{path.name} has no row for plot", match.only_in_layout)
    report.note_all(f"The layout lacks these plots of {path.name}:", match.only_in_book)
    return book
