"""Which photos show a plot, and where in them it is. All is in the survey's own coordinates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cropviewer.core.arrays import Floats, Ints, Picture
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.shots import Lens, Shot
from cropviewer.plots.survey import Survey

Window = tuple[int, int, int, int]  # left, top, right and bottom, in pixels

_TOP_SHARE = 0.98  # of a plot's points lie under its box's top; the rest may be strays
_BOX_POINTS = 2000
_NEARLY_AS_GOOD = 0.8
_MARGIN = 0.1  # around a crop, as a share of its longer side


@dataclass(frozen=True)
class PlotBox:
    """A plot from the ground to its canopy's top. It leans with the land."""

    plot: Plot
    ground_m: tuple[float, ...]  # the elevations at `plot.corners()`
    height_m: float

    @property
    def corners(self) -> Floats:
        """(8, 3): those on the ground, then those above them."""
        low = np.column_stack([self.plot.corners(), self.ground_m])
        return np.concatenate([low, low + (0, 0, self.height_m)])

    @property
    def foot(self) -> Floats:
        """The plot's centre, on the ground."""
        return np.array([*self.plot.middle, np.mean(self.ground_m)])

    def edges(self, steps: int = 17) -> Floats:
        """(12, steps, 3), in steps since a lens bends them: the top's, the bottom's, the posts."""
        low = np.arange(4)
        starts, ends = (
            np.r_[low + 4, low, low],
            np.r_[np.roll(low, -1) + 4, np.roll(low, -1), low + 4],
        )
        corners = self.corners
        return np.linspace(corners[starts], corners[ends], steps, axis=1)


@dataclass(frozen=True)
class Sighting:
    shot: Shot
    share: float  # of the box's top and bottom that lies in the picture
    angle_deg: float  # of the camera from straight above the plot
    distance_m: float

    @property
    def score(self) -> float:
        return self.share * math.cos(math.radians(self.angle_deg))


def points_in(survey: Survey, plot: Plot, about: int) -> tuple[Floats, Picture]:
    """An even sample (n, 3) of the plot's points, and their colours."""
    runs = survey.store.select(Bounds.around(plot.corners()))
    found = survey.store.points(runs, about / plot.area_m2)
    points = np.column_stack([found.x, found.y, found.z])
    inside = plot.covers(points)
    return points[inside], found.colors[inside]


def box_of(survey: Survey, plot: Plot) -> PlotBox | None:
    """None if the survey has no points in the plot."""
    x, y, z = points_in(survey, plot, _BOX_POINTS)[0].T
    if not len(z):
        return None
    top_m = float(np.quantile(z - survey.terrain.at(x, y), _TOP_SHARE))
    return PlotBox(plot, tuple(survey.terrain.at(*plot.corners().T).tolist()), max(top_m, 0))


def rank_photos(
    boxes: Sequence[PlotBox], shots: Sequence[Shot], rule: Rule | None = None
) -> list[list[Sighting]]:
    """For each box, the photos that the rule takes, best first."""
    rule = rule or Rule()
    corners = np.array([box.corners for box in boxes]).reshape(-1, 8, 3)
    middles = corners.mean(axis=1)
    radii = np.linalg.norm(corners - middles[:, None], axis=2).max(axis=1)
    headings = corners[:, 1, :2] - corners[:, 0, :2]
    headings = headings @ (1, 1j) / np.linalg.norm(headings, axis=1)
    found: list[list[Sighting]] = [[] for _ in boxes]
    for shot in shots:
        away = np.array(shot.center) - middles
        distances = np.linalg.norm(away, axis=1)
        # Only a box whose ball reaches into the camera's cone is worth projecting.
        aside = np.arccos(np.clip(-away @ shot.rotation[2] / distances, -1, 1))
        near = aside - np.arcsin(np.minimum(radii / distances, 1)) < _half_angle(shot.lens)
        near &= away[:, 2] > 0
        if rule.kind == "paper":
            local = away[:, :2] @ (1, 1j) / headings
            near &= (np.abs(local.real) <= rule.along_m) & (np.abs(local.imag) <= rule.across_m)
        if not (which := np.flatnonzero(near)).size:
            continue
        shares = _shares(shot, corners[which])
        angles = np.degrees(np.arccos(away[which, 2] / distances[which]))
        least = rule.least_share if rule.kind == "view" else 0
        rows = np.column_stack([which, shares, angles, distances[which]])
        for index, *seen in rows[(shares > 0) & (shares >= least)].tolist():
            found[int(index)].append(Sighting(shot, *seen))
    return [_best(seen, middle, rule.most) for seen, middle in zip(found, middles, strict=True)]


def window_of(box: PlotBox, shot: Shot) -> Window:
    """The part of the photo that holds what it shows of the box, and a margin."""
    edges, lens = box.edges(), shot.lens
    pixels = shot.pixels(np.concatenate([edges.reshape(-1, 3), _SPOTS @ box.corners]))
    pixels = np.clip(pixels[np.isfinite(pixels).all(axis=1)], 0, (lens.width, lens.height))
    if not len(pixels):
        return 0, 0, lens.width, lens.height
    margin = max(_MARGIN * np.ptp(pixels, axis=0).max(), 8)
    left, top = np.maximum(pixels.min(axis=0) - margin, 0).astype(int).tolist()
    far = np.minimum(np.ceil(pixels.max(axis=0) + margin), (lens.width, lens.height))
    return left, top, int(far[0]), int(far[1])


def cropped(shot: Shot, window: Window) -> Shot:
    """The shot of that part of the photo."""
    (left, top, right, bottom), lens = window, shot.lens
    moved = replace(lens, cx=lens.cx - left, cy=lens.cy - top)
    return replace(shot, lens=replace(moved, width=right - left, height=bottom - top))


def _spots(along: int, across: int) -> Floats:
    """(n, 8): the blends of a box's corners that lie evenly over its bottom and its top."""
    grid = np.meshgrid((np.arange(along) + 0.5) / along, (np.arange(across) + 0.5) / across)
    u, v = (values.ravel() for values in grid)
    return np.kron(np.eye(2), np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v]))


_SPOTS = _spots(12, 5)


def _shares(shot: Shot, corners: Floats) -> Floats:
    lens, ahead = shot.lens, shot.to_camera(corners)
    shares = np.ones(len(corners))
    cut = ~lens.shows(lens.pixels(ahead)).all(axis=1)
    # A box with a corner outside is never whole, though every spot be inside.
    shares[cut] = np.minimum(lens.shows(lens.pixels(_SPOTS @ ahead[cut])).mean(axis=1), 0.99)
    return shares


@lru_cache(64)
def _half_angle(lens: Lens) -> float:
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1.0]]) * (lens.width, lens.height)
    with np.errstate(all="ignore"):  # a corner may lie past where the distortion folds
        reach = np.linalg.norm(lens.rays(corners)[:, :2], axis=1).max()
    return math.atan(1.1 * np.nan_to_num(reach, nan=1e9))


def _best(seen: list[Sighting], middle: Floats, most: int) -> list[Sighting]:
    """Where some must go, photos that are nearly as good are kept for their spread of views."""
    seen = sorted(seen, key=lambda one: -one.score)
    if len(seen) <= most:
        return seen
    enough = _NEARLY_AS_GOOD * seen[most - 1].score
    seen = [one for one in seen if one.score >= enough]
    ways = np.array([one.shot.center for one in seen]) - middle
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    return [seen[index] for index in _spread(ways, np.array([one.score for one in seen]), most)]


def _spread(ways: Floats, scores: Floats, count: int) -> Ints:
    """The first, and then each time the one that best adds a new direction."""
    kept, apart = [0], np.full(len(ways), 2.0)
    for _ in range(count - 1):
        apart = np.minimum(apart, 1 - ways @ ways[kept[-1]] + 1e-9)
        apart[kept[-1]] = -1
        kept.append(int(np.argmax(apart * scores**2)))
    return np.sort(kept)
