"""Find plots, and snap to rows, against layouts that are known because the fields were made so."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.plots.finding import find_plots, snap_to_rows
from cropviewer.plots.grid import Grid, Raster
from tests.fields import Field, draw, large_trial, nudged, off_line_m, potato_trial, share_found

SMALL = Field(ranges=3, columns=8, points_per_m2=300)
CLOSED = replace(SMALL, rows=1, row_m=1.5, canopy="flat")
FIELDS = {
    "single rows on ridges": replace(SMALL, rows=1, row_m=0.9, height_m=0.3, ridge_m=0.15),
    "two rows, touching": replace(SMALL, spread=0.65),
    "four rows, touching": replace(SMALL, rows=4, row_m=0.6, columns=5),
    "six rows, wider than long": replace(SMALL, rows=6, row_m=0.5, columns=5, length_m=2),
    "one height, with paths": replace(SMALL, rows=3, row_m=0.5, path_m=0.3, variation=0),
    "drilled rows": replace(SMALL, rows=7, row_m=0.18, path_m=0.35, variation=0.03),
    "wheel tracks": replace(SMALL, track_every=2),
    "single rows and wheel tracks": replace(SMALL, rows=1, track_every=4),
    "a guard row on each side": replace(SMALL, guard_rows=1),
    "only steps in height": CLOSED,
    "domed blocks": replace(CLOSED, canopy="domed", path_m=0.25, variation=0.02),
    "a single range": replace(SMALL, ranges=1, columns=12),
    "two blocks, out of step": replace(SMALL, columns=5, stagger_m=2),
    "a hedge at the side": replace(SMALL, hedge="side"),
    "a hedge at the end": replace(SMALL, hedge="end"),
    "slanting alleys": replace(SMALL, skew_deg=6),
    "wandering rows": replace(SMALL, ranges=5, drift_m=0.1),
    "failed plots and weeds": replace(SMALL, missing_plots=0.1, weeds=0.04),
    "tall, with narrow alleys": replace(SMALL, height_m=3, alley_m=0.4),
    "sparse points": replace(SMALL, points_per_m2=50),
}


def field(design):
    return draw(design, np.random.default_rng(1))


def raster(values):
    return Raster(Grid(500_000, 4_000_000, 0.05, values.shape), values)


@pytest.mark.parametrize("name", FIELDS)
def test_every_plot_is_found_with_its_size_and_direction(name):
    heights, truth = field(FIELDS[name])
    found = find_plots(heights)
    assert len(found) == len(truth)
    assert share_found(truth, found) == 1
    for plot in found:
        along, across = np.diff(truth[0].to_local(np.array([plot.start, plot.end])), axis=0)[0]
        assert abs(along) == pytest.approx(truth[0].length_m, abs=0.3)
        assert abs(across) < 0.12
        assert plot.width_m == pytest.approx(truth[0].width_m, abs=0.25)


@pytest.mark.parametrize("turn_deg", [0, 45, 90, 134.5, 179])
def test_plots_point_one_way_and_are_numbered_range_by_range(turn_deg):
    heights, truth = field(replace(SMALL, turn_deg=turn_deg))
    found = find_plots(heights)
    assert share_found(truth, found) == 1
    assert [plot.id for plot in found] == [str(number) for number in range(1, 25)]
    starts = found[0].to_local(np.array([plot.start for plot in found]))
    ends = found[0].to_local(np.array([plot.end for plot in found]))
    assert (ends[:, 0] > starts[:, 0]).all()
    places = np.round(abs(starts) / (5, 1.5)).tolist()
    assert places == [[row, column] for row in range(3) for column in range(8)]


@pytest.mark.parametrize("option", [{"count": 24}, {"rows_per_plot": 2}])
def test_the_user_settles_rows_that_nothing_else_groups(option):
    heights, truth = field(replace(SMALL, variation=0))
    assert len(find_plots(heights)) == 48
    found = find_plots(heights, **option)
    assert (len(found), share_found(truth, found)) == (24, 1)


def test_a_count_drops_guards_and_makes_nothing_up():
    heights, truth = field(replace(SMALL, rows=1, guard_rows=2))
    assert len(find_plots(heights, count=100)) == 36
    found = find_plots(heights, count=24)
    assert (len(found), share_found(truth, found)) == (24, 1)


def test_a_count_that_includes_failed_plots_does_not_split_the_others():
    heights, truth = field(replace(SMALL, ranges=2, columns=5))
    found = find_plots(heights, count=12)
    assert (len(found), share_found(truth, found)) == (10, 1)


@pytest.mark.parametrize(("ranges", "alley_m"), [(3, 1.5), (6, 0.5)])
def test_short_guard_ranges_do_not_hide_shallow_alleys(ranges, alley_m):
    low = replace(SMALL, rows=1, row_m=0.9, height_m=0.15, ridge_m=0.25, guard_range_m=2)
    heights, truth = field(replace(low, ranges=ranges, alley_m=alley_m))
    # Ridges stop at the headlands, so an alley is not the lowest ground.
    x, y = heights.grid.centers()
    along = truth[0].to_local(np.stack([x, y], axis=-1))[..., 0]
    heights.values[(along < -4.5) | (along > ranges * (4 + alley_m) + 3)] *= 0
    found = find_plots(heights, count=len(truth))
    assert (len(found), share_found(truth, found)) == (len(truth), 1)


@pytest.mark.parametrize("option", [{"count": 0}, {"rows_per_plot": -1}, {"rows_per_plot": 40}])
def test_impossible_numbers_are_refused(option):
    with pytest.raises(InputError, match="number of"):
        find_plots(field(SMALL)[0], **option)


def _land_without_plots():
    noise = np.random.default_rng(2).normal(size=(500, 400))
    ridges = 0.2 * np.sin(np.arange(400) * np.pi / 15) ** 2
    return {
        "no points": noise * np.nan,
        "a speck": noise[:3, :3],
        "bare soil": 0.02 * noise,
        "bare ridges": ridges + 0.01 * noise,
        "scrub": (4 * gaussian_filter(noise, 6)).clip(0),
        "noise": abs(noise),
        "a solid field": 0.8 + 0.05 * noise,
        "a solid field in bare soil": np.pad(0.8 + 0.05 * noise, 60),
        "a row crop": np.pad(np.tile(5 * ridges + 0.05 * noise, (2, 1)), 60),
    }


@pytest.mark.parametrize("name", _land_without_plots())
def test_land_without_plots_is_refused(name):
    with pytest.raises(InputError, match="No plots were found"):
        find_plots(raster(_land_without_plots()[name]))


def test_400_touching_plots_are_found_in_a_cloud(tmp_path):
    heights, truth = large_trial(np.random.default_rng(5), tmp_path, points_per_m2=150)
    found = find_plots(heights)
    assert len(found) == 400
    assert share_found(truth, found) >= 0.95


@pytest.mark.parametrize("turn_deg", [0, 37])
def test_the_potato_trial_is_found(real_data, tmp_path, turn_deg):
    heights, truth = potato_trial(real_data, turn_deg, tmp_path)
    found = find_plots(heights)
    assert len(found) <= 200
    assert share_found(truth, found) >= 0.9
    counted = find_plots(heights, count=126)
    assert len(counted) == 126
    assert share_found(truth, counted) >= 0.9


def test_the_potato_field_has_no_plots_before_the_crop_is_up(real_data, tmp_path):
    heights, _ = potato_trial(real_data, 0, tmp_path, flight="bare_soil")
    with pytest.raises(InputError, match="No plots were found"):
        find_plots(heights)


@pytest.mark.parametrize(
    "name", ["single rows on ridges", "wheel tracks", "four rows, touching", "domed blocks"]
)
def test_a_plot_that_is_off_its_rows_snaps_back(name):
    heights, truth = field(FIELDS[name])
    snapped = snap_to_rows(heights, [nudged(plot, 0.27, 0.07) for plot in truth])
    for plot, true in zip(snapped, truth, strict=True):
        assert off_line_m(true, plot) < 0.08
        assert (plot.id, plot.width_m) == (true.id, true.width_m)
        assert plot.length_m == pytest.approx(true.length_m)


def test_a_plot_snaps_to_the_nearer_row():
    heights, truth = field(FIELDS["single rows on ridges"])
    [snapped] = snap_to_rows(heights, [nudged(truth[3], 0.7, 0.7)])
    assert off_line_m(truth[4], snapped) < 0.08


@pytest.mark.parametrize("name", ["no points", "bare soil", "noise", "a solid field"])
def test_a_plot_stays_put_where_no_row_shows(name):
    plots = [
        Plot(str(east), (500_000.0 + east, 4_000_010.0), (500_000.0 + east, 4_000_014.0), 1.5)
        for east in range(-10, 20, 2)
    ]
    assert snap_to_rows(raster(_land_without_plots()[name]), plots) == plots
