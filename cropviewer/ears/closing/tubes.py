"""A long shape as a tube: a curved spine, and a radius at each place along and around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebder, chebfit, chebval
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit

_RINGS, _SECTORS = 72, 36
_TURNS = (np.arange(_SECTORS) + 0.5) * 2 * np.pi / _SECTORS
_SHARES = (1 - np.cos(np.linspace(0, np.pi, _RINGS))) / 2  # closer together at the ends
_CAP = 0.08  # of the length at each end, whose points say little about the spine
_STEEPEST_LEAN = np.radians(35)
_DEEPEST_BOW = 0.1  # of the length, toward the camera: smeared depth fakes more
_LEAST_ARC, _ALL_AROUND = np.radians([110, 320])
_WORST_MISFIT = 0.24  # of the radius


@dataclass(frozen=True)
class _Spine:
    middle: float
    reach: float  # half of the points' extent along x
    terms: Floats  # (degree + 1, 2): y and z as Chebyshev series in x

    @classmethod
    def straight(cls, points: Floats, y: float, z: float) -> "_Spine":
        low, high = points[:, 0].min(), points[:, 0].max()
        return cls((low + high) / 2, (high - low) / 2, np.pad([[y, z]], [(0, 3), (0, 0)]))

    def places(self, x: Floats) -> Floats:
        """From -1 to 1 over the points' extent."""
        return (x - self.middle) / self.reach

    def at(self, x: Floats) -> Floats:
        return np.column_stack([x, *chebval(self.places(x), self.terms)])

    def frames(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The directions along it, sideways and backward."""
        slopes = chebval(self.places(x), chebder(self.terms)) / self.reach
        along = unit(np.column_stack([np.ones(len(x)), *slopes]))
        sideways = unit(np.cross(np.eye(3)[2], along))
        return along, sideways, np.cross(along, sideways)

    def locate(self, points: Floats) -> tuple[Floats, Floats]:
        """The x of each point's nearest place on it, and the point's offset from there."""
        grid = self.middle + self.reach * np.linspace(-1.2, 1.2, 200)
        x = grid[KDTree(self.at(grid)).query(points)[1]]
        along = self.frames(x)[0]
        x = x + ((points - self.at(x)) * along).sum(axis=1) * along[:, 0]
        return x, points - self.at(x)

    def cylindrical(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point's place along it, distance from it, and angle around it from the back."""
        x, offsets = self.locate(points)
        _, sideways, backward = ((offsets * way).sum(axis=1) for way in self.frames(x))
        return x, np.linalg.norm(offsets, axis=1), np.arctan2(sideways, backward)

    def with_terms(self, terms: Floats) -> "_Spine":
        return _Spine(self.middle, self.reach, terms)


def from_view(rays: Floats, front: Floats) -> Floats:
    """The outline's `rays` give the radius and the bend, and the `front` points the distance."""
    distance = float(np.median(front[:, 2]))
    outline = rays * distance / rays[:, 2:]
    spine = _Spine.straight(outline, outline[:, 1].mean(), distance)
    for _ in range(3):
        spine = _between(spine, outline)
        spine = _behind(spine, front, outline)
        for _ in range(3):
            outline = rays * spine.at(outline[:, 0])[:, 2:] / rays[:, 2:]
    x, radii, _ = spine.cylindrical(outline)
    ends = spine.at(np.array([x.min(), x.max()]))
    if abs(lean := np.arcsin(unit(ends[1] - ends[0])[2])) > _STEEPEST_LEAN:
        raise UnmeasurableError("end_on", "It leans more than 35° toward or away from the camera.")
    # A leaning ear's blunt end shows as an oval, which is no part of its length.
    # The share is a compromise between flat ends, which need more, and round ones.
    oval = 0.6 * np.sin(abs(lean)) ** 1.5
    trim = oval * _profile(x, radii, x.min() + np.ptp(x) * np.array([0.04, 0.96]))
    stations = _stations(x.min() + trim[0], x.max() - trim[1])
    return _rings(spine, stations, _profile(x, radii, stations)[:, None].repeat(_SECTORS, axis=1))


def from_scan(points: Floats) -> Floats:
    """`points` are centred, with x their longest direction. What they leave open is round."""
    spine = _Spine.straight(points, 0, 0)
    spine = spine.with_terms(chebfit(spine.places(points[:, 0]), points[:, 1:], 2))
    spine = _inside(spine, points, degree=3)
    # Only points all around can hold a spine that is supple enough to follow a crooked neck.
    whole = _arc(spine, points) > _ALL_AROUND
    spine = _inside(spine, points, *((8, 0.02) if whole else (3, _CAP)))
    x, radii, turns = spine.cylindrical(points)
    relief, trunk = radii - _smooth_profile(x, radii, x), _trunk(x)
    if np.quantile(np.abs(relief[trunk]), 0.85) > _WORST_MISFIT * np.median(radii):
        raise UnmeasurableError("poor_fit", "It is not one smooth ear. Cut away all else.")
    if _arc(spine, points) < _LEAST_ARC:
        raise UnmeasurableError("poor_fit", "It covers less than a third of the way around.")

    stations = _stations(*np.quantile(x, [0.001, 0.999]))
    lengthwise = _bell((stations[:, None] - x[trunk]) / (0.04 * np.ptp(x)))
    around = _bell(2 * np.sin((turns[trunk, None] - _TURNS) / 2) / 0.2)
    # The added weight draws the relief to nothing where there are no points.
    bumps = (lengthwise * (relief / np.maximum(radii - relief, 1e-6))[trunk]) @ around
    bumps /= lengthwise @ around + 1
    return _rings(spine, stations, _profile(x, radii, stations)[:, None] * (1 + bumps))


def _between(spine: _Spine, outline: Floats) -> _Spine:
    """Bends the spine sideways until both sides of the outline are equally far from it."""
    outline = outline[_trunk(spine.locate(outline)[0])]

    def bent(y: Floats) -> _Spine:
        return spine.with_terms(np.column_stack([y, spine.terms[:, 1]]))

    def imbalance(y: Floats) -> Floats:
        x, offsets = bent(y).locate(outline)
        across = (offsets * bent(y).frames(x)[1]).sum(axis=1)
        return across - np.sign(across) * _smooth_profile(x, np.abs(across), x)

    guess = chebfit(spine.places(outline[:, 0]), outline[:, 1], 2)
    return bent(_fit(imbalance, np.append(guess, 0), spine))


def _behind(spine: _Spine, front: Floats, outline: Floats) -> _Spine:
    """Sets the spine one radius behind the front. Depth is noisy, so it may bow but not wind."""
    x, offsets = spine.locate(front)
    _, sideways, backward = spine.frames(x)
    edge_x, edge_radii, _ = spine.cylindrical(outline)
    squares = _smooth_profile(edge_x, edge_radii, x) ** 2 - (offsets * sideways).sum(axis=1) ** 2
    middles = (front + backward * np.sqrt(np.maximum(squares, 0))[:, None])[_trunk(x)]
    places = spine.places(middles[:, 0])
    # Depth over only part of the length cannot show a bow.
    z = chebfit(places, middles[:, 2], 2 if np.ptp(places) > 1.2 else 1)
    z[2:] = np.clip(z[2:], -_DEEPEST_BOW * spine.reach, _DEEPEST_BOW * spine.reach)
    return spine.with_terms(np.column_stack([spine.terms[:, 0], np.pad(z, (0, 4 - len(z)))]))


def _inside(spine: _Spine, points: Floats, degree: int, cap: float = _CAP) -> _Spine:
    """Moves the spine until the points around each place are equally far from it."""
    points = points[_trunk(spine.locate(points)[0], cap)][:1500]

    def relief(terms: Floats) -> Floats:
        x, radii, _ = spine.with_terms(terms.reshape(-1, 2)).cylindrical(points)
        return radii - _smooth_profile(x, radii, x)

    guess = np.pad(spine.terms, [(0, degree + 1 - len(spine.terms)), (0, 0)])
    return spine.with_terms(_fit(relief, guess.ravel(), spine).reshape(-1, 2))


def _fit(misses: Callable[[Floats], Floats], guess: Floats, spine: _Spine) -> Floats:
    scale = 0.02 * spine.reach
    return least_squares(misses, guess, loss="soft_l1", f_scale=scale, ftol=1e-4, max_nfev=25).x


def _trunk(x: Floats, cap: float = _CAP) -> Mask:
    return np.abs(x - (x.min() + x.max()) / 2) < (0.5 - cap) * np.ptp(x)


def _stations(first: float, last: float) -> Floats:
    return first + _SHARES * (last - first)


def _profile(x: Floats, radii: Floats, at: Floats) -> Floats:
    """The mean radius near each place, over a shorter run near the ends, where it falls fast."""
    to_end = np.minimum(at - x.min(), x.max() - at)
    run = np.clip(0.3 * to_end, 0.003 * np.ptp(x), 0.02 * np.ptp(x))
    gaps = ((at[:, None] - x) / run[:, None]) ** 2
    weights = np.exp((gaps.min(axis=1, keepdims=True) - gaps) / 2)
    return weights @ radii / weights.sum(axis=1)


def _smooth_profile(x: Floats, radii: Floats, at: Floats) -> Floats:
    places = np.linspace(x.min(), x.max(), 30)
    return np.interp(at, places, _profile(x, radii, places))


def _bell(gaps: Floats) -> Floats:
    return np.exp(-(gaps**2) / 2)


def _arc(spine: _Spine, points: Floats) -> float:
    """How far around the spine the points reach."""
    x, _, turns = spine.cylindrical(points)
    pointers = np.exp(1j * turns[_trunk(x)])
    return float(np.ptp(np.quantile(np.angle(pointers / pointers.mean()), [0.01, 0.99])))


def _rings(spine: _Spine, stations: Floats, radii: Floats) -> Floats:
    """Closed at both ends, with the thicker half first: that is the base."""
    _, sideways, backward = spine.frames(stations)
    spokes = (
        sideways[:, None] * np.sin(_TURNS)[:, None] + backward[:, None] * np.cos(_TURNS)[:, None]
    )
    radii[[0, -1]] = 0
    rings = spine.at(stations)[:, None] + radii[..., None] * spokes
    bulk = radii.mean(axis=1) * np.gradient(stations)
    return rings if bulk @ (_SHARES - 0.5) < 0 else rings[::-1, ::-1]
