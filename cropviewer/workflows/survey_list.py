"""The surveys that a command is given: their files, names, dates and units."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.core.lai import Sensing
from cropviewer.core.names import folded
from cropviewer.formats.survey_tables import SurveyEntry, read_survey_table


@dataclass(frozen=True)
class Listed:
    path: Path
    name: str
    date: datetime.date | None
    units: Units


def survey_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def date_in_name(name: str) -> datetime.date | None:
    """The ISO date in a survey's name, if it has exactly one."""
    dates = set()
    for year, _, month, day in re.findall(
        r"(?<!\d)((?:19|20)\d\d)([-_]?)(\d\d)\2(\d\d)(?!\d)", name
    ):
        with suppress(ValueError):
            dates.add(datetime.date(int(year), int(month), int(day)))
    return dates.pop() if len(dates) == 1 else None


def _by_folder(survey: Listed) -> Listed:
    name = f"{survey.path.absolute().parent.name}/{survey.name}"
    return replace(survey, name=name, date=survey.date or date_in_name(name))


class SurveyList:
    """What a `--surveys` table says outranks the file's name and the options given for all."""

    def __init__(self, table: Path | None, units: Units) -> None:
        self._table, self._units = table, units
        self._entries = read_survey_table(table) if table else []

    def crops(self, paths: Sequence[Path], ground: Path | None) -> list[Listed]:
        """With no paths, those of the table, from its own folder."""
        if not paths and self._table:
            paths = [self._path_of(entry) for entry in self._entries]
            paths = [path for path in paths if not ground or path.resolve() != ground.resolve()]
        if not paths:
            raise InputError("Name at least one survey, or a table of them with --surveys.")
        listed = [self.describe(path) for path in paths]
        names = [survey.name for survey in listed]  # every build's cloud is cloud.laz
        listed = [_by_folder(one) if names.count(one.name) > 1 else one for one in listed]
        if len({survey.name for survey in listed}) < len(listed):
            raise InputError(
                "Two surveys have the same name. Rename one, so that their rows differ."
            )
        return listed

    def lacking(self, listed: Sequence[Listed]) -> list[str]:
        return [one.name for one in listed if self._table and not self.entry(one.path)]

    def describe(self, path: Path) -> Listed:
        name, entry, units = survey_name(path), self.entry(path), self._units
        if entry:
            said = entry.units
            units = Units(
                said.horizontal or units.horizontal,
                said.vertical or units.vertical,
                said.crs or units.crs,
            )
        return Listed(path, name, entry and entry.date or date_in_name(name), units)

    def sensing(self, path: Path, usual: Sensing) -> Sensing:
        entry = self.entry(path)
        if not (entry and self._table):
            return usual
        position = entry.tripod or (usual.position if entry.sensor == "tripod" else None)
        try:
            return Sensing(entry.sensor, position) or usual
        except InputError as error:
            raise InputError(f"{self._table.name}, {entry.file}: {error}") from error

    def entry(self, path: Path) -> SurveyEntry | None:
        """The table's row for the file: by its path or, failing that, by its name or stem."""
        names = folded(path.name), folded(survey_name(path))
        found = [e for e in self._entries if self._path_of(e).resolve() == path.resolve()]
        found = found or [e for e in self._entries if folded(PureWindowsPath(e.file).name) in names]
        if len(found) > 1 and self._table:
            raise InputError(f"{self._table.name} has {len(found)} rows for {path.name}. Keep one.")
        return found[0] if found else None

    def _path_of(self, entry: SurveyEntry) -> Path:
        folder = self._table.parent if self._table else Path()
        return folder / entry.file.replace("\\", "/")
