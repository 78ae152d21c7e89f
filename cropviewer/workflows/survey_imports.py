"""Makes a project's records of surveys from their files."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.formats.clouds import find_survey, read_header
from cropviewer.project.records import Coordinates, SurveyRecord
from cropviewer.project.sources import Source, absolute, relative
from cropviewer.workflows.survey_list import SurveyList, date_in_name, survey_name

_SURFACE_MODELS = ".tif", ".tiff"


def read_survey(home: Path, path: Path, known: Collection[SurveyRecord]) -> SurveyRecord:
    """The survey in a file or folder. If its place or its content is known, it is that survey.

    A new one has no name yet.
    """
    files, place = find_survey(path), relative(path, home)
    sources = {source.path: source for s in known for source in (*s.tiles, s.orthophoto) if source}

    def source(file: Path) -> Source:
        return Source.of(file, home, sources.get(relative(file, home)))

    date = date_in_name(survey_name(path))
    record = SurveyRecord("", place, tuple(map(source, files.tiles)), date=date)
    old = next((s for s in known if s.place == place or s.digest == record.digest), None)
    record = replace(old, place=place, tiles=record.tiles) if old else record
    photo = (old and _orthophoto_of(old, home, path)) or files.orthophoto
    orthophoto, whole_path = source(photo) if photo else None, str(absolute(place, home))
    record = replace(record, orthophoto=orthophoto, last_seen=whole_path)
    return with_units(home, record, record.coordinates.units)


def _orthophoto_of(survey: SurveyRecord, home: Path, now_at: Path) -> Path | None:
    """Where it was from the project or, if only one of them has moved, from the survey."""
    if not survey.orthophoto:
        return None
    photo = survey.orthophoto.locate(home)
    beside = absolute(relative(photo, absolute(survey.place, home).parent), now_at.parent)
    if photo.is_file():
        return photo
    return beside if Source.of(beside, home).digest == survey.orthophoto.digest else None


def with_units(home: Path, survey: SurveyRecord, units: Units) -> SurveyRecord:
    header = read_header(replace(survey.files(home), units=units))
    return replace(survey, coordinates=Coordinates(units, header.site, header.vertical_m))


def change_units(home: Path, surveys: Iterable[SurveyRecord], units: Units) -> list[SurveyRecord]:
    return [with_units(home, survey, units) for survey in surveys]


def describe_surveys(
    home: Path, table: Path, surveys: Collection[SurveyRecord]
) -> list[SurveyRecord]:
    """Those that the table has a row for. What it leaves empty stays as it was."""
    described = []
    for survey in surveys:
        known, path = SurveyList(table, survey.coordinates.units), absolute(survey.place, home)
        if entry := known.entry(path):
            units, sensing = known.describe(path).units, known.sensing(path, survey.sensing)
            read = survey if units == survey.coordinates.units else with_units(home, survey, units)
            described.append(replace(read, date=entry.date or survey.date, sensing=sensing))
    if not described:
        raise InputError(f"{table.name} names none of this project's surveys. Open them first.")
    return described


def with_orthophoto(home: Path, photo: Path, surveys: Mapping[str, SurveyRecord]) -> SurveyRecord:
    """The surface model that the photo colours: the only one, or that of its date or folder."""
    models = [s for s in surveys.values() if s.tiles[0].path.lower().endswith(_SURFACE_MODELS)]
    date = date_in_name(photo.stem)
    beside = [s for s in models if absolute(s.place, home).parent == photo.parent]
    for choice in (models, [s for s in models if date and s.date == date], beside):
        if len(choice) == 1:
            return replace(choice[0], orthophoto=Source.of(photo, home))
    raise InputError(
        f"{photo.name} is a picture, with no heights. Open or select the surface model that it "
        "belongs to, then drop the picture again."
    )
