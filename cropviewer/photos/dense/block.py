"""The photos that are to be matched, and what the tie points tell of each."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay, KDTree

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Flight, Shot
from cropviewer.formats.photos import fitted_size

PIXELS_PER_CELL = 2  # along its side
_MOST_TILT_DEG = 60
_MOST_TIES = 100_000
_NEAR_TIES = 3000
_LEAST_TIES = 5
_NEARBY = 48


@dataclass(frozen=True)
class View:
    shot: Shot  # with the lens of the reduced photo
    drop_m: float  # from the camera down to most of what it sees
    ties: Floats  # (n, 3): those that it sees

    @property
    def pixel_m(self) -> float:
        """On the ground, in the middle of the photo."""
        return self.drop_m / -self.shot.rotation[2][2] / self.shot.lens.fx


class Block:
    def __init__(self, flight: Flight, ties: Floats, longest_px: int) -> None:
        downward = [shot for shot in flight.shots if _looks_down(shot)]
        if len(downward) < min(2, len(flight.shots)):
            raise InputError(
                f"The photos look over {_MOST_TILT_DEG} degrees away from straight down, so they "
                "give no surface model. Fly with the camera pointing down."
            )
        tree = KDTree((ties := ties[:: len(ties) // _MOST_TIES + 1])[:, :2])
        found = (_view(shot, ties, tree, longest_px) for shot in downward if len(ties))
        self.views = [view for view in found if view]
        if len(self.views) < 2:
            raise InputError(
                "Under two photos show tie points, so no heights can be found. "
                "Fly with at least 70% overlap."
            )
        self.notes = (
            *_left_out(
                len(flight.shots) - len(downward),
                f"tilted over {_MOST_TILT_DEG} degrees from straight down",
            ),
            *_left_out(len(downward) - len(self.views), "far from any tie point"),
        )
        pixel_m = np.median([view.pixel_m for view in self.views])
        self.cell_m = float(f"{PIXELS_PER_CELL * pixel_m:.2g}")
        self.datum_m = float(np.median(ties[:, 2]))  # taken off heights before any float32
        self._origin = ties[0, :2]
        mesh = Delaunay(ties[:, :2] - self._origin, qhull_options="QJ")
        self._rough = LinearNDInterpolator(mesh, ties[:, 2])
        self._aims = KDTree([_aim(view.shot, view.drop_m) for view in self.views])

    def rough_heights(self, places: Floats) -> Floats:
        """At places (..., 2) among the tie points. Beyond them it is NaN."""
        return self._rough(places - self._origin)

    def around(self, place: Floats) -> list[View]:
        """The views that may show that x and y, the likeliest first."""
        _, nearest = self._aims.query(place, min(_NEARBY, len(self.views)))
        return [self.views[number] for number in nearest]

    def nearby(self, view: View) -> list[View]:
        """The others that may overlap it."""
        return [other for other in self.around(_aim(view.shot, view.drop_m)) if other is not view]


def _looks_down(shot: Shot) -> bool:
    return -shot.rotation[2][2] >= math.cos(math.radians(_MOST_TILT_DEG))


def _aim(shot: Shot, drop_m: float) -> Floats:
    """The x and y of the middle of the photo."""
    ahead = np.array(shot.rotation[2])
    return (np.array(shot.center) + ahead * drop_m / -ahead[2])[:2]


def _view(shot: Shot, ties: Floats, tree: KDTree, longest_px: int) -> View | None:
    whole = shot.lens.width, shot.lens.height
    shot = replace(shot, lens=shot.lens.resized(*fitted_size(whole, longest_px)))
    under = ties[tree.query(shot.center[:2], min(100, len(ties)))[1], 2]
    drop_m = shot.center[2] - np.median(under)
    near = ties[tree.query_ball_point(_aim(shot, drop_m), 2 * abs(drop_m), return_sorted=True)]
    seen = near[shot.lens.shows(shot.pixels(near)) & (near[:, 2] < shot.center[2])]
    if len(seen) < _LEAST_TIES:  # as over a closed canopy: those around it must do
        seen = near[near[:, 2] < shot.center[2]]
    if len(seen) < _LEAST_TIES:
        return None
    drop_m = float(shot.center[2] - np.median(seen[:, 2]))
    return View(shot, drop_m, seen[:: len(seen) // _NEAR_TIES + 1])


def _left_out(count: int, why: str) -> tuple[str, ...]:
    photos = "1 photo is" if count == 1 else f"{count} photos are"
    return (f"{photos} left out of the cloud and the orthophoto: {why}.",) if count else ()
