"""A stand-in for field data: a trial that is unlike what the models have learned from.

Its leaves are rolled and twisted as in a drought, its stems and weeds are past the range of
training, its scanner's beam is half again as wide as any there, and its readings are noisy.
"""

import datetime
from dataclasses import replace

import numpy as np

from cropviewer.core.arrays import Arrays
from cropviewer.core.readings import Sample
from cropviewer.lai.exams import observe_scan
from cropviewer.lai.tiles import per_plot, stacked
from cropviewer.simulate.lidar.scanners import Airborne, Beam
from cropviewer.simulate.maize.canopy import grow_trial
from cropviewer.simulate.maize.design import Maize

_PLOTS, _COLUMNS, _PLOT_M, _ALLEY_M = 32, 8, (3.0, 4.0), 1.0
_DATES = {"V7": datetime.date(2026, 6, 15), "V13": datetime.date(2026, 7, 9)}
_SCANNER = Airborne(Beam(1.5e-3, 3, 0.1, 0.004, 0.01), 50, 500, (-12, 20), line_stretch=3)
_READING_ERROR = 0.05


def other_field(seed: int) -> Arrays:
    """The tiles of each plot on each date in turn, with that `sample`'s reading as `lai`."""
    rng = np.random.default_rng([seed, 64])
    densities, sizes, angles = rng.uniform((4.5, 0.8, 20), (11, 1.15, 50), (_PLOTS, 3)).T
    plots, readings = [], []
    for stage in _DATES:
        usual = Maize.typical(
            stage, row_m=0.75, leaf_fold_deg=60, leaf_twist_deg=140, weed_lai=0.6, relief_m=0.05
        )
        stands = [
            replace(
                usual, plants_per_m2=density, leaf_angle_deg=angle, stem_m=1.8 * usual.stem_m,
                leaf_length_m=size * usual.leaf_length_m, leaf_width_m=size * usual.leaf_width_m,
                height_m=size * usual.height_m,
            )
            for density, size, angle in zip(densities, sizes, angles, strict=True)
        ]  # fmt: skip
        canopy, laid_out = grow_trial(stands, _COLUMNS, _PLOT_M, _ALLEY_M, rng)
        plots += [seen.tiles for seen in observe_scan(canopy, laid_out, _SCANNER, rng)]
        readings += [canopy.lai(plot) * rng.normal(1, _READING_ERROR) for plot in laid_out]
    measured = np.flatnonzero([len(tiles) for tiles in plots])
    tiles = stacked([plots[number] for number in measured])
    sample = measured[tiles["plot"].astype(int)]
    return tiles | {"lai": np.array(readings, np.float32)[sample], "sample": sample.astype(float)}


def samples_of(field: Arrays) -> list[Sample]:
    dates, readings = list(_DATES.values()), per_plot(field, field["lai"]).tolist()
    numbers = np.unique(field["sample"]).astype(int).tolist()
    return [
        Sample(str(number % _PLOTS), "", dates[number // _PLOTS], value)
        for number, value in zip(numbers, readings, strict=True)
    ]
