"""Each survey's facts, and the field from above."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError, explain
from cropviewer.plots.survey import Survey
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.aligning import describe_shift
from cropviewer.workflows.field import Field
from cropviewer.workflows.photo_project import Build
from cropviewer.workflows.report.blocks import Block, Bullets, Column, Heading, Map, Table, Text
from cropviewer.workflows.report.contents import Contents, evenly
from cropviewer.workflows.report.land import Land, corners_of
from cropviewer.workflows.report.scales import Scale
from cropviewer.workflows.report.survey_maps import Aerial
from cropviewer.workflows.report.words import listed

_COLUMNS = (
    Column("name", "Survey"),
    Column("date", "Date", "s"),
    Column("points", "Points", ","),
    Column("density", "Density", ",.0f"),
    Column("crs", "Coordinates"),
    Column("sensor", "Sensor"),
    Column("lie", "Alignment"),
    Column("digest", "File's digest", is_code=True),
)
_DENSITY = "Density is in points per m²: the median plot's or, with no plots, the whole survey's."
_HEIGHT = Column("height", "Height above the terrain (m)", "g")
_LABEL_SIZES = 0.008, 0.02
_LARGE_PX, _SMALL_PX, _MOST_SMALL = 1200, 480, 12


def blocks(contents: Contents) -> Iterator[Block]:
    field, opened, notes = contents.field, {}, dict[str, list[str]]()
    for record in field.surveys:
        try:
            opened[record.name] = survey = field.files[record.name].open()
        except (InputError, OSError) as error:
            yield Text(f"{record.name} cannot be shown. {explain(error)}", "warning")
        else:
            for note in survey.summary.header.notes:
                notes.setdefault(note, []).append(record.name)
    if field.surveys:
        yield Table(_COLUMNS, [_row(contents, one, opened.get(one.name)) for one in field.surveys])
        yield Text(_DENSITY, "aside")
    if notes:
        yield Bullets([f"{listed(names)}: {note}" for note, names in notes.items()])
    if shown := {one.name: opened[one.name] for one in contents.crops if one.name in opened}:
        yield from _latest(contents, shown)
    if len(shown) > 1:
        yield from _season(contents, shown)


def _row(contents: Contents, record: SurveyRecord, survey: Survey | None) -> dict[str, object]:
    field, tiles = contents.field, record.tiles
    found = field.lai.sample(record.name)
    is_built = Build.of(contents.project, record) is not None
    said = "tripod" if record.sensing.position else record.sensing.sensor
    return {
        "name": record.name + " (bare soil)" * (record is field.bare_soil),
        "date": record.date,
        "points": survey.summary.points if survey else None,
        "density": _density(contents, record) or survey and survey.summary.spacing_m**-2,
        "crs": record.site.native.name or "local",
        "sensor": found and found.sensor or said or ("photos" if is_built else "not given"),
        "lie": _lie(field, record),
        "digest": tiles[0].digest[:12] if len(tiles) == 1 else f"{len(tiles):,} tiles",
    }


def _density(contents: Contents, record: SurveyRecord) -> float | None:
    """The median, over the plots that have points."""
    if record not in contents.crops:
        return None
    points, areas_m2 = (
        contents.values[name][:, contents.crops.index(record)] for name in ("points", "area_m2")
    )
    return float(np.median((points / areas_m2)[points > 0])) if (points > 0).any() else None


def _lie(field: Field, record: SurveyRecord) -> str:
    alignment = field.alignment(record)
    if alignment and alignment.shift:
        return f"moved{' by hand' * alignment.by_hand} {describe_shift(alignment.shift)}"
    if field.is_aligned(record) or len(field.crops) == 1 or record is field.bare_soil:
        return "not moved"
    return "not moved: no match was found"


def _latest(contents: Contents, surveys: Mapping[str, Survey]) -> Iterator[Block]:
    name, land = list(surveys)[-1], _land(contents, surveys, _LARGE_PX)
    aerial, labels = (
        _aerial(contents, name, surveys[name], land),
        land.labels(contents.plots, _LABEL_SIZES),
    )
    scale, excluded = _scale([aerial]) if aerial.colors is None else None, _excluded(contents, name)
    picture = aerial.picture(scale, corners_of(contents.plots), excluded)
    site, (x, y) = contents.field.site, land.places(np.array(land.size_px) / 2)
    middle = site.describe((x, y))
    caption = [
        f"Its middle is at {middle} in {site.native.name or 'the survey’s own coordinates'}.",
        "North is to the right." * (bool(land.turn) and land.has_crs),
        "Plots are outlined in white." * bool(contents.plots),
        "The terrain here is a rough one; each plot is measured above a finer ground."
        * bool(scale),
        "Excluded areas are orange." * bool(len(excluded)),
        "IDs that do not fit are left out; see plot_layout.csv."
        * (len(labels) < len(contents.plots)),
    ]
    legend = scale.legend(_HEIGHT) if scale else None
    yield Heading("The field")
    yield land.maps([Map(name, picture, labels)], legend, " ".join(caption), is_large=True)


def _season(contents: Contents, surveys: Mapping[str, Survey]) -> Iterator[Block]:
    land, every = _land(contents, surveys, _SMALL_PX), list(surveys)
    names = [every[number] for number in evenly(len(every), _MOST_SMALL)]
    aerials = {name: _aerial(contents, name, surveys[name], land) for name in names}
    scale, plots = _scale(list(aerials.values())), corners_of(contents.plots)
    titles = {one.name: contents.title_of(number) for number, one in enumerate(contents.crops)}
    maps = [
        Map(titles[name], aerial.picture(scale, plots, _excluded(contents, name)))
        for name, aerial in aerials.items()
    ]
    caption = f"{len(names)} of the {len(every)} surveys; the window maps them all."
    yield Heading("Over the season")
    yield land.maps(maps, scale.legend(_HEIGHT), caption * (len(names) < len(every)))


def _land(contents: Contents, surveys: Mapping[str, Survey], width_px: int) -> Land:
    """The plots or, with none, all of the last survey."""
    if contents.plots:
        corners = corners_of(contents.plots).reshape(-1, 2)
        return Land.around(corners, width_px, contents.has_crs, margin=0.05)
    corners = np.reshape(astuple(list(surveys.values())[-1].summary.bounds), (2, 2))
    return Land.around(corners, width_px, contents.has_crs, margin=0)


def _aerial(contents: Contents, name: str, survey: Survey, land: Land) -> Aerial:
    return Aerial.of(survey, contents.field.placed(contents.project.surveys[name]).shift, land)


def _scale(aerials: list[Aerial]) -> Scale:
    heights_m = [aerial.heights_m[::3, ::3].ravel() for aerial in aerials]
    return Scale.of(np.concatenate([[0], *heights_m]).clip(0))


def _excluded(contents: Contents, name: str) -> Floats:
    return corners_of(contents.field.visit(contents.project.surveys[name]).excluded)
