from dataclasses import replace

import numpy as np
import pytest

from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.plots.alignment import align_season, best_anchor, find_shift
from cropviewer.plots.grid import Raster
from cropviewer.simulate.trial import CRS, ORIGIN, Flight, TrialDesign, simulate_season
from tests.seasons import EVENTS, SHAPES, Field, heights_of, survey, thinned_copy, worst_miss_m

SMALL = TrialDesign(ranges=2, columns=4, points_per_m2=400)


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def moved(heights, east_m, north_m):
    grid = heights.grid
    return Raster(
        replace(grid, west=grid.west + east_m, south=grid.south + north_m), heights.values
    )


def test_shifts_chain_and_undo_each_other():
    quarter_turn = Shift(1, 0, 90, pivot=(10, 10))
    point = np.array([[12.0, 10.0]])
    assert quarter_turn.of_points(point) == pytest.approx(np.array([[11, 12]]))
    assert quarter_turn.then(Shift(0, 3)).of_points(point) == pytest.approx(np.array([[11, 15]]))
    assert quarter_turn.then(quarter_turn.inverse()).of_points(point) == pytest.approx(point)


def test_simulated_crop_grows_and_lodges(rng):
    flights = [Flight(0.3), Flight(1), Flight(1, lodged=0.25)]
    young, grown, fallen = simulate_season(SMALL, flights, rng)
    assert all(young.heights_m[plot] < 0.5 * grown.heights_m[plot] for plot in grown.heights_m)
    assert sorted(grown.varieties.values()) == sorted(2 * list(set(young.varieties.values())))

    def mean_z(trial, plot):
        along, across = plot.to_local(np.column_stack([trial.cloud.x, trial.cloud.y])).T
        return trial.cloud.z[(along > 0) & (along < 4) & (abs(across) < 0.75)].mean()

    sunk = {plot.id for plot in grown.plots if mean_z(grown, plot) - mean_z(fallen, plot) > 0.045}
    assert len(sunk) == 2
    assert sunk == {plot for plot, share in fallen.lodged.items() if share}


def test_simulated_flight_has_its_error_and_strays():
    def cloud(design, flight):
        return simulate_season(design, [flight], np.random.default_rng(0))[0].cloud

    true = cloud(SMALL, Flight(1))
    flown = cloud(replace(SMALL, strays=0.01), Flight(1, Shift(0.3, -0.2), lift_m=0.07))
    assert np.allclose([flown.x - true.x, flown.y - true.y], [[0.3], [-0.2]])
    off = flown.z - true.z - 0.07
    assert [np.mean(abs(off) < 1e-6), np.mean(off > 1), np.mean(off < -1)] == pytest.approx(
        [0.99, 0.005, 0.005], abs=0.001
    )


def test_simulated_plots_have_their_own_ids_in_a_wide_trial(rng):
    design = TrialDesign(ranges=12, columns=120, points_per_m2=1)
    [trial] = simulate_season(design, [Flight(1)], rng)
    assert len({plot.id for plot in trial.plots}) == 1440


@pytest.mark.parametrize("shape", SHAPES)
def test_step_is_found_though_plots_widen_and_change_rank(shape, rng):
    field = Field(shape)
    error = field.error(0.35, -0.25)
    shift = find_shift(survey(field, 0.4, rng), survey(field, 1, rng, error, cell_m=0.08))
    assert shift.turn_deg == 0
    assert worst_miss_m(field.plots, error, shift) < 0.06


@pytest.mark.parametrize("growths", [(0.5, 1), (1, 0.5)])
def test_turn_and_a_step_longer_than_a_row_are_found(growths, rng):
    field = Field(ranges=5, columns=10, ridge_m=0.08)
    error = field.error(-0.8, -0.4, turn_deg=0.8)
    shift = find_shift(survey(field, growths[0], rng), survey(field, growths[1], rng, error))
    assert worst_miss_m(field.plots, error, shift) < 0.06


@pytest.mark.parametrize("shape", ["flat", "rows"])
@pytest.mark.parametrize("event", EVENTS)
def test_surveys_in_register_are_never_moved(shape, event, rng):
    field = Field(shape, ranges=2, columns=6)
    shift = find_shift(survey(field, 0.5, rng), survey(field, 1, rng, event=event, per_cell=1))
    assert shift == Shift() or (shift is None and event != "none")


def test_cut_ends_do_not_pass_for_a_step_along_the_rows(rng):
    field = Field("flat")
    error = field.error(0.4, 0.1)
    shift = find_shift(survey(field, 0.7, rng), survey(field, 1, rng, error, "ends cut"))
    assert shift is None or worst_miss_m(field.plots, error, shift) < 0.06


@pytest.mark.parametrize("error", [(2.1, 1.0, 0), (0.3, 0, 3), (500, 0, 0)])
def test_surveys_out_of_reach_are_not_matched_whole_rows_off(error, rng):
    field = Field()
    far = survey(field, 1, rng, field.error(*error))
    assert find_shift(survey(field, 0.8, rng), far) is None


@pytest.mark.parametrize("ridge_m", [0, 0.15])
def test_bare_soil_that_repeats_settles_nothing(ridge_m, rng):
    field = Field(ridge_m=ridge_m)
    bare = survey(field, 0, rng, field.error(0.5, 0.2))
    assert find_shift(survey(field, 1, rng), bare) is None
    assert find_shift(survey(field, 0, rng), bare) is None


@pytest.mark.parametrize("value", [np.nan, 0, 1])
def test_blank_survey_settles_nothing(value, rng):
    crop = survey(Field(), 1, rng)
    assert find_shift(crop, Raster(crop.grid, np.full(crop.grid.shape, value))) is None


def test_survey_beyond_the_references_reach_goes_through_its_neighbour(rng):
    field = Field(heading_deg=0)
    errors = {"a": Shift(), "b": Shift(0.9, 0), "c": Shift(1.8, 0.1), "d": Shift(40, 0)}
    maps = {name: survey(field, 0.8, rng, error) for name, error in errors.items()}
    shifts = align_season(maps.get, list(maps), "a", silent)
    assert find_shift(maps["a"], maps["c"]) is None
    assert (shifts["a"], shifts["d"]) == (Shift(), None)
    assert worst_miss_m(field.plots, errors["c"], shifts["c"]) < 0.06


def test_survey_in_register_stays_when_reached_through_a_shifted_one(rng):
    field = Field(ranges=6, heading_deg=0)
    south, north = survey(field, 0.6, rng), survey(field, 1, rng)
    south.values[len(south.values) // 2 :] = north.values[: len(north.values) * 6 // 10] = np.nan
    maps = {"a": south, "b": survey(field, 0.8, rng, field.error(0.3, 0.2, 0.6)), "c": north}
    shifts = align_season(maps.get, list(maps), "a", silent)
    assert find_shift(south, north) is None
    assert shifts["b"]
    assert shifts["c"] == Shift()


@pytest.mark.parametrize("shape", SHAPES)
def test_layout_is_traced_to_the_date_it_was_drawn_on(shape, rng):
    field = Field(shape)
    errors = {"a": Shift(), "b": Shift(0.3, 0.1), "c": Shift(-0.1, 0.25), "d": Shift()}
    maps = {name: survey(field, 0.7, rng, error) for name, error in errors.items()}
    shifts = {"lost": None} | {name: error.inverse() for name, error in errors.items()}
    for name, expected in zip(errors, "abca", strict=True):
        layout = [errors[name].of_plot(plot) for plot in field.plots]
        assert best_anchor(maps.get, shifts, layout) == expected


def test_season_of_clouds_is_aligned(tmp_path, rng):
    flights = {
        "june": Flight(0.3, Shift(-0.3, 0.2), lift_m=0.07),
        "july": Flight(0.6),
        "august": Flight(1, Shift(0.25, 0.4, 0.7, ORIGIN)),
        "september": Flight(1, lodged=0.3),
    }
    trials = simulate_season(TrialDesign(points_per_m2=400, strays=1e-3), [*flights.values()], rng)
    for name, trial in zip(flights, trials, strict=True):
        write_cloud(tmp_path / f"{name}.las", trial.cloud, CRS)
    maps = {name: heights_of(tmp_path / f"{name}.las", tmp_path) for name in flights}
    shifts = align_season(maps.get, list(flights), "july", silent)
    assert shifts["july"] == shifts["september"] == Shift()
    for name, flight in flights.items():
        assert worst_miss_m(trials[0].plots, flight.shift, shifts[name]) < 0.07


def test_potato_canopy_is_matched_to_its_copy_and_not_moved_to_its_soil(real_data, tmp_path, rng):
    path = real_data / "trials" / "potato" / "potato_canopy.laz"
    canopy = heights_of(path, tmp_path)
    shift = find_shift(canopy, thinned_copy(path, Shift(0.55, -0.3), tmp_path, rng))
    assert (shift.east_m, shift.north_m, shift.turn_deg) == pytest.approx((-0.55, 0.3, 0), abs=0.06)
    assert not find_shift(canopy, heights_of(path.with_stem("potato_bare_soil"), tmp_path))
