"""A plot's points as the window shows them: in 3D, and in two cross-sections."""

import numpy as np

from cropviewer.core.plots import Plot, PlotScene, Section
from cropviewer.plots.ground import Ground
from cropviewer.plots.strip import ALLEY_WITHIN_M, Patch, crop_strip
from cropviewer.plots.survey import Survey
from cropviewer.plots.traits import without_strays

_SHOWN_POINTS = 20_000
_SECTION_POINTS = 3000
_ALONG_SLICE_M, _ACROSS_SLICE_M = 0.2, 0.6


def plot_scene(survey: Survey, ground: Ground, plot: Plot, cut_m: float) -> PlotScene | None:
    strip = crop_strip(survey.store, plot)
    if not strip.inside:
        return None
    surface = ground.under(strip)[0]

    def shown(points: Patch, most: int) -> tuple[Patch, Patch]:
        """Some of the points, with z as their elevation and as their height above the ground."""
        points = points[np.random.default_rng(0).random(len(points)) * len(points) < most]
        raised = points.above(surface)
        usual = without_strays(np.sort(raised.z))
        kept = (raised.z >= usual.min(initial=0)) & (raised.z <= usual.max(initial=0))
        return points[kept], raised[kept]

    points, raised = shown(strip.inside, _SHOWN_POINTS)
    level = np.mean(points.z - raised.z)
    places = np.column_stack([points.along, points.across, points.z - level])

    # The section along the plot follows its fullest row, and runs on into the alleys.
    side, middle, sample = plot.width_m / 2, plot.length_m / 2, strip.sample
    fullness, lanes = np.histogram(raised.across, 15, (-side, side), weights=raised.z)
    row = float(lanes[fullness.argmax() :][:2].mean())
    near, high = shown(sample[np.abs(sample.across - row) < _ALONG_SLICE_M / 2], _SECTION_POINTS)
    line = np.linspace(-ALLEY_WITHIN_M, plot.length_m + ALLEY_WITHIN_M, 200)
    soil = np.column_stack([line, surface.at(line, np.full_like(line, row))])
    along = Section(np.column_stack([near.along, near.z]), high.z > cut_m, soil, (0, plot.length_m))

    near, high = shown(sample[np.abs(sample.along - middle) < _ACROSS_SLICE_M / 2], _SECTION_POINTS)
    line = np.linspace(-side, side, 100)
    soil = np.column_stack([-line, surface.at(np.full_like(line, middle), line)])
    across = Section(np.column_stack([-near.across, near.z]), high.z > cut_m, soil, (-side, side))
    return PlotScene(plot, places, raised.z, along, across)
