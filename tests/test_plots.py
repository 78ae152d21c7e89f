import datetime
from dataclasses import replace

import laspy
import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from cropviewer.core.clouds import Cloud, CloudFiles
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Bounds, Plot, TraitOptions
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.plots.bare_soil import BareSoil, soil_surface
from cropviewer.plots.ground import SoilAround
from cropviewer.plots.maps import draw_map
from cropviewer.plots.naming import next_plot_id
from cropviewer.plots.survey import prepare_survey
from cropviewer.plots.traits import measure_plot
from cropviewer.simulate.trial import CRS, TrialDesign, simulate_trial
from cropviewer.workflows.survey_list import date_in_name

EAST, NORTH = 500_000, 5_800_000
USUAL = TraitOptions()
BLOCK_PLOT = Plot("1", (EAST + 3, NORTH + 5), (EAST + 7, NORTH + 5), 2)


@pytest.fixture
def survey_of(tmp_path):
    def prepare(cloud, name="crop", crs=CRS):
        write_cloud(tmp_path / f"{name}.laz", cloud, crs)
        return prepare_survey(CloudFiles((tmp_path / f"{name}.laz",)), tmp_path / name, silent)

    return prepare


def bare_soil(survey, bare):
    return BareSoil.beneath(survey, soil_surface(bare), Shift())


def block(height_m=0.8):
    """A slope with a flat-topped crop over the western half of BLOCK_PLOT."""
    x, y = (values.ravel() + 0.0125 for values in np.mgrid[0:10:0.025, 0:10:0.025])
    crop = (x > 3) & (x < 5) & (abs(y - 5) < 1)
    return Cloud(x + EAST, y + NORTH, 100 + 0.05 * y + height_m * crop)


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


CLOSED = TrialDesign(ranges=2, columns=12, plant_radius_m=0.6, through_canopy=0, points_per_m2=400)


@pytest.mark.parametrize(
    "design",
    [
        TrialDesign(ranges=2, columns=4, ridge_m=0.2),
        replace(CLOSED, ridge_m=0, alley_m=0.7),
        replace(CLOSED, plot_length_m=13),
    ],
    ids=["ridges", "closed canopy", "long closed plots"],
)
def test_the_ground_does_not_eat_the_crop(survey_of, design):
    rng = np.random.default_rng(1)
    trial = simulate_trial(design, rng)
    strays = (rng.random(len(trial.cloud.z)) < 0.001) * rng.normal(0, 10, len(trial.cloud.z))
    survey = survey_of(replace(trial.cloud, z=trial.cloud.z + strays))
    bare = survey_of(replace(trial.bare_soil, z=trial.bare_soil.z + 0.07), "bare")
    for ground in (SoilAround(survey), bare_soil(survey, bare)):
        traits = [measure_plot(survey, ground, plot, USUAL) for plot in trial.plots]
        errors = np.subtract([t.height_m for t in traits], list(trial.heights_m.values()))
        assert np.sqrt(np.mean(errors**2)) < 0.02
        assert {t.flags for t in traits} == {()}


def test_a_plot_with_no_soil_near_its_ends_is_flagged(survey_of):
    trial = simulate_trial(replace(CLOSED, ranges=1, plot_length_m=13), np.random.default_rng(1))
    whole, survey = trial.plots[6], survey_of(trial.cloud)
    start, end = np.linspace(whole.start, whole.end, 6)[2:4].tolist()
    middle = replace(whole, start=tuple(start), end=tuple(end))
    assert "ground_guess" in measure_plot(survey, SoilAround(survey), middle, USUAL).flags


def test_a_rough_canopy_with_no_soil_anywhere_is_flagged(survey_of):
    flat = block(0)
    survey = survey_of(
        replace(flat, z=flat.z + np.random.default_rng(0).normal(0.8, 0.04, len(flat.z)))
    )
    assert "ground_guess" in measure_plot(survey, SoilAround(survey), BLOCK_PLOT, USUAL).flags


@pytest.mark.parametrize("top_m", [0.25, 0.6])
def test_leaves_that_pulses_pass_through_do_not_shift_the_bare_soil(survey_of, top_m):
    flat, rng = block(0), np.random.default_rng(0)
    leaves = (rng.random(len(flat.z)) < 0.7) & ((flat.x - EAST - 2.7) % 4.3 > 0.3)
    survey = survey_of(replace(flat, z=flat.z + leaves * rng.uniform(0.1, top_m, len(flat.z))))
    ground = bare_soil(survey, survey_of(flat, "bare"))
    expected = 0.1 + 0.95 * (top_m - 0.1)
    assert measure_plot(survey, ground, BLOCK_PLOT, USUAL).height_m == pytest.approx(
        expected, abs=0.01
    )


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


def test_a_bare_soil_survey_that_does_not_fit_is_refused_or_flagged(survey_of):
    survey, soil = survey_of(block()), block(0)
    with pytest.raises(InputError, match="does not overlap"):
        bare_soil(survey, survey_of(replace(soil, x=soil.x + 500), "away"))
    west = soil.x < EAST + 4
    for name, cloud, flag in (
        ("datum", replace(soil, z=soil.z - 31), "ground_shifted"),
        ("half", Cloud(soil.x[west], soil.y[west], soil.z[west]), "off_ground"),
    ):
        traits = measure_plot(survey, bare_soil(survey, survey_of(cloud, name)), BLOCK_PLOT, USUAL)
        assert traits.flags == (flag,)
        assert traits.height_m == pytest.approx(0.8, abs=0.01)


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


@pytest.mark.parametrize(
    ("previous", "expected"), [("", "1"), ("A-009", "A-010"), ("R2P9b", "R2P10b"), ("101", "103")]
)
def test_the_next_plot_id(previous, expected):
    assert next_plot_id(previous, {"102"}) == expected


def test_only_one_iso_date_in_a_name_counts():
    assert (
        date_in_name("north_2026-07-14") == date_in_name("20260714b") == datetime.date(2026, 7, 14)
    )
    for name in ("14-07-2026", "2026-13-01", "2026-07-14_to_2026-07-15", "tile120260714"):
        assert date_in_name(name) is None
