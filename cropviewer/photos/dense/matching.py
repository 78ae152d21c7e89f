"""Finds the point that each pixel of one photo shows, from coarse to fine.

A pixel's unknown is its nearness: the view's usual drop over its own. The ground is near 1, and
even steps in it move a pixel evenly in another photo.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import cv2
import numpy as np
import torch
from scipy.interpolate import make_interp_spline

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.progress import Progress
from cropviewer.core.shots import Lens, Shot
from cropviewer.core.threads import in_threads
from cropviewer.photos.dense.album import Album, lens_at
from cropviewer.photos.dense.block import View
from cropviewer.photos.dense.cells import Box
from cropviewer.photos.dense.outlook import BEST_BASE, Outlook, Span
from cropviewer.photos.dense.sweep import APRON, NODES, Partner, sweep

_TILE, _COARSEST_TILE = 100, 60
_LATTICE = 48, 64
_WIDEST = 0.7, 2.2  # of nearness: from a hollow to a tree over half as high as the flight
_TALLEST_CROP_M = 3.0
_BLURRED_PX = 400  # a level that is no larger only guides the next
_BROAD_GAP = 9  # pixels
_RAY_NODES = 24
_MARGIN = 3  # planes to either side of what the level before found
_LEAST_SUPPORT = 4  # pixels
_MOST_SLANT = 2.75  # 70 degrees
_SPECK = 24  # pixels


@dataclass(frozen=True)
class _Level:
    view: View
    number: int
    shot: Shot
    album: Album
    outlook: Outlook
    hints: Floats | None  # the nearness that the level before found
    device: torch.device


def match(
    view: View, others: list[View], album: Album, device: torch.device, progress: Progress
) -> Floats:
    """Points (n, 3), in the world."""
    nearness = None
    outlook = _outlook(view, others, np.ones(_LATTICE))
    for number in reversed(range(album.levels)):
        shot = replace(view.shot, lens=lens_at(view.shot.lens, number))
        level = _Level(view, number, shot, album, outlook, nearness, device)
        whole = Box(0, 0, shot.lens.height, shot.lens.width)
        tiles = _tiles(whole, _COARSEST_TILE if nearness is None else _TILE)
        nearness = np.full(whole.shape, np.nan, np.float32)
        for done, found in enumerate(in_threads(partial(_match_tile, level), tiles)):
            progress((1 + 3 * done / len(tiles)) / 4 ** (number + 1), "")
            nearness[tiles[done].within(whole)] = found
        _clear_specks(nearness, shot.lens)
        if level.hints is None:
            coarse = cv2.resize(nearness, _LATTICE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            outlook = _outlook(view, others, np.nan_to_num(coarse, nan=1))
        elif max(level.hints.shape) > _BLURRED_PX:
            _fill_broad_gaps(nearness, level.hints)
    assert nearness is not None
    shallow = cv2.resize(np.asarray(outlook.shallow, np.float32), nearness.shape[::-1]) > 0
    known = np.isfinite(nearness) & ~shallow
    return _points(view, _rays(view.shot, known.shape)[known], nearness[known])


def _points(view: View, rays: Floats, nearness: Floats) -> Floats:
    reach = view.drop_m / nearness / np.maximum(-rays[..., 2], 1e-3)
    return np.array(view.shot.center) + rays * reach[..., None]


def _rays(shot: Shot, shape: tuple[int, ...]) -> Floats:
    """Through the cells of an array that covers the photo. Undistorting each would be slow."""
    nodes = np.linspace(0, 1, _RAY_NODES)
    rays = shot.rays(np.stack(np.meshgrid(nodes, nodes), -1) * (shot.lens.width, shot.lens.height))
    spline = make_interp_spline(nodes, np.eye(_RAY_NODES))
    down, across = (spline((np.arange(count) + 0.5) / count) for count in shape)
    return np.moveaxis(down @ np.moveaxis(rays, -1, 0) @ across.T, 0, -1)


def _outlook(view: View, others: list[View], nearness: Floats) -> Outlook:
    return Outlook(view, others, _points(view, _rays(view.shot, _LATTICE), nearness))


def _tiles(whole: Box, side: int) -> list[Box]:
    rows, columns = (
        pairwise(np.linspace(0, count, max(round(count / side), 1) + 1).astype(int).tolist())
        for count in whole.shape
    )
    return [Box(top, left, end, right) for (top, end), (left, right) in product(rows, columns)]


def _span(tile: Box, lens: Lens, shape: tuple[int, ...]) -> Span:
    """The tile's place in another array that covers the photo."""
    down, across = shape[0] / lens.height, shape[1] / lens.width
    return (
        slice(max(int(tile.top * down), 0), int(np.ceil(tile.bottom * down))),
        slice(max(int(tile.left * across), 0), int(np.ceil(tile.right * across))),
    )


def _match_tile(level: _Level, tile: Box) -> Floats:
    view, lens, reach = level.view, level.shot.lens, tile.grown(APRON)
    span, nothing = _span(tile, lens, _LATTICE), np.full(tile.shape, np.nan)
    if level.hints is not None and not level.outlook.adds(span):
        return nothing
    rows = np.linspace(reach.top + 0.5, reach.bottom - 0.5, NODES)
    columns = np.linspace(reach.left + 0.5, reach.right - 0.5, NODES)
    rays = level.shot.rays(np.stack(np.meshgrid(columns, rows), axis=-1))
    steep = np.hypot(rays[..., 0], rays[..., 1]) < -rays[..., 2] * _MOST_SLANT
    if not (steep.all() and (others := level.outlook.partners(span))):
        return nothing

    base_m = np.linalg.norm(np.array([o.shot.center for o in others]) - view.shot.center, axis=1)
    step = view.drop_m / (lens.fx * base_m.max())  # moves a pixel by one, in the farthest photo
    planes = _planes(level, tile, step)
    if len(planes) < 3:
        return nothing
    nodes = _points(view, rays, planes[:, None, None] * step)
    partners = []
    for shot in (other.shot for other in others):
        grey = level.album.greys(shot)[level.number]
        scale = np.divide(grey.shape[::-1], (shot.lens.width, shot.lens.height))
        partners.append(Partner(grey, shot.pixels(nodes) * scale))
    ours = level.album.greys(view.shot)[level.number]
    whole = Box(0, 0, lens.height, lens.width)
    cut = np.full(reach.shape, np.nan, np.float32)
    cut[(reach & whole).within(reach)] = ours[(reach & whole).within(whole)]
    return sweep(cut, partners, planes, level.device) * step


def _planes(level: _Level, tile: Box, step: float) -> Ints:
    """Those to try, as multiples of `step`. Every pixel of a tile tries them all."""
    view, lens = level.view, level.shot.lens
    ties = view.drop_m / (view.shot.center[2] - view.ties[:, 2])
    if level.hints is None:
        low, high = np.quantile(ties, [0.01, 0.99]) * (0.9, 1.1)
        low, high = min(low, _WIDEST[0]), np.clip(high, _WIDEST[1], 2 * _WIDEST[1])
        return np.arange(max(int(low / step), 1), int(high / step) + 1)
    hints = level.hints[_span(tile.grown(2 * APRON), lens, level.hints.shape)]
    found, counts = np.unique(np.round(hints[np.isfinite(hints)] / step), return_counts=True)
    x, y = level.shot.pixels(view.ties).T
    tied = ties[(tile.left <= x) & (x < tile.right) & (tile.top <= y) & (y < tile.bottom)]
    found = np.append(found[counts >= _LEAST_SUPPORT], np.round(tied / step))
    margin = _MARGIN
    if (level.number and max(level.hints.shape) <= _BLURRED_PX) or not len(found):
        # So small a picture may have missed an alley, or a thin crop, altogether.
        found = found if len(found) else np.round(np.median(ties, keepdims=True) / step)
        margin += int(min(_TALLEST_CROP_M / view.drop_m, 0.3) / step)
    planes = np.unique(found.astype(int)[:, None] + np.arange(-margin, margin + 1))
    return planes[planes > 0]


def _clear_specks(nearness: Floats, lens: Lens) -> None:
    """Chance matches come as small islands."""
    quarters = (np.nan_to_num(nearness) * lens.fx * BEST_BASE * 4).clip(0, 2**15 - 1)
    kept, _ = cv2.filterSpeckles(quarters.astype(np.int16), 0, _SPECK, 5)
    nearness[kept == 0] = np.nan


def _fill_broad_gaps(nearness: Floats, hints: Floats) -> None:
    """Faint texture, and leaves that have stirred, may match only in a smaller picture.

    Narrow gaps stay: they lie at the edges of things, which a smaller picture widens.
    """
    gaps = np.isnan(nearness).astype(np.uint8)
    broad = cv2.morphologyEx(gaps, cv2.MORPH_OPEN, np.ones((_BROAD_GAP,) * 2, np.uint8)) > 0
    nearness[broad] = cv2.resize(hints, nearness.shape[::-1])[broad]
