"""Joins the pieces of an ear that a leaf cuts apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cropviewer.core.ears import Click
from cropviewer.core.region import Region
from cropviewer.ears.segment import Guess
from cropviewer.ears.suggesting.looks import Looks
from cropviewer.ears.suggesting.seeds import Seeds
from cropviewer.ears.suggesting.solids import Solid

Ask = Callable[[Click], list[Guess]]

_MOST_TRIES = 3
_LEAST_SHARE = 0.02  # of the piece that is already known
_SAME_HUE = 0.25


@dataclass(frozen=True)
class Find:
    mask: Region
    clicks: tuple[Click, ...]  # one for each piece
    solid: Solid
    confidence: float  # SAM's


def joined(
    find: Find, seeds: Seeds, looks: Looks, ask: Ask, fit: Callable[[Region], Solid | None]
) -> Find:
    """The find, with each piece that lies where its solid goes on, and has its colour."""
    for click in _leads(find, seeds, looks):
        if find.mask.contains(click.x, click.y):
            continue
        for guess in ask(click):
            out, _ = find.solid.surface(seeds.pixels[looks.cells(guess.mask)])
            if guess.confidence < 0.5 or (out < 1.3).sum() <= 0.9 * len(out):
                continue
            mask = find.mask | guess.mask
            if (solid := fit(mask)) and solid.fit > find.solid.fit - 0.15:
                find = Find(mask, (*find.clicks, click), solid, find.confidence)
                break
    return find


def _leads(find: Find, seeds: Seeds, looks: Looks) -> Iterator[Click]:
    """The middles of the largest patches that could be more of the find."""
    own = looks.cells(find.mask)
    out, surface_m = find.solid.surface(seeds.pixels.reshape(-1, 2))
    inside = (out < 1) & (np.abs(seeds.depth_m.ravel() - surface_m) < 0.7 * find.solid.radius_m)
    unlike = np.linalg.norm(looks.hues - np.median(looks.hues[own], axis=0), axis=-1)
    could_be = inside.reshape(unlike.shape) & (unlike < _SAME_HUE)
    could_be[own] = False
    # Opening takes away the rim of the mask itself.
    opened = cv2.morphologyEx(could_be.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, patches, stats, _ = cv2.connectedComponentsWithStats(opened)
    areas = stats[1:, cv2.CC_STAT_AREA] * seeds.step**2
    inset = cv2.distanceTransform(opened, cv2.DIST_L2, 3)
    for patch in np.argsort(-areas)[:_MOST_TRIES]:
        if areas[patch] > _LEAST_SHARE * find.mask.area:
            deepest = np.where(patches == patch + 1, inset, 0).argmax()
            yield Click(*seeds.pixels.reshape(-1, 2)[deepest].tolist())
