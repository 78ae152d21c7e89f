"""A trial of cotton to photograph. Its plots differ in height by decimetres."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from cropviewer.core.meshes import Mesh
from cropviewer.core.plots import Bounds, Plot
from cropviewer.simulate.cotton.design import Bush, Sowing
from cropviewer.simulate.cotton.plants import grow_bushes
from cropviewer.simulate.soil import Soil, centred, swells

PITCH_M = 3.0, 5.0  # from plot to plot, east and north
_ROW_M, _ROWS, _LENGTH_M = 1.0, 2, 3.0
_RELIEF_M, _RIDGE_M = 0.05, 0.12
_HEIGHTS_M = 0.45, 1.3  # of the main stem, in the shortest plot and the tallest
_AGE = 0.8  # in seasons: in full leaf


@dataclass(frozen=True)
class Field:
    """Its south-west plot starts at 0, 0, and its rows run north."""

    plots: list[Plot]
    soil: Soil

    @classmethod
    def of(cls, count: int, rng: Generator) -> "Field":
        """About as wide as it is long."""
        ranges = max(round(math.sqrt(count * PITCH_M[0] / PITCH_M[1])), 1)
        plots = [_plot(*divmod(number, math.ceil(count / ranges))) for number in range(count)]
        return cls(plots, Soil(swells(_RELIEF_M, rng), _RIDGE_M, _ROW_M, _ROW_M / 2))

    @property
    def area(self) -> Bounds:
        return Bounds.around(np.vstack([plot.corners() for plot in self.plots]))

    def mesh(self, land: Bounds, rng: Generator) -> Mesh:
        """The plants, and the soil of all that land."""
        heights_m = rng.permutation(np.linspace(*_HEIGHTS_M, len(self.plots))).tolist()
        crops = [self._grow(*each, rng) for each in zip(self.plots, heights_m, strict=True)]
        return Mesh.joined([self.soil.mesh(land, rng), *crops])

    def _grow(self, plot: Plot, height_m: float, rng: Generator) -> Mesh:
        places, vigour = Sowing().sow(centred(plot.width_m, _ROW_M), plot.length_m, rng)
        feet = self.soil.under(places + plot.middle)
        return grow_bushes(replace(Bush(), height_m=height_m), _AGE, feet, vigour, rng).mesh()


def _plot(north: int, east: int) -> Plot:
    x, y = east * PITCH_M[0] + _ROWS * _ROW_M / 2, north * PITCH_M[1]
    return Plot(f"{north + 1}{east + 1:02}", (x, y), (x, y + _LENGTH_M), _ROWS * _ROW_M)
