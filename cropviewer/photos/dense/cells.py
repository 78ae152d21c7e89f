"""Boxes on the one grid that all rasters of a flight share.

A cell's column is `floor(x / cell_m)` and its row `floor(-y / cell_m)`, so north is up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cropviewer.core.arrays import Floats


@dataclass(frozen=True)
class Box:
    """Of cells or of pixels. `bottom` and `right` lie just outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> "Box":
        top, left = min(box.top for box in boxes), min(box.left for box in boxes)
        return cls(top, left, max(box.bottom for box in boxes), max(box.right for box in boxes))

    def __bool__(self) -> bool:
        return self.top < self.bottom and self.left < self.right

    def __and__(self, other: "Box") -> "Box":
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, by: int) -> "Box":
        return Box(self.top - by, self.left - by, self.bottom + by, self.right + by)

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Its place in an array that covers `outer`."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def tiles(self, side: int) -> Iterator["Box"]:
        for top in range(self.top, self.bottom, side):
            for left in range(self.left, self.right, side):
                yield Box(top, left, top + side, left + side) & self

    def points(self, heights: Floats, cell_m: float) -> Floats:
        """(rows, columns, 3): its cells' middles, at those heights."""
        rows, columns = np.mgrid[self.top : self.bottom, self.left : self.right] + 0.5
        return np.stack([columns * cell_m, -rows * cell_m, heights], axis=-1)
