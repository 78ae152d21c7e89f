"""What a faultless survey of a photographed field would give."""

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import GROUND_CUT_M, Bounds, Plot
from cropviewer.simulate.photographs.camera import developed
from cropviewer.simulate.photographs.scenery import Scenery
from cropviewer.simulate.soil import Soil, centred

_STEP_M, _STEPS_IN_CELL = 0.01, 5
_CLOUD_STEP_M = 0.025
_ABOVE_M, _DOWN = 5.0, np.array([0, 0, -1.0])


def true_heights(scenery: Scenery, soil: Soil, plot: Plot) -> dict[str, float]:
    """The traits of all that is seen from straight above, over the soil as it truly lies."""
    x, y = _grid(Bounds.around(plot.corners()), _STEP_M)
    heights_m = scenery.scene.tops(x, y) - soil.level(x, y)
    cells = heights_m.reshape(-1, _STEPS_IN_CELL, x.shape[1] // _STEPS_IN_CELL, _STEPS_IN_CELL)
    return {
        "height_m": round(float(np.percentile(heights_m[heights_m > GROUND_CUT_M], 95)), 3),
        "height_top_m": round(float(np.percentile(cells.max(axis=(1, 3)), 95)), 3),
    }


def top_surface(scenery: Scenery, area: Bounds, origin: Floats) -> Cloud:
    x, y = _grid(area, _CLOUD_STEP_M)
    points, light = scenery.look(np.dstack([x, y, np.full_like(x, _ABOVE_M)]), _DOWN)
    east, north, up = (points.reshape(-1, 3) + origin).T
    return Cloud(east, north, up, 257 * developed(light).reshape(-1, 3).astype(np.uint16))


def _grid(area: Bounds, step_m: float) -> tuple[Floats, ...]:
    x = (area.west + area.east) / 2 + centred(area.width_m, step_m)
    return tuple(np.meshgrid(x, (area.south + area.north) / 2 + centred(area.height_m, step_m)))
