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

    def __or__(self, other: "Region") -> "Region":
        if not (self and other):
            return self or other
        left, top = min(self.left, other.left), min(self.top, other.top)
        size = max(self._bottom, other._bottom) - top, max(self._right, other._right) - left
        return Region.of(self._seen(left, top, size) | other._seen(left, top, size), left, top)

    @property
    def area(self) -> int:
        return sum(self.runs[1::2])

    @property
    def middle(self) -> tuple[float, float]:
        """Of its box."""
        return self.left + self.width / 2, self.top + self.height / 2

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]

    def box_mask(self) -> Mask:
        inside = np.arange(len(self.runs)) % 2 == 1
        return np.repeat(inside, np.array(self.runs, int)).reshape(self.height, self.width)

    def full_mask(self, height: int, width: int) -> Mask:
        return self._seen(0, 0, (height, width))

    def shared(self, other: "Region") -> int:
        """How many pixels lie in both."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        size = min(self._bottom, other._bottom) - top, min(self._right, other._right) - left
        if min(size) <= 0:
            return 0
        return int((self._seen(left, top, size) & other._seen(left, top, size)).sum())

    def contains(self, x: float, y: float) -> bool:
        column, row = round(x) - self.left, round(y) - self.top
        in_box = 0 <= column < self.width and 0 <= row < self.height
        return in_box and bool(self.box_mask()[row, column])

    @property
    def _right(self) -> int:
        return self.left + self.width

    @property
    def _bottom(self) -> int:
        return self.top + self.height

    def _seen(self, left: int, top: int, size: tuple[int, int]) -> Mask:
        """The mask as it shows in a window on the photo."""
        mask = np.zeros(size, bool)
        inside = self.box_mask()[max(top - self.top, 0) :, max(left - self.left, 0) :]
        box = mask[max(self.top - top, 0) :, max(self.left - left, 0) :]
        rows, columns = np.minimum(box.shape, inside.shape)
        box[:rows, :columns] = inside[:rows, :columns]
        return mask
