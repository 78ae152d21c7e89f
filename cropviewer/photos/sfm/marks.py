"""Spots that a user marked in photos, as points of a block."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildOptions
from cropviewer.core.control import KnownDistance, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.names import folded
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.roll import Roll

_MISPLACED = 0.01  # of a photo's width


def check_marks(options: BuildOptions, roll: Roll) -> None:
    """Refuses what can be refused before the photos are matched."""
    ends = (options.distance.start, options.distance.end) if options.distance else ()
    points = options.control.points if options.control else ()
    for end in (*ends, *(point.marks for point in points)):
        if isinstance(end, str):
            photo_named(end, roll)
        else:
            for mark in end:
                _on_lens(mark, roll)
    if any(not isinstance(end, str) and len({mark.photo for mark in end}) < 2 for end in ends):
        raise InputError("Mark each end of the known distance in two photos or more.")
    if ends and ends[0] == ends[1]:
        raise InputError("Both ends of the known distance are the same. Choose two places.")


def photo_named(name: str, roll: Roll) -> str:
    """By its path or the end of it, in any letter case, and with or without its extension."""
    if name in roll.tags:
        return name
    typed = _plain(name).parts

    def agrees(photo: str) -> bool:
        path = _plain(photo)
        spellings = path.parts, path.with_suffix("").parts
        return any(own[-len(typed) :] == typed or typed[-len(own) :] == own for own in spellings)

    found = [p for p in roll.tags if agrees(p)] or [
        o.photo for o in roll.left_out if agrees(o.photo)
    ]
    if not found:
        raise InputError(f"{name} is marked, but is not in {roll.folder}. Check its name.")
    if found[1:]:
        raise InputError(f"{name} could be {found[0]} or {found[1]}. Write its folder too.")
    return found[0]


def spots_in(
    block: Block, spots: Mapping[str, Sequence[Mark]], roll: Roll
) -> tuple[list[str], Block]:
    """The names of those marked in two of the block's photos, and a block of only their points."""
    names: list[str] = []
    rows = []
    for name, marks in spots.items():
        placed = dict(filter(None, (_on_lens(mark, roll) for mark in marks)))
        seen = [(block.photos.index(p), *xy) for p, xy in placed.items() if p in block.photos]
        if seen[1:]:
            rows += [(len(names), *one) for one in seen]
            names.append(name)
    table = np.reshape(rows, (-1, 4))
    point, photo = table[:, :2].astype(int).T
    pixel = table[:, 2:] * (block.lens.width, block.lens.height)
    found = replace(block, points=np.zeros((len(names), 3)), photo=photo, point=point, pixel=pixel)
    found = found.triangulated()
    if (errors := found.errors_px()).max(initial=0) > _MISPLACED * block.lens.width:
        worst = int(errors.argmax())
        raise InputError(
            f"The marks of {names[point[worst]]} are not all on one spot. Check them, "
            f"beginning with the one in {block.photos[photo[worst]]}."
        )
    return names, found


def length_in(block: Block, distance: KnownDistance, roll: Roll) -> float:
    def place(end: tuple[Mark, ...] | str, name: str) -> Floats:
        if isinstance(end, str):
            if (photo := photo_named(end, roll)) not in block.photos:
                raise InputError(f"{end} was not placed. Give a distance between other photos.")
            return block.centers[block.photos.index(photo)]
        names, found = spots_in(block, {name: end}, roll)
        if not names:
            raise InputError(f"{name.capitalize()} is not in two placed photos. Mark it in more.")
        return found.points[0]

    ends = place(distance.start, "the distance's start"), place(distance.end, "the distance's end")
    return float(np.linalg.norm(ends[0] - ends[1]))


def _plain(name: str) -> PurePosixPath:
    return PurePosixPath(folded(name).replace("\\", "/"))


def _on_lens(mark: Mark, roll: Roll) -> tuple[str, tuple[float, float]] | None:
    """As shares of the sides of the photo lying down. None if the photo was left out."""
    if (photo := photo_named(mark.photo, roll)) not in roll.tags:
        return None
    width, height = roll.tags[photo].size
    x, y = mark.x / width, mark.y / height
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise InputError(
            f"A mark at {mark.x:g}, {mark.y:g} is outside {photo}, which has {width} x {height} "
            "pixels. If the photos were resized, mark them again."
        )
    return photo, (y, 1 - x) if height > width else (x, y)
