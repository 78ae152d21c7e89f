"""What the crop looks like in one photo. No colour is assumed: the clearest finds teach it."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from cropviewer.core.arrays import Floats, Ints, Mask, Picture
from cropviewer.core.region import Region
from cropviewer.ears.suggesting.ramps import ramp

_DARK = 12  # added to each channel, since the hue of near black is noise
_HUE_BINS, _HUE_RANGE = 96, 2.4
_LEAST_HUE_SPREAD = 0.03


class Looks:
    """Its maps, from 0 to 1, have a cell for every `step` pixels. `near` is such a map."""

    def __init__(self, photo: Picture, features: Floats, near: Mask, step: int) -> None:
        self._step, self._near = step, near
        logs = np.log(cv2.blur(photo, (step, step))[::step, ::step].astype(np.float32) + _DARK)
        self.hues: Floats = logs[..., ::2] - logs[..., 1:2]  # the same in sun and shade
        self._bins: Ints = np.clip(
            ((self.hues / _HUE_RANGE + 1) * _HUE_BINS / 2).astype(int), 0, _HUE_BINS - 1
        ) @ np.array([_HUE_BINS, 1])
        self._usual = self._histogram(near)
        self._features = features - features.mean(axis=(0, 1))
        spread = np.cov(self._features.reshape(-1, features.shape[-1]).T)
        # What varies all over the photo tells the crop apart least.
        self._unmix = np.linalg.inv(spread + 3 * spread.diagonal().mean() * np.eye(len(spread)))
        self.odd = self._oddness()

    def cells(self, mask: Region) -> tuple[Ints, Ints]:
        """The rows and columns of a mask in the maps."""
        rows, columns = np.nonzero(mask.box_mask())
        return (rows + mask.top) // self._step, (columns + mask.left) // self._step

    def like(self, examples: Sequence[Region]) -> Floats:
        """How much more each place resembles the examples than the rest of the photo."""
        shown = np.zeros_like(self._near)
        for example in examples:
            shown[self.cells(example)] = True
        by_hue = np.log(self._histogram(shown) / self._usual + 1e-3)[self._bins]
        rows, columns, _ = self._features.shape
        weights = cv2.resize(shown.astype("f4"), (columns, rows), interpolation=cv2.INTER_AREA)
        mean = np.tensordot(weights / weights.sum(), self._features, 2)
        direction = self._unmix @ mean
        by_sam = cv2.resize(self._features @ direction / (mean @ direction), shown.shape[::-1])
        return (ramp(by_hue, 0.5, 3) + ramp(by_sam, 0.3, 0.75)) / 2

    def _histogram(self, cells: Mask) -> Floats:
        counts = np.bincount(self._bins[cells], minlength=_HUE_BINS**2).reshape(_HUE_BINS, -1)
        return np.asarray(gaussian_filter(counts / cells.sum(), 1).ravel() + 1e-6)

    def _oddness(self) -> Floats:
        """How far each hue is from the commonest, which in a field is that of the leaves."""
        usual = self.hues[self._near]
        usual = usual[:: len(usual) // 20_000 + 1]
        for _ in range(2):
            middle = usual.mean(axis=0)
            spread = np.cov(usual.T) + _LEAST_HUE_SPREAD**2 * np.eye(2)
            whiten = np.linalg.cholesky(np.linalg.inv(spread))
            far = np.linalg.norm((usual - middle) @ whiten, axis=-1)
            usual = usual[far <= np.quantile(far, 0.85)]
        return ramp(np.linalg.norm((self.hues - middle) @ whiten, axis=-1), 1.5, 6)
