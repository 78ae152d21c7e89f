"""How like a held-out photo the field's view is, beside two pictures that need no training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from cropviewer.core.arrays import Floats
from cropviewer.photos.views.album import View
from cropviewer.photos.views.stage import Skin, Stage

_PLANES = 12  # through which the nearest photo is tried
_SMALLEST_ERROR = 1e-6  # keeps a faultless picture's PSNR finite


@dataclass(frozen=True)
class Attempt:
    picture: Floats  # with the photo's mean colour over the plot, and just that colour elsewhere
    psnr_db: float
    ssim: float

    @classmethod
    def at(cls, view: View, colors: Floats) -> "Attempt":
        shown, true = view.on_plot, view.colors[view.on_plot]
        gains = true.mean(axis=0) / np.maximum(colors[shown].mean(axis=0), _SMALLEST_ERROR)
        picture, photo = _masked(view, (colors * gains).clip(0, 1)), _masked(view, view.colors)
        psnr_db = peak_signal_noise_ratio(  # type: ignore[no-untyped-call]
            true, picture[shown] + _SMALLEST_ERROR, data_range=1
        )
        _, likeness = structural_similarity(  # type: ignore[no-untyped-call]
            photo, picture, data_range=1, channel_axis=2, full=True
        )
        return cls(picture, float(psnr_db), float(likeness[shown].mean()))


def _masked(view: View, colors: Floats) -> Floats:
    return np.where(view.on_plot[..., None], colors, view.colors[view.on_plot].mean(axis=0))


def flat_color(view: View) -> Attempt:
    """The photo's own mean, which no other single colour can beat."""
    return Attempt.at(view, np.ones_like(view.colors))


def nearest_photo(view: View, others: Sequence[View], stage: Stage, skin: Skin) -> Attempt:
    """The photo taken nearest, laid on a plane and seen from here. Where it ends, the next nearest
    goes on. The plane is the ground's, raised to whichever of the plot's heights scores best."""
    nearest = sorted(others, key=lambda other: float(np.linalg.norm(other.start - view.start)))
    ground = -stage.lowest_m / stage.voxel_m
    levels = [ground, *np.quantile(skin.heights, np.linspace(0.05, 0.95, _PLANES - 1))]
    attempts = (Attempt.at(view, _warped(view, nearest, stage, level)) for level in levels)
    return max(attempts, key=lambda attempt: attempt.psnr_db)


def _warped(view: View, others: Sequence[View], stage: Stage, level: float) -> Floats:
    points = stage.to_world(view.start + view.ways * (level - view.start[2]) / view.ways[..., 2:])
    colors, lacking = np.ones_like(view.colors), view.on_plot.copy()
    for other in others:
        seen, shown = other.see(points)
        shown &= view.on_plot
        if (shown & lacking).any():  # each piece takes the exposure of the held-out photo
            gains = view.colors[shown].mean(axis=0) / (seen[shown].mean(axis=0) + _SMALLEST_ERROR)
            colors[shown & lacking] = seen[shown & lacking] * gains
        lacking &= ~shown
        if not lacking.any():
            break
    colors[lacking] = view.colors[view.on_plot].mean(axis=0)
    return colors
