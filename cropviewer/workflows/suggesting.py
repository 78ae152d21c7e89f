"""Suggests ears: for the window, one capture at a time, and for a folder, as files of masks."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from cropviewer.core.capture import Capture, CaptureFiles
from cropviewer.core.ears import Click, Prompt
from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.names import folded
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.region import Region
from cropviewer.formats.captures import find_captures, read_capture
from cropviewer.formats.files import whole_file
from cropviewer.formats.suggested_masks import is_as_suggested, write_suggested_masks
from cropviewer.parallel.pieces import NETWORKS
from cropviewer.parallel.spreading import as_they_come
from cropviewer.workflows.clicks import find_sam, kept_embedding, kept_sam
from cropviewer.workflows.rows import Report

if TYPE_CHECKING:
    from cropviewer.ears.segment import Guess

# Raise it when a change alters what is suggested, so that cached suggestions are made again.
_METHOD = 1
_MARKINGS = TypeAdapter(list[Marking])


@dataclass(frozen=True)
class SuggestTask:
    files: CaptureFiles
    capture_digest: str
    shape: str
    weights: Path
    embedding: Path  # its name stands for the weights and the photo

    @property
    def path(self) -> Path:
        key = f"{_METHOD}:{self.shape}:{self.capture_digest}:{self.embedding.stem}"
        name = hashlib.sha256(key.encode()).hexdigest()[:32]
        return self.embedding.parents[1] / "suggestions" / f"{name}.json"


@dataclass
class SuggestionReport(Report):
    counts: dict[str, int] = field(default_factory=dict)  # for each capture that was searched


def cached_suggestions(task: SuggestTask) -> list[Marking] | None:
    try:
        return _MARKINGS.validate_json(task.path.read_bytes())
    except (OSError, ValidationError):
        return None


def run_suggest_task(task: SuggestTask, progress: Progress) -> list[Marking]:
    from cropviewer.ears.segment import features
    from cropviewer.ears.shapes import SHAPES
    from cropviewer.ears.suggesting.search import suggest

    seen = features(kept_sam(task.weights), kept_embedding(task.embedding))
    ask = partial(_kept_guesses, task.weights, task.embedding)
    found = suggest(read_capture(task.files), seen, ask, SHAPES[task.shape], progress)
    with whole_file(task.path) as draft:
        draft.write_bytes(_MARKINGS.dump_json(found))
    return found


@lru_cache(512)
def _kept_guesses(weights: Path, embedding: Path, click: Click) -> "list[Guess]":
    """A search that gave way to other work takes up again almost where it was."""
    from cropviewer.ears.segment import guesses

    return guesses(kept_sam(weights), kept_embedding(embedding), Prompt((click,)))


def suggest_in(capture: Capture, shape: str, weights: Path, progress: Progress) -> list[Marking]:
    from cropviewer.ears.segment import EncodedPhoto, features, guesses
    from cropviewer.ears.shapes import SHAPES
    from cropviewer.ears.suggesting.search import suggest

    sam = kept_sam(weights)
    photo = EncodedPhoto(sam.embed(capture.color, part(progress, 0, 0.3)), *capture.color.shape[:2])

    def ask(click: Click) -> "list[Guess]":
        return guesses(sam, photo, Prompt((click,)))

    return suggest(capture, features(sam, photo), ask, SHAPES[shape], part(progress, 0.3, 1))


def suggest_ears(
    captures: Path,
    out: Path,
    *,
    shape: str = "maize",
    camera: Path | None = None,
    sam: Path | None = None,
    progress: Progress = silent,
) -> SuggestionReport:
    """Writes NAME.png into the folder `out` for each capture in which something is found.

    A mask that is already there is replaced only if it is an unchanged suggestion.
    """
    from cropviewer.ears.shapes import SHAPES

    if shape not in SHAPES:
        raise InputError(f"The shape must be {' or '.join(SHAPES)}, not {shape}.")
    return write_suggestions(find_captures(captures, camera), out, shape, sam, progress)


def write_suggestions(
    found: list[CaptureFiles], out: Path, shape: str, sam: Path | None, progress: Progress
) -> SuggestionReport:
    own = _own_masks(out, found)
    report, todo = SuggestionReport(), [files for files in found if files.name not in own]
    report.note_all("Kept your own masks for", [f.name for f in found if f.name in own])
    weights = find_sam(sam, part(progress, 0, 0.05)) if todo else out
    pieces = [partial(_search, files, shape, weights) for files in todo]
    with as_they_come(pieces, NETWORKS, "Searching captures", part(progress, 0.05, 1)) as searches:
        for files, search in zip(todo, searches, strict=True):
            if search.problem:
                report.note(search.problem)
                continue
            report.counts[files.name], path = len(search.masks), out / f"{files.name}.png"
            if search.masks:
                write_suggested_masks(path, search.masks, *search.size)
            else:  # an empty mask would be measured as a flagged ear
                path.unlink(missing_ok=True)
    if todo and not report.counts:
        raise InputError(f"No capture could be searched. {report.problems[-1]}")
    report.note_all("Nothing was found in", [name for name, n in report.counts.items() if not n])
    return report


@dataclass(frozen=True)
class _Search:
    masks: list[Region]
    size: tuple[int, int] = 0, 0  # the photo's height and width
    problem: str = ""


def _search(files: CaptureFiles, shape: str, weights: Path, progress: Progress) -> _Search:
    try:
        capture = read_capture(files)
    except InputError as error:
        return _Search([], problem=str(error))
    height, width = capture.color.shape[:2]
    found = suggest_in(capture, shape, weights, progress)
    return _Search([marking.mask for marking in found], (height, width))


def _own_masks(out: Path, captures: list[CaptureFiles]) -> set[str]:
    """The captures for which the folder holds a mask that a person made or changed."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the masks.")
    sources = (path for files in captures for path in (files.color, files.depth) if path)
    if any(out.resolve() in path.resolve().parents for path in sources):
        raise InputError(f"{out} holds the captures. Give the masks a folder of their own.")
    there = defaultdict(list)
    for path in out.rglob("*.[pP][nN][gG]"):
        for name in {path.stem, path.relative_to(out).with_suffix("").as_posix()}:
            there[folded(name)].append(path)
    names = (files.name for files in captures)
    return {name for name in names if not all(map(is_as_suggested, there[folded(name)]))}
