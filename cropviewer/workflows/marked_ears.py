"""Ears that were marked elsewhere, as a table of clicks or a folder of masks, for a project."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.ears import Box, Prompt
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.marking import Marking
from cropviewer.core.progress import Progress, part, silent
from cropviewer.core.region import Region
from cropviewer.ears.assign import match_names
from cropviewer.formats.captures import photo_size, read_color, read_masks
from cropviewer.formats.prompts import read_prompts
from cropviewer.project.records import Ear
from cropviewer.workflows.clicks import find_sam, kept_sam
from cropviewer.workflows.imports import Inventory
from cropviewer.workflows.mask_files import known_name, mask_files
from cropviewer.workflows.rows import Report


@dataclass
class Marked(Report):
    ears: list[Ear] = field(default_factory=list)

    @property
    def captures(self) -> set[str]:
        return {ear.capture for ear in self.ears}


def holds_masks(folder: Path, known: Inventory) -> bool:
    """Whether most of its pictures are named after the project's captures."""
    with suppress(InputError):
        if known.captures and folder.is_dir():
            named, others = _paired(folder, known)
            return len(named) > len(others)
    return False


def ears_of_masks(known: Inventory, folder: Path, progress: Progress = silent) -> Marked:
    """Each NAME.png gives its capture an ear for each value but 0, with that number."""
    (named, others), marked = _paired(folder, known), Marked()
    _note_strangers(marked, others, named, f"No mask in {folder.name} is named after a capture")
    for done, (name, path) in enumerate(named.items()):
        progress(done / len(named), f"Reading the mask of {name}")
        try:
            width, height = photo_size(_files(known, name))
            regions = {n: Region.of(mask) for n, mask in read_masks(path, (height, width))}
        except InputError as error:
            marked.note(str(error))
            continue
        marked.note(f"{path.name} is empty." * (not regions))
        for number, region in regions.items():
            # With a box around it, the mask can be corrected as one of SAM's can.
            right, bottom = region.left + region.width, region.top + region.height
            box = Box(region.left, region.top, right - 1, bottom - 1)
            marking = Marking(height, width, (box,), (region,), Prompt(box=box), number=number)
            marked.ears.append(Ear(name, number, marking, known.captures[name].photo_digest))
    return _checked(marked)


def ears_of_clicks(
    known: Inventory, table: Path, checkpoint: Path | None = None, progress: Progress = silent
) -> Marked:
    """SAM outlines each ear of a table of `capture, ear, x, y, include`. This loads torch."""
    clicked, marked = read_prompts(table, partial(known_name, list(known.captures))), Marked()
    if any(number < 1 for ears in clicked.values() for number in ears):
        raise InputError(f"{table.name} has an ear numbered below 1. Number the ears from 1.")
    named = {name: ears for name, ears in clicked.items() if name in known.captures}
    others = [name for name in clicked if name not in named]
    _note_strangers(marked, others, named, f"{table.name} names no capture")
    weights = find_sam(checkpoint, part(progress, 0, 0.05))
    for done, (name, prompts) in enumerate(named.items()):
        progress(0.05 + 0.95 * done / len(named), f"SAM is outlining the ears of {name}")
        try:
            marked.ears += _outlined(known, name, prompts, weights, marked)
        except InputError as error:
            marked.note(str(error))
    return _checked(marked)


def _outlined(
    known: Inventory, name: str, prompts: Mapping[int, Prompt], weights: Path, report: Report
) -> Iterator[Ear]:
    from cropviewer.ears.segment import EncodedPhoto, segment

    sam, pixels = kept_sam(weights), read_color(_files(known, name))
    photo = EncodedPhoto(sam.embed(pixels, silent), *pixels.shape[:2])
    for number, prompt in prompts.items():
        try:
            best = segment(sam, photo, prompt)[0]
        except UnmeasurableError as error:
            report.note(str(error), f"{name}, ear {number}: ")
            continue
        marking = Marking(photo.height, photo.width, prompt.clicks, (best,), prompt, number=number)
        yield Ear(name, number, marking, known.captures[name].photo_digest)


def _files(known: Inventory, name: str) -> CaptureFiles:
    return known.captures[name].files(known.folder)


def _paired(folder: Path, known: Inventory) -> tuple[dict[str, Path], list[str]]:
    """Each capture's mask, and the names of the pictures that are no capture's mask."""
    every = (_files(known, name) for name in known.captures)
    own = {path.resolve() for files in every for path in (files.color, files.depth) if path}
    found = mask_files(folder, known.captures)
    names = match_names((n for n in found if found[n].resolve() not in own), known.captures)
    return {name: found[typed] for typed, name in names.items()}, [*found.keys() - names.keys()]


def _note_strangers(
    marked: Marked, strangers: list[str], named: Mapping[str, object], none: str
) -> None:
    if not named:
        raise InputError(f"{none} of this project. Open its captures first.")
    marked.note_all("The project has no capture named", sorted(strangers))


def _checked(marked: Marked) -> Marked:
    if not marked.ears:
        raise InputError(f"No ear could be imported. {marked.problems[-1]}")
    return marked
