"""What every compared method answers, and how wrong that is."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats
from cropviewer.simulate.captures.bodies import Body


@dataclass(frozen=True)
class Estimate:
    """One ear, in the camera's frame."""

    length_m: float
    width_m: float
    center: Floats
    axis: Floats  # either way along the ear
    fine: Floats  # (n, 3), its surface
    coarse: Floats | None = None  # a network's seeds


def errors_of(estimate: Estimate, true: Body) -> dict[str, float]:
    """The Chamfer figures are the paper's: mean squared distances, each taken one way."""
    errors = {
        "length_pct": 100 * abs(estimate.length_m / true.length_m - 1),
        "width_pct": 100 * abs(estimate.width_m / true.width_m - 1),
        "center_mm": 1000 * float(np.linalg.norm(estimate.center - true.center)),
        "axis_deg": float(np.degrees(np.arccos(np.abs(estimate.axis @ true.axis).clip(0, 1)))),
    }
    surface = true.rings.reshape(-1, 3)
    for stage, points in ("", estimate.fine), ("_coarse", estimate.coarse):
        if points is not None:
            errors[f"cd_p{stage}_mm2"] = _mean_square_mm2(points, surface)
            errors[f"cd_t{stage}_mm2"] = _mean_square_mm2(surface, points)
    return errors


def _mean_square_mm2(points: Floats, to: Floats) -> float:
    return float(np.mean((1000 * KDTree(to).query(points)[0]) ** 2))
