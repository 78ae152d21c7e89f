"""Notices which of a project's files have changed, moved or gone."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.project.records import CaptureRecord, SurveyRecord
from cropviewer.project.sources import Source, absolute
from cropviewer.workflows.imports import Inventory, scan, zed_folder
from cropviewer.workflows.survey_imports import read_survey

_MOST_NAMED = 3


def rescan(known: Inventory, progress: Progress) -> Inventory:
    """Everything as it is on disk now. What cannot be found is left as it was recorded."""
    home, captures, surveys = known.folder, _in_place(known, progress), {}
    others = {name: one for name, one in known.captures.items() if name not in captures}
    captures |= {name: _file_by_file(one, home) for name, one in others.items()}
    captures |= _left_behind(others, home)
    for name, survey in known.surveys.items():
        progress(1, f"Checking {name}")
        surveys[name] = _survey(survey, home)
    gone = [c.root for name, c in captures.items() if name in others and _is_gone(c.color, home)]
    gone += [survey.place for survey in surveys.values() if _is_gone(survey.tiles[0], home)]
    had = {name: survey.orthophoto for name, survey in known.surveys.items()}
    gone += [photo.path for name, photo in had.items() if photo and not surveys[name].orthophoto]
    return Inventory(home, captures, surveys, tuple(absolute(p, home) for p in dict.fromkeys(gone)))


def describe_missing(found: Inventory) -> str:
    """Empty if nothing is."""
    if not found.missing:
        return ""
    named, more = ", ".join(map(str, found.missing[:_MOST_NAMED])), len(found.missing) - _MOST_NAMED
    return (
        f"Files are missing, so their results could not be checked: {named}"
        f"{f' and {more} more' * (more > 0)}. If they have moved, open them in their new place."
    )


def _in_place(known: Inventory, progress: Progress) -> dict[str, CaptureRecord]:
    home = known.folder
    roots = {name: absolute(capture.root, home) for name, capture in known.captures.items()}
    roots = {name: root for name, root in roots.items() if root.exists()}
    alone = {name: root for name, root in roots.items() if root.parent == zed_folder(home)}
    found = dict(scan(known, sorted({*roots.values()} - {*alone.values()}), progress)[0].captures)
    for name, root in alone.items():  # there are too many of these to hold each against all others
        one = Inventory(home, {name: known.captures[name]}, {})
        found |= scan(one, [root], progress)[0].captures
    return found


def _file_by_file(capture: CaptureRecord, home: Path) -> CaptureRecord:
    """Its folder could not be read as a whole, but its results must still follow its files."""
    color, depth, camera = (
        source and Source.of(source.locate(home), home, source)
        for source in (capture.color, capture.depth, capture.camera)
    )
    return replace(capture, color=color, depth=depth, camera=camera)


def _left_behind(captures: Mapping[str, CaptureRecord], home: Path) -> dict[str, CaptureRecord]:
    """Those that stayed where they were when the project moved."""
    by_root: dict[Path, dict[str, CaptureRecord]] = defaultdict(dict)
    for name, capture in captures.items():
        if capture.last_seen and Path(capture.last_seen) != absolute(capture.root, home):
            by_root[Path(capture.last_seen)][name] = capture
    found: dict[str, CaptureRecord] = {}
    for root, lost in by_root.items():
        there = scan(Inventory(home, lost, {}), [root], silent)[0].captures if root.exists() else {}
        found |= {name: capture for name, capture in there.items() if name in lost}
    return found


def _survey(survey: SurveyRecord, home: Path) -> SurveyRecord:
    try:
        return read_survey(home, absolute(survey.place, home), [survey])
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and all(_is_as_it_was(tile, home) for tile in survey.tiles):
            return survey  # another program has it open just now
        if not all(_is_gone(tile, home) for tile in survey.tiles):
            # Its results must go stale, and measuring then says what is wrong.
            return replace(survey, tiles=(Source(survey.place, 0, 0, "unreadable"),))
    try:
        there = read_survey(home, Path(survey.last_seen), [survey]) if survey.last_seen else survey
    except (InputError, OSError):
        return survey
    return there if there.digest == survey.digest else survey


def _is_as_it_was(source: Source, home: Path) -> bool:
    path = source.locate(home)
    return path.exists() and Source.of(path, home, source).digest == source.digest


def _is_gone(source: Source | None, home: Path) -> bool:
    return source is not None and not source.locate(home).exists()
