"""A breeder's trial: hundreds of two-row plots, side by side, of which a few are cut."""

import datetime
import math
from dataclasses import replace

import numpy as np

from cropviewer.core.meshes import Mesh
from cropviewer.simulate.cut_trials import CUT_M2, ROWS, CutTrial, Stream, varied
from cropviewer.simulate.draws import sometimes
from cropviewer.simulate.maize.canopy import grow_plot
from cropviewer.simulate.maize.design import Maize
from cropviewer.simulate.maize.season import Season
from cropviewer.simulate.maize.weighing import weigh

_STAGES = {d: s for s, d in Season(("V7", "V9", "V11", "V13", "V15", "R1")).dates.items()}
_REPLICATES = 3
_PLANTS_PER_M2 = 8.0
# Standard deviations of logarithms.
_VIGOUR, _TISSUE = 0.045, 0.03
_AMONG_VARIETIES = {
    "height_m": 0.07,
    "leaf_length_m": 0.05,
    "leaf_width_m": 0.06,
    "leaf_angle_deg": 0.2,
    "leaf_bend_deg": 0.15,
    "stem_m": 0.04,
}
_WITH_VIGOUR = "height_m", "leaf_length_m", "leaf_width_m", "stem_m"


class MaizeTrial(CutTrial):
    crs, origin = "EPSG:32615", (440_000.0, 4_650_000.0, 300.0)
    dates = tuple(_STAGES)
    usual_plots, usual_dates, usual_cuts = 600, 1, 60
    usual_length_m, usual_points_per_m2 = 3.0, 300.0
    most_plots, columns = 3000, 20
    row_m, skipped_rows, ridge_m = 0.75, 0, 0.0

    def _count_varieties(self, plots: int) -> int:
        return math.ceil(plots / _REPLICATES)

    def _grow(self, number: int, date: datetime.date) -> tuple[Mesh, float, float]:
        bred = self.rng(Stream.VARIETY, self.varieties[number])
        rng, cutting = self.rng(Stream.PLOT, number), self.rng(Stream.CUT, number, date.toordinal())
        typical = Maize.typical(_STAGES[date], row_m=self.row_m, plants_per_m2=_PLANTS_PER_M2)
        traits, vigour = varied(typical, _AMONG_VARIETIES, bred), rng.lognormal(0, _VIGOUR)
        traits |= {name: traits[name] * vigour for name in _WITH_VIGOUR}
        maize = replace(typical, missing=sometimes(rng, 0.4, 0.15), **traits)
        plot, plot_m = self.plots[number], (ROWS * self.row_m, self.length_m)
        places, parts = grow_plot(maize, plot.middle, plot_m, self.soil, rng)
        pieces = [masses.grams.reshape(len(places), -1) for masses in weigh(parts, maize.stage)]
        grams = np.hstack(pieces).sum(axis=1, dtype=float) * bred.lognormal(0, _TISSUE)

        # The cut is a stretch of both rows, taken after the flight.
        cut_m = CUT_M2 / plot.width_m
        middle_m = plot.middle[1] + cutting.uniform(-0.3, 0.3) * (self.length_m - cut_m)
        taken = np.abs(places[:, 1] - middle_m) < cut_m / 2
        return Mesh.joined([p.mesh for p in parts]), float(grams.sum()), float(grams[taken].sum())
