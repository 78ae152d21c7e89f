"""Pairs cameras with their photos, which may have been moved, converted or resized since."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cropviewer.core.errors import InputError
from cropviewer.core.names import folded
from cropviewer.core.shots import Flight, Shot
from cropviewer.formats.photos import PHOTO_SUFFIXES, find_photos, open_photo

_SUFFIXES = *PHOTO_SUFFIXES, ".dng"
_MOST_NAMED = 3


def with_photos(flight: Flight, folder: Path) -> Flight:
    """The shots that have a usable photo, by its path and at its size. Notes tell of the rest."""
    labels = [shot.photo for shot in flight.shots]
    files, shots = _files_of(labels, folder), []
    lost: dict[str, list[str]] = defaultdict(list)
    for shot in flight.shots:
        if len(found := files[shot.photo]) != 1:
            why = "several files of that name" if found else "no file of that name"
            lost[why].append(shot.photo)
            continue
        try:
            with open_photo(folder / found[0]) as image:
                size = image.size
        except InputError:
            lost["a damaged file"].append(found[0])
            continue
        if has_shape_of(shot, size):
            shots.append(replace(shot, photo=found[0], lens=shot.lens.resized(*size)))
        else:
            lost["a photo that was turned or cropped"].append(found[0])
    notes = [
        f"For {len(names)} of {len(labels)} cameras, {folder.name} has {why}: "
        f"{', '.join(names[:_MOST_NAMED])}{' and more' * (len(names) > _MOST_NAMED)}."
        for why, names in lost.items()
    ]
    if not shots:
        raise InputError(f"{' '.join(notes)} Choose the folder of this flight's photos.")
    return Flight(tuple(shots), flight.frame, (*flight.notes, *notes))


def has_shape_of(shot: Shot, size: tuple[int, int]) -> bool:
    """To within the pixel that resizing rounds to."""
    (width, height), lens = size, shot.lens
    return abs(width * lens.height - height * lens.width) <= max(lens.width, lens.height)


def _files_of(labels: Sequence[str], folder: Path) -> dict[str, list[str]]:
    """Each label's best matches. Its folders count as far up as they tell the labels apart."""
    if all(_is_within(label, folder) for label in labels):
        return {label: [label] for label in labels}
    tails = {label: _tail(label) for label in labels}
    depths = range(1, max(map(len, tails.values())) + 1)
    depth = max(depths, key=lambda d: len({tail[:d] for tail in tails.values()}))
    above, by_name = folder.resolve().as_posix(), defaultdict(list)
    for name in find_photos(folder):
        tail = _tail(f"{above}/{name}")
        by_name[tail[0]].append((name, tail))
    found = {}
    for label, own in tails.items():
        fits = {
            name: (len(os.path.commonprefix([own, tail])), _suffix(name) == _suffix(label))
            for name, tail in by_name[own[0]]
            if tail[: min(depth, len(own))] == own[:depth]
        }
        best = [name for name, fit in fits.items() if fit == max(fits.values())]
        found[label] = [label] if label in fits else best
    # A file that two cameras claim belongs to the one that names it exactly, or to neither.
    claims = Counter(names[0] for names in found.values() if len(names) == 1)
    return {
        label: [name for name in names if claims[name] < 2 or name == label]
        for label, names in found.items()
    }


def _is_within(label: str, folder: Path) -> bool:
    path = Path(label)
    return not path.anchor and ".." not in path.parts and (folder / path).is_file()


def _suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix.casefold()
    return suffix if suffix in _SUFFIXES else ""


def _tail(name: str) -> tuple[str, ...]:
    """Its name without the ending, then its folders from the nearest."""
    return tuple(folded(name).removesuffix(_suffix(name)).split("/")[::-1])
