import datetime
from dataclasses import replace

import laspy
import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from cropviewer.core.clouds import Cloud, CloudFiles
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import silent
from cropviewer.formats.clouds import write_cloud
from cropviewer.plots.ground import SoilAround
from cropviewer.plots.maps import draw_map
from cropviewer.plots.sorting import sort_points
from cropviewer.plots.stand import lodged_share
from cropviewer.plots.survey import prepare_survey
from cropviewer.plots.traits import Land, measure_plot
from cropviewer.simulate.trial import CRS
from cropviewer.workflows.survey_list import date_in_name
from tests.shapes import BLOCK_PLOT, EAST, NORTH, USUAL, block, rows


def test_traits_of_a_block_with_known_answers(survey_of):
    survey = survey_of(block())
    traits = measure_plot(survey, SoilAround(survey), BLOCK_PLOT, USUAL)
    assert (traits.points, traits.flags) == (8 * 1600, ())
    assert (traits.height_m, traits.height_mean_m, traits.height_top_m) == pytest.approx(
        [0.8] * 3, abs=0.003
    )
    assert (traits.cover, traits.volume_m3) == pytest.approx((0.5, 3.2), rel=0.01)
    assert traits.index_3dvi == pytest.approx(0.5, abs=0.02)


def test_3dpi_of_an_even_canopy_matches_its_closed_form(survey_of):
    flat, tall = block(0), block(1)
    crop = tall.z > flat.z + 0.5
    z = flat.z + crop * np.random.default_rng(0).uniform(0.1, 1, len(crop))
    survey = survey_of(replace(flat, z=z))
    traits = measure_plot(survey, SoilAround(survey), BLOCK_PLOT, USUAL)
    assert traits.index_3dpi == pytest.approx(np.exp(0.5) - 1, rel=0.01)


def test_points_match_an_independent_polygon_test(survey_of, trial, tmp_path):
    survey = survey_of(trial.cloud)
    stored = laspy.read(tmp_path / "crop.laz").xyz[:, :2]
    for plot in trial.plots:
        inside = Polygon(plot.corners() - plot.start).contains_points(stored - plot.start)
        assert measure_plot(survey, SoilAround(survey), plot, USUAL).points == inside.sum()


def test_empty_and_uncovered_plots_have_no_made_up_values(survey_of):
    survey = survey_of(block())

    def moved(north_m):
        plot = replace(
            BLOCK_PLOT, start=(EAST + 3, NORTH + north_m), end=(EAST + 7, NORTH + north_m)
        )
        return measure_plot(survey, SoilAround(survey), plot, USUAL)

    bare, half_off, off = moved(2), moved(10), moved(50)
    assert (bare.height_m, bare.cover, bare.flags) == (None, 0, ("no_canopy",))
    assert half_off.volume_m3 is None
    assert "partly_off_cloud" in half_off.flags
    assert (off.points, off.cover, off.flags) == (0, None, ("off_cloud",))


def test_the_map_is_north_up(survey_of):
    survey = survey_of(block())
    tile = draw_map(survey, Bounds(EAST + 2, NORTH + 3, EAST + 10, NORTH + 11), 80)
    row, column = np.argwhere(tile.heights_m > 0.4).mean(axis=0) + 0.5
    assert (tile.bounds.west + column / 10, tile.bounds.north - row / 10) == pytest.approx(
        (EAST + 4, NORTH + 5), abs=0.06
    )
    assert np.isnan(tile.heights_m[0]).all()


@pytest.mark.parametrize("suffix", [".laz", ".las"])
@pytest.mark.parametrize("kept", [0.0001, 0.5, 0.99])
def test_a_cut_off_cloud_is_refused_and_leaves_no_cache(tmp_path, suffix, kept):
    path = tmp_path / f"crop{suffix}"
    write_cloud(path, block(), CRS)
    path.write_bytes(path.read_bytes()[: max(int(path.stat().st_size * kept), 100)])
    with pytest.raises(InputError, match="cut off"):
        prepare_survey(CloudFiles((path,)), tmp_path / "cache" / "crop", silent)
    assert not list((tmp_path / "cache").glob("*/"))


def test_only_one_iso_date_in_a_name_counts():
    assert (
        date_in_name("north_2026-07-14") == date_in_name("20260714b") == datetime.date(2026, 7, 14)
    )
    for name in ("14-07-2026", "2026-13-01", "2026-07-14_to_2026-07-15", "tile120260714"):
        assert date_in_name(name) is None


def measured(survey_of, cloud, excluded=()):
    survey = survey_of(cloud)
    return measure_plot(survey, SoilAround(survey), BLOCK_PLOT, USUAL, excluded)


@pytest.mark.parametrize(
    ("cloud", "share"),
    [
        (rows(), 0),
        (rows(top=lambda x, row: 0.8 * ((abs(x - 5) > 0.5) | (row > 5))), 1 / 8),
        (rows(top=lambda x, row: 0.8 * (x % 0.5 > 0.2)), 0),  # the spaces between plants
        (rows(top=lambda x, row: 0.8 * (x > 3.6)), 0.15),
        (rows(places=[4.5]), 0.5),  # the plot's other row never came up
        (rows(places=[5.1]), 0),
        (rows(places=[4.25, 5.25, 5.75]), 0.25),
        (block(), 0.5),
        (block(0), 1),
    ],
)
def test_gaps(survey_of, cloud, share):
    assert measured(survey_of, cloud).gap_share == pytest.approx(share, abs=0.01)


def test_lodging(survey_of):
    traits = measured(survey_of, rows(top=lambda x, row: np.where((x > 4) & (x < 5.2), 0.2, 0.8)))
    assert lodged_share(traits.row_tops, traits.height_top_m) == pytest.approx(0.3, abs=0.01)
    assert traits.gap_share == 0
    assert lodged_share(traits.row_tops, standing_m=1.7) == pytest.approx(1)
    assert lodged_share(((0.06, 0.5), (0.25, 0.5)), standing_m=0.25) == 0  # too small to fall


def test_an_excluded_hole_changes_no_trait(survey_of):
    hole = Plot("", (EAST + 3, NORTH + 5), (EAST + 4, NORTH + 5), 3)
    cut = measured(survey_of, rows(top=lambda x, row: 0.8 * (x > 4)), [hole])
    assert (cut.flags, cut.points, cut.gap_share) == (("part_excluded",), 8 * 1600, 0)
    assert (cut.excluded_m2, cut.cover, cut.volume_m3) == pytest.approx((2, 0.4, 2.56), rel=0.01)


@pytest.mark.parametrize("first_m", [1.07, 1.23, 1.41])
def test_a_narrow_hole_is_excluded_where_it_is_in_map_coordinates(first_m):
    plot = Plot("a", (500_000, 6_655_000), (500_000, 6_655_004), 2)
    hole = Plot("b", (500_000, 6_655_000 + first_m), (500_000, 6_655_000.5 + first_m), 2)
    along = np.arange(0.005, 4, 0.01, dtype=np.float32)
    lost = along[~Land(plot, [hole]).keeps(along, 0 * along)]
    assert (lost.min(), lost.max()) == pytest.approx((first_m, first_m + 0.5), abs=0.01)


def test_a_wholly_excluded_plot_has_no_traits(survey_of):
    traits = measured(survey_of, rows(), [BLOCK_PLOT])
    assert (traits.flags, traits.height_m, traits.cover) == (("excluded",), None, None)


def test_dense_strays_do_not_become_tops(survey_of):
    rng, cloud = np.random.default_rng(0), block()
    x, y, z = (np.repeat(values, 8) for values in (cloud.x, cloud.y, cloud.z))
    z += (rng.random(len(z)) < 0.01) * rng.choice([-1, 1], len(z)) * rng.uniform(1.5, 15, len(z))
    traits = measured(survey_of, Cloud(x, y, z))
    assert (traits.height_top_m, traits.volume_m3) == pytest.approx((0.8, 3.2), rel=0.02)


def test_the_share_of_soil_points_does_not_move_the_height(survey_of):
    even = block()
    soil = even.z < 100 + 0.05 * (even.y - NORTH) + 0.1
    soil &= BLOCK_PLOT.covers(np.column_stack([even.x, even.y]), margin_m=0.5)
    traits = measured(survey_of, even.only(np.repeat(np.arange(len(soil)), np.where(soil, 30, 1))))
    assert traits.height_m == pytest.approx(0.8, abs=0.003)


def test_a_tiny_plot_far_from_the_origin_takes_exactly_its_points(survey_of):
    survey = survey_of(block())
    tiny = Plot("1", (EAST + 4, NORTH + 5), (EAST + 4.1, NORTH + 5), 0.05)
    assert measure_plot(survey, SoilAround(survey), tiny, USUAL).points == 8


def test_chunks_in_any_order_and_either_side_of_zero_come_back_whole(tmp_path):
    rng = np.random.default_rng(0)
    x, y, z = rng.uniform(-9, 9, (3, 200_000))
    chunks = [
        Cloud(*parts) for parts in zip(*(np.array_split(v, 7) for v in (x, y, z)), strict=True)
    ]
    found = sort_points(chunks, len(x), "a", tmp_path / "points.bin", silent)
    [points] = found.store.within(found.bounds)
    assert np.sort(points.x + points.y * 3) == pytest.approx(np.sort(x + y * 3), abs=1e-8)
    [thinned] = found.store.within(found.bounds, most_per_m2=20)
    counts = np.histogram2d(thinned.x, thinned.y, [np.arange(-8, 9, 4)] * 2)[0]
    assert counts == pytest.approx(np.full((4, 4), 20 * 16), rel=0.15)
