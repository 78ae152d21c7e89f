"""A mask, packed small enough to store and to send between processes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cropviewer.core.arrays import Mask


@dataclass(frozen=True)
class Region:
    """Pixels inside a box, row by row, as run lengths. Runs alternate, starting with "outside"."""

    left: int = 0
    top: int = 0
    width: int = 0
    height: int = 0
    runs: tuple[int, ...] = ()

    @classmethod
    def of(cls, mask: Mask, left: int = 0, top: int = 0) -> "Region":
        """`mask`, whose top left pixel lies at (`left`, `top`) of the photo."""
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        if not len(rows):
            return cls()
        box = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        changes = np.flatnonzero(np.diff(box.ravel(), prepend=False))
        runs = tuple(np.diff(changes, prepend=0, append=box.size).tolist())
        return cls(left + int(columns[0]), top + int(rows[0]), box.shape[1], box.shape[0], runs)

    def __bool__(self) -> bool:
        return bool(self.runs)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]

    def box_mask(self) -> Mask:
        inside = np.arange(len(self.runs)) % 2 == 1
        return np.repeat(inside, np.array(self.runs, int)).reshape(self.height, self.width)

    def full_mask(self, height: int, width: int) -> Mask:
        mask = np.zeros((height, width), bool)
        box = mask[self.top : self.top + self.height, self.left : self.left + self.width]
        box[:] = self.box_mask()[: box.shape[0], : box.shape[1]]
        return mask

    def contains(self, x: float, y: float) -> bool:
        column, row = round(x) - self.left, round(y) - self.top
        in_box = 0 <= column < self.width and 0 <= row < self.height
        return in_box and bool(self.box_mask()[row, column])
