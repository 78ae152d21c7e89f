"""The paper's dryland trial: pairs of rows between skip rows, flown and cut on nine dates."""

import datetime
from dataclasses import replace

import numpy as np

from cropviewer.core.meshes import Mesh
from cropviewer.simulate.cotton.design import Bush, Sowing
from cropviewer.simulate.cotton.plants import grow_bushes
from cropviewer.simulate.cut_trials import CUT_M2, ROWS, CutTrial, Stream, varied
from cropviewer.simulate.soil import centred

_VARIETIES = 6
_DAYS = (1, 25), (2, 3), (2, 8), (2, 16), (2, 23), (3, 8), (3, 15), (3, 22), (4, 3)
_AGES = 0.275, 1.0  # on the first date and the last
_SOWING = Sowing()
# Standard deviations of logarithms.
_EARLINESS, _VIGOUR = 0.025, 0.13
_AMONG_VARIETIES = {
    "height_m": 0.08,
    "reach_m": 0.1,
    "branch_deg": 0.07,
    "leaf_m": 0.05,
    "leaf_tilt_deg": 0.15,
    "boll_load": 0.1,
    "leaf_kg_m3": 0.03,
    "stem_kg_m3": 0.03,
    "boll_kg_m3": 0.03,
}
_AMONG_PLOTS = {"height_m": 0.03, "leaf_m": 0.015, "stem_m": 0.025, "boll_load": 0.06}


class CottonTrial(CutTrial):
    crs, origin = "EPSG:32755", (750_000.0, 6_655_000.0, 200.0)
    dates = tuple(datetime.date(2026, month, day) for month, day in _DAYS)
    usual_plots, usual_dates, usual_cuts = 24, len(_DAYS), None
    usual_length_m, usual_points_per_m2 = 13.0, 800.0
    most_plots, columns = 400, 8
    row_m, skipped_rows, ridge_m = 1.0, 1, 0.12

    def _count_varieties(self, plots: int) -> int:
        return _VARIETIES

    def _grow(self, number: int, date: datetime.date) -> tuple[Mesh, float, float]:
        bred = self.rng(Stream.VARIETY, self.varieties[number])
        rng, cutting = self.rng(Stream.PLOT, number), self.rng(Stream.CUT, number, date.toordinal())
        variety = Bush(**varied(Bush(), _AMONG_VARIETIES, bred))
        bush = replace(variety, **varied(variety, _AMONG_PLOTS, rng))
        season = (date - self.dates[0]) / (self.dates[-1] - self.dates[0])
        age = float(np.interp(season, (0, 1), _AGES)) * bred.lognormal(0, _EARLINESS)
        vigour, rows_m = rng.lognormal(0, _VIGOUR), centred(ROWS * self.row_m, self.row_m)
        places, own = _SOWING.sow(rows_m, self.length_m, rng)
        feet = self.soil.under(places + self.plots[number].middle)
        standing = grow_bushes(bush, age, feet, vigour * own, rng)

        # The cut is from the plot's other pair of rows, which is never scanned.
        places, own = _SOWING.sow(rows_m[:1], self.length_m, cutting)
        cut_m = CUT_M2 / self.row_m
        middle_m = cutting.uniform(-0.5, 0.5) * (self.length_m - cut_m)
        taken = np.abs(places[:, 1] - middle_m) < cut_m / 2
        cut = grow_bushes(bush, age, self.soil.under(places[taken]), vigour * own[taken], cutting)
        return standing.mesh(), standing.masses().total_g, cut.masses().total_g
