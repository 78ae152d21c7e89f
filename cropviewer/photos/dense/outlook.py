"""Which other photos show each part of one photo, and which show it from more nearly above."""

from collections.abc import Sequence

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import unit
from cropviewer.core.shots import Shot
from cropviewer.photos.dense.block import View

Span = tuple[slice, slice]

BEST_BASE = 0.25  # of the flying height: longer is more exact, but sees other leaves
_LEAST_ANGLE = np.radians(4)  # between two rays: less gives heights that are mostly noise
_ONE_SPOT = 0.03
_PARTNERS = 4
_COVER = 4  # photos whose heights each place gets
_WORTHLESS = 0.02


class Outlook:
    """`points` (rows, columns, 3) are what the view shows at an even lattice of its pixels."""

    def __init__(self, view: View, others: Sequence[View], points: Floats) -> None:
        bases = (np.array([other.shot.center for other in others]) - view.shot.center) / view.drop_m
        self._others, self._bases = others, bases
        self._sees = np.array([o.shot.lens.shows(o.shot.pixels(points)) for o in others])
        # Photos from one spot would agree on any height, so they count as one.
        spots = np.vstack([np.zeros(3), bases])
        twins = np.linalg.norm(spots[:, None] - spots, axis=-1) < _ONE_SPOT
        apart = ~np.tril(twins, -1).any(axis=1)[1:]
        steeper = np.array([slant(other.shot, points) for other in others]) < slant(
            view.shot, points
        )
        self._wanted = (self._sees & steeper)[apart].sum(axis=0) < _COVER
        lengths = np.linalg.norm(bases, axis=1)
        self._worth = lengths / BEST_BASE * np.exp(1 - lengths / BEST_BASE)
        ours, *theirs = (unit(points - np.array(each.shot.center)) for each in (view, *others))
        seen = self._sees.any(axis=0)
        self._sees &= (ours * np.array(theirs)).sum(axis=-1) < np.cos(_LEAST_ANGLE)
        self.shallow = seen & ~self._sees.any(axis=0)  # seen by others only along its own rays

    def adds(self, span: Span) -> bool:
        """Whether the view is among the steepest for some of that part."""
        return bool(self._wanted[span].mean() > 0.1)

    def partners(self, span: Span) -> list[View]:
        """A few that show all of that part between them, from different sides."""
        sees = self._sees[:, span[0], span[1]].reshape(len(self._others), -1)
        needs, worth = np.ones(sees.shape[1]), self._worth.copy()
        chosen: list[View] = []
        sides = self._bases / np.linalg.norm(self._bases, axis=1, keepdims=True).clip(1e-9)
        while len(chosen) < _PARTNERS:
            gains = worth * (sees @ needs) / needs.sum()
            if gains[best := int(gains.argmax())] < _WORTHLESS:
                break
            chosen.append(self._others[best])
            needs[sees[best]] /= 2
            worth *= 1 - 0.5 * (sides @ sides[best]).clip(0) ** 2
            worth[best] = 0
        return chosen


def slant(shot: Shot, points: Floats) -> Floats:
    """The tangent of the angle from straight down at which it sees each point."""
    away = points - np.array(shot.center)
    return np.hypot(away[..., 0], away[..., 1]) / np.maximum(-away[..., 2], 1e-6)
