"""The heights that one photo gives to the flight's cells, kept on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.formats.files import whole_file
from cropviewer.photos.dense.cells import Box

_TOP_LAYER = 2  # cells' sides


@dataclass(frozen=True)
class Patch:
    path: Path
    box: Box

    @classmethod
    def stored(cls, path: Path) -> "Patch":
        with np.load(path) as file:
            return cls(path, Box(*file["box"].tolist()))

    def heights(self, box: Box) -> Floats:
        """Above the datum that it was stored with, and NaN where it has none."""
        heights = np.full(box.shape, np.nan, np.float32)
        with np.load(self.path) as file:
            heights[(box & self.box).within(box)] = file["heights"][
                (box & self.box).within(self.box)
            ]
        return heights


def store_patch(path: Path, points: Floats, cell_m: float, datum_m: float) -> None:
    corners, heights = np.zeros(4, int), np.zeros((0, 0), np.float32)
    if len(points):
        cells = np.floor(np.array([-points[:, 1], points[:, 0]]) / cell_m).astype(int)
        corners = np.concatenate([cells.min(axis=1), cells.max(axis=1) + 1])
        shape = Box(*corners).shape
        cell = np.ravel_multi_index(tuple(cells - corners[:2, None]), shape)
        z, tops = points[:, 2] - datum_m, np.full(shape[0] * shape[1], -np.inf)
        np.maximum.at(tops, cell, z)
        # At a wall, the mean of all would hang in the air between its top and its foot.
        on_top = z > tops[cell] - _TOP_LAYER * cell_m
        sums, counts = (np.bincount(cell[on_top], w, len(tops)) for w in (z[on_top], None))
        heights = (sums / np.where(counts, counts, np.nan)).reshape(shape).astype(np.float32)
    with whole_file(path) as draft:
        np.savez(draft, box=corners, heights=heights)
