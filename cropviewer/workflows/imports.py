"""Brings the user's captures and surveys into a project.

Reading files is slow, so it runs in a worker on a copy of the records, and returns new records.
"""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from cropviewer.core.errors import InputError, explain
from cropviewer.core.progress import Progress, part
from cropviewer.formats.captures import RECORDING, find_captures
from cropviewer.formats.clouds import NotTilesError, is_orthophoto, is_survey
from cropviewer.formats.files import whole_file
from cropviewer.project.records import CaptureRecord, SurveyRecord
from cropviewer.project.sources import Source, absolute, relative
from cropviewer.project.store import Project
from cropviewer.project.tables import Change
from cropviewer.workflows.survey_imports import read_survey, with_orthophoto
from cropviewer.workflows.survey_list import date_in_name, survey_name

_CAMERAS = "data/cameras"


@dataclass(frozen=True)
class Inventory:
    """Captures and surveys, apart from their project's database."""

    folder: Path
    captures: Mapping[str, CaptureRecord]
    surveys: Mapping[str, SurveyRecord]
    missing: tuple[Path, ...] = ()  # the folders and surveys in which a rescan missed files

    @classmethod
    def of(cls, project: Project) -> "Inventory":
        return cls(project.folder, dict(project.captures.records), dict(project.surveys.records))

    def __or__(self, newer: "Inventory") -> "Inventory":
        captures, surveys = {**self.captures, **newer.captures}, {**self.surveys, **newer.surveys}
        return Inventory(self.folder, captures, surveys)

    def without_removed(self, known: "Inventory", project: Project) -> "Inventory":
        """Less what the user took out of the project after `known` was copied from it."""
        roots = {c.root for name, c in known.captures.items() if name not in project.captures}
        names = known.surveys.keys() - project.surveys.keys()
        captures = {name: c for name, c in self.captures.items() if c.root not in roots}
        return Inventory(
            self.folder, captures, {n: s for n, s in self.surveys.items() if n not in names}
        )

    def changes(self, project: Project) -> tuple[Change, ...]:
        changes = [project.captures.put(name, record) for name, record in self.captures.items()]
        for name, survey in self.surveys.items():
            # The user may have dated or moved it while its files were being read.
            now = project.surveys.get(name, survey)
            read = replace(
                now, place=survey.place, tiles=survey.tiles, orthophoto=survey.orthophoto
            )
            read = replace(read, last_seen=survey.last_seen)
            if now.coordinates.units == survey.coordinates.units:
                read = replace(read, coordinates=survey.coordinates)
            changes.append(project.surveys.put(name, read))
        return tuple(change for change in changes if change.before != change.after)


class _Whereabouts:
    """Captures by their place and, if they are not there, by their photo. Many folders share it."""

    def __init__(self, known: Inventory) -> None:
        self.by_place: dict[Path, CaptureRecord] = {}
        self.lost: dict[tuple[str, str], CaptureRecord] = {}
        self.add(known)

    def add(self, found: Inventory) -> None:
        for one in found.captures.values():
            self.by_place[absolute(f"{one.root}/{one.stem}", found.folder)] = one
            if one.color and not one.color.locate(found.folder).exists():
                self.lost[one.color.digest, Path(one.stem).name] = one


def scan(
    known: Inventory, paths: Sequence[Path], progress: Progress, shown: str = ""
) -> tuple[Inventory, list[str]]:
    """What folders of captures and surveys hold, and why any of them were refused.

    An orthophoto goes to a surface model that comes with it or, if none does, to the one `shown`.
    """
    found = Inventory(known.folder, {}, {})
    problems: list[str] = []
    whereabouts = cache(partial(_Whereabouts, known))
    photos = [path for path in paths if is_orthophoto(path)]
    for done, path in enumerate([*(path for path in paths if path not in photos), *photos]):
        here = part(progress, done / len(paths), (done + 1) / len(paths))
        try:
            if path in photos:
                models = found.surveys or {n: s for n, s in known.surveys.items() if n == shown}
                survey = with_orthophoto(known.folder, path, models)
                found |= Inventory(known.folder, {}, {survey.name: survey})
            elif path.suffix.lower() == RECORDING or path.is_dir() and not is_survey(path):
                captures = scan_captures(known | found, path, here, whereabouts())
                whereabouts().add(captures)
                found |= captures
            else:
                found |= scan_survey(known | found, path, here)
        except NotTilesError as error:  # a season's folder
            more, refused = scan(known | found, error.files, here)
            found, problems = found | more, problems + refused
        except (InputError, OSError) as error:
            problems.append(explain(error))
    return found, problems


def described_camera(home: Path, root: Path) -> Path:
    """Where the project keeps what the user said of a folder's camera. It outranks the folder's."""
    mark = hashlib.sha256(relative(root, home).encode()).hexdigest()[:8]
    return home / _CAMERAS / f"camera-{mark}.json"


def zed_folder(home: Path) -> Path:
    """Where the project keeps what it took from a ZED, each capture in a folder of its own."""
    return home / "data" / "zed"


def scan_captures(
    known: Inventory, root: Path, progress: Progress, whereabouts: _Whereabouts | None = None
) -> Inventory:
    """The folder's captures. One that the project knows keeps its name, even if it has moved."""
    home, place = known.folder, relative(root, known.folder)
    whereabouts = whereabouts or _Whereabouts(known)
    by_place, lost = whereabouts.by_place, whereabouts.lost
    described = _description(home, root, lost.values())
    found, whole_path = find_captures(root, described), absolute(place, home)
    captures: dict[str, CaptureRecord] = {}
    sources: dict[Path, Source] = {}  # a camera's file or a recording serves many captures

    def source(path: Path | None, was: Source | None) -> Source | None:
        if path and path not in sources:
            sources[path] = Source.of(path, home, was)
        return sources[path] if path else None

    for done, files in enumerate(found):
        progress(done / len(found), "Reading captures")
        stem, old = files.stem, by_place.get(absolute(f"{place}/{files.stem}", home))
        color = source(files.color, old.color if old else None)
        old = old or lost.pop((color.digest if color else "", Path(stem).name), None)
        depth = source(files.depth, old.depth if old else None)
        # The user's word on a camera holds however the capture is reached.
        camera = source(old and not described and _described(old, home) or files.camera, None)
        options = files.name, f"{root.name}/{stem}"
        name = old.name if old else _unused(options, known.captures, captures)
        record = CaptureRecord(
            name, place, stem, color, depth, camera, files.moment, str(whole_path)
        )
        if old and absolute(old.root, home) in whole_path.parents and _is_at(old.color, color):
            record = replace(
                old, color=color, depth=depth, camera=camera or old.camera, moment=files.moment
            )
        captures[name] = record
    return Inventory(home, captures, {})


def scan_survey(known: Inventory, path: Path, progress: Progress) -> Inventory:
    progress(0, f"Reading {path.name}")
    survey, stem = read_survey(known.folder, path, known.surveys.values()), survey_name(path)
    name = survey.name or _unused((stem, f"{path.parent.name}/{stem}"), known.surveys)
    return Inventory(
        known.folder, {}, {name: replace(survey, name=name, date=survey.date or date_in_name(name))}
    )


def _description(home: Path, root: Path, lost: Iterable[CaptureRecord]) -> Path | None:
    """What the user said of the folder's camera, here or before the folder moved here."""
    described = described_camera(home, root)
    for old in () if described.exists() else lost:
        if old.color and (earlier := _described(old, home)):
            photo = root / os.path.relpath(old.color.path, old.root)
            alike = photo.is_file() and photo.stat().st_size == old.color.size
            if alike and Source.of(photo, home).digest == old.color.digest:
                with whole_file(described) as draft:
                    shutil.copyfile(earlier, draft)
                break
    return described if described.exists() else None


def _described(capture: CaptureRecord, home: Path) -> Path | None:
    """Its camera's file, if the user described that camera."""
    if capture.camera and capture.camera.path.startswith(f"{_CAMERAS}/"):
        return path if (path := capture.camera.locate(home)).exists() else None
    return None


def _is_at(one: Source | None, other: Source | None) -> bool:
    return (one and one.path) == (other and other.path)


def _unused(options: Iterable[str], *taken: Mapping[str, object]) -> str:
    def free(name: str) -> bool:
        return not any(name in names for names in taken)

    for name in options:
        if free(name):
            return name
    return next(filter(free, (f"{name} ({count})" for count in itertools.count(2))))
