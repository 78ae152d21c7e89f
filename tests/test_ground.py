from dataclasses import replace

import laspy
import numpy as np
import pytest
import shapely

from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.layouts import write_layout
from cropviewer.plots.bare_soil import BareSoil, soil_of
from cropviewer.plots.ground import SoilAround
from cropviewer.plots.scene import plot_scene
from cropviewer.plots.traits import measure_plot
from cropviewer.simulate.trial import TrialDesign
from tests.blocks import Blocks
from tests.conftest import read_csv, simulate_trial
from tests.shapes import BLOCK_PLOT, EAST, USUAL, block, rows


def bare_soil(survey, bare):
    return BareSoil.beneath(survey, soil_of(bare), Shift())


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


def test_400_closed_plots_with_no_bare_soil(cli, tmp_path):
    cloud, plots, heights_m = Blocks().make(seed=11)
    write_cloud(tmp_path / "trial.laz", cloud, "EPSG:32631")
    write_layout(tmp_path / "layout.csv", plots)
    options = "--plots", tmp_path / "layout.csv", "--out", tmp_path / "out.csv"
    assert cli("plots", "measure", tmp_path / "trial.laz", *options) == (0, "")
    found = read_csv(tmp_path / "out.csv")
    errors = np.array([float(row["height_m"]) for row in found]) - heights_m
    assert np.sqrt(np.mean(errors**2)) < 0.02
    x, y, _ = laspy.read(tmp_path / "trial.laz").xyz.T
    order, inside = np.argsort(x), []
    x, y = x[order], y[order]
    for outline in (shapely.Polygon(plot.corners()) for plot in plots):
        near = slice(*np.searchsorted(x, outline.bounds[::2]))
        inside.append(shapely.contains_xy(outline, x[near], y[near]).sum())
    assert [int(row["points"]) for row in found] == inside


SMALL = Blocks(ranges=4, columns=10)


@pytest.mark.parametrize(
    "change",
    [
        {"slope": 0.25},
        {"wave_m": 25, "roll_m": 0.5, "through": 0},
        {"wave_m": 50, "roll_m": 2, "ranges": 8, "columns": 20},
        {"wave_m": 25, "length_m": 10, "per_m2": 600},  # only a few pulses show the swells
        {"ridge_m": 0.2, "through": 0},
        {"ridge_m": 0.3, "through": 0.1},
        {"filled": True},
        {"strays": 0.02},
        {"alley_m": 0.3},
        {"per_m2": 60},
        {"alley_m": 0, "through": 0.2, "ridge_m": 0.2, "per_m2": 600},
    ],
    ids=str,
)
def test_hard_ground(survey_of, change):
    cloud, plots, heights_m = replace(SMALL, **change).make(seed=12)
    survey = survey_of(cloud)
    traits = [measure_plot(survey, SoilAround(survey), plot, USUAL) for plot in plots]
    errors = np.array([t.height_m for t in traits]) - heights_m
    assert np.sqrt(np.mean(errors**2)) < 0.01
    assert np.abs(errors).max() < 0.04
    assert np.mean([bool(t.flags) for t in traits]) <= 0.05


@pytest.mark.parametrize("filled", [False, True])
def test_no_soil_in_sight_is_never_passed_off_as_ground(survey_of, filled):
    cloud, plots, heights_m = replace(SMALL, alley_m=0, through=0, filled=filled).make(seed=13)
    survey = survey_of(cloud)
    for plot, height_m in list(zip(plots, heights_m, strict=True))[10:30]:
        traits = measure_plot(survey, SoilAround(survey), plot, USUAL)
        assert "ground_guess" in traits.flags or abs(traits.height_m - height_m) < 0.03


@pytest.mark.parametrize("known", [Shift(0.3, 0), Shift()])
def test_a_tilted_and_displaced_bare_survey_is_brought_onto_the_soil(survey_of, known):
    trial = simulate_trial(TrialDesign(ranges=2, columns=6, ridge_m=0.2), np.random.default_rng(4))
    soil, survey = trial.bare_soil, survey_of(trial.cloud)
    askew = replace(soil, x=soil.x + 0.3, z=soil.z + 0.1 + 0.01 * (soil.y - soil.y.mean()))
    ground = BareSoil.beneath(survey, soil_of(survey_of(askew, "bare")), known)
    heights_m = [measure_plot(survey, ground, plot, USUAL).height_m for plot in trial.plots]
    assert heights_m == pytest.approx(list(trial.heights_m.values()), abs=0.015)


def test_a_survey_of_the_young_crop_is_not_taken_for_bare_soil(survey_of):
    survey = survey_of(rows())
    ground = bare_soil(survey, survey_of(rows(top=lambda x, row: 0.2), "early"))
    assert measure_plot(survey, ground, BLOCK_PLOT, USUAL).flags == ("ground_not_bare",)


def test_the_sections_show_the_ground_under_the_crop(survey_of):
    survey = survey_of(block())
    scene = plot_scene(survey, SoilAround(survey), BLOCK_PLOT, 0.05)
    right_m, level = scene.across.ground.T
    assert level == pytest.approx(100.25 - 0.05 * right_m, abs=0.004)
    along_m = scene.along.points[scene.along.canopy, 0]
    assert (along_m.min(), along_m.max()) == pytest.approx((0, 2), abs=0.05)
    assert scene.along.points[:, 0].min() < -1.9  # the alley shows too
