"""The statistics of biomass, on canopies and cuts that follow a known law."""

import datetime
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from cropviewer.biomass.calibration import Calibration, Level
from cropviewer.biomass.comparing import Effort, compare
from cropviewer.biomass.forest import Forest
from cropviewer.biomass.holes import Tops
from cropviewer.biomass.indices import Index
from cropviewer.biomass.intervals import Intervals
from cropviewer.biomass.lessons import Lessons
from cropviewer.biomass.observing import Canopy
from cropviewer.biomass.slips import slips
from cropviewer.biomass.standings import Standings, check_enough
from cropviewer.biomass.structure import Structure
from cropviewer.biomass.suggesting import suggest
from cropviewer.biomass.tiles import Tiling
from cropviewer.biomass.voxels import VOXELS_M
from cropviewer.core.biomass import QUICK, methods_named
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.core.progress import silent, unwatched
from cropviewer.core.readings import Sample
from cropviewer.plots.strip import Patch
from cropviewer.plots.traits import Land

LAND = Land(Plot("a", (0, 0), (3.9, 0), 1.3), ())
FIRST = datetime.date(2026, 6, 1)


def hedge(height_m, rng, per_m2=400, width_m=0.8, land=LAND):
    """A row full of leaves on soil, of which a fifth of the pulses reach the ground."""
    count = round(per_m2 * land.plot.area_m2)
    along = rng.uniform(0, land.plot.length_m, count)
    across = rng.uniform(-0.5, 0.5, count) * land.plot.width_m
    leafy = (np.abs(across) < width_m / 2) & (rng.random(count) < 0.8)
    z = leafy * height_m * rng.uniform(0.2, 1, count)
    return Patch(*np.float32([along, across, z]))


@cache
def season(plots=24, dates=3):
    """Canopies, with each plot's size against its date's and its date's height."""
    rng, samples, canopies, sizes = np.random.default_rng(0), [], [], []
    vigour = np.exp(rng.normal(0, 0.15, plots))
    for date in range(dates):
        for plot, own in enumerate(vigour):
            usual_m, day = 0.3 * 1.6**date, FIRST + datetime.timedelta(14 * date)
            points = hedge(usual_m * own, rng, width_m=rng.uniform(0.7, 0.9))
            samples.append(Sample(str(plot), str(day), day, 0))
            canopies.append(Canopy(Structure.of(LAND, points), Tops.of(LAND, points), None))
            sizes.append((own, usual_m))
    return samples, canopies, *np.transpose(sizes)


def lessons_of(grams, **shape):
    samples, canopies, _, _ = season(**shape)
    samples = [replace(s, value=value) for s, value in zip(samples, grams, strict=True)]
    return samples, Lessons.of(samples, canopies)


def weights(noise=0.08, seed=1, **shape):
    """They go with the cube of a date's height, but only in step with a plot's own."""
    _, _, own, usual_m = season(**shape)
    return (
        2000 * usual_m**3 * own * np.random.default_rng(seed).gamma(noise**-2, noise**2, len(own))
    )


def standings_of(grams, methods=QUICK, seed=0, **shape):
    samples, cuts = lessons_of(grams, **shape)
    return compare(samples, cuts, methods, Effort(seed), silent, unwatched, lambda _: None)


def test_3dvi_counts_the_filled_layers_of_a_solid_block():
    rng = np.random.default_rng(0)
    points = Patch(*np.float32(rng.uniform((0, -0.65, 0), (3.9, 0.65, 0.519), (60_000, 3)).T))
    structure = Structure.of(LAND, points)
    assert structure.voxel_indices(structure.points_per_m2)[VOXELS_M.index(0.13)] == 4
    assert structure.bulk_m == pytest.approx(0.257, abs=0.003)


def test_3dvi_at_a_common_density_is_what_real_thinning_gives():
    rng = np.random.default_rng(0)
    points = hedge(0.9, rng, per_m2=1600)
    counted = []
    for _ in range(40):
        few = points[rng.random(len(points)) < 100 / 1600]
        cells = np.floor(np.column_stack([few.along, few.across + 0.65, few.z]) / 0.13)
        counted.append([len(np.unique(c, axis=0)) for c in (cells[few.z > 0.05], cells[:, :2])])
    found = Structure.of(LAND, points).voxel_indices(100)[VOXELS_M.index(0.13)]
    assert found == pytest.approx(np.divide(*np.mean(counted, axis=0)), rel=0.02)


def test_a_quarter_of_the_points_halves_plain_3dvi_but_not_ours():
    land, rng = Land(Plot("a", (0, 0), (13, 0), 1.3), ()), np.random.default_rng(0)
    dense, sparse = (Structure.of(land, hedge(0.9, rng, n, land=land)) for n in (400, 100))
    assert sparse.voxel_indices(100)[2] < 0.6 * dense.voxel_indices(400)[2]
    assert sparse.voxel_indices(100) == pytest.approx(dense.voxel_indices(100), rel=0.05)


def test_an_excluded_hole_does_not_lower_3dvi():
    points = hedge(0.9, np.random.default_rng(0), per_m2=3000)
    land = Land(LAND.plot, [Plot(str(n), (n + 0.36, 0), (n + 0.66, 0), 2) for n in range(4)])
    rest = Structure.of(land, points[land.keeps(points.along, points.across)])
    whole = Structure.of(LAND, points)
    assert rest.voxel_indices(100) == pytest.approx(whole.voxel_indices(100), rel=0.025)


def test_tiles_keep_metres_and_follow_the_bulk():
    rng = np.random.default_rng(0)
    points = hedge(0.9, rng)
    points = replace(points, z=np.where(points.along < 1.95, points.z / 3, points.z))
    tiles = Tiling(LAND, points).of_plot()
    tops_m = tiles["points"][..., 2].max(axis=1)
    assert np.sum(tops_m > 0.85) == 12 and np.sum(np.abs(tops_m - 0.3) < 0.01) == 4
    assert np.abs(tiles["points"][..., 0]).max() == pytest.approx(3.9 / 8, abs=0.01)


def test_the_figures_are_the_papers_and_a_zero_cut_has_no_relative_error():
    days = [FIRST] * 3 + [FIRST + datetime.timedelta(7)] * 3
    cuts, estimates = [0, 100, 200, 400, 500, 600], np.array([10, 110, 180, 600, 500, 400.0])
    samples = [Sample(str(n), "s", days[n], cut) for n, cut in enumerate(cuts)]
    standings = Standings(tuple(samples), np.arange(6), {"height": estimates})
    score = standings.score("height")
    assert score.mae == pytest.approx(440 / 6) and score.n == 6
    assert score.mare == pytest.approx((0.1 + 0.1 + 0.5 + 0 + 1 / 3) / 5)
    assert score.rmse == pytest.approx((80_600 / 6) ** 0.5)
    assert score.r2 == pytest.approx(1 - 80_600 / 280_000)
    assert score.r2_within_dates == pytest.approx(1 - 80_600 / 40_000)
    assert score.spearman == pytest.approx(stats.spearmanr(estimates, cuts).statistic)
    assert score.spearman_within_dates == pytest.approx(0)
    assert [one.spearman for one in standings.scores_by_date] == pytest.approx([1, -1])


def test_the_slopes_between_dates_and_within_them_are_both_found():
    _, cuts = lessons_of(weights(noise=0.02))
    _, scores = Index.learn("height", cuts)
    line = Calibration.fit(scores, cuts)
    assert line.season_slope == pytest.approx(3, abs=0.1)
    assert line.slope == pytest.approx(1, abs=0.1)


def test_plots_differ_no_more_on_a_date_without_cuts_than_they_do():
    grams = weights(noise=0.02)
    _, cuts = lessons_of(grams)
    (_, scores), uncut = Index.learn("height", cuts), cuts.dates == 1
    line = Calibration.fit(scores[~uncut], cuts[np.flatnonzero(~uncut)])
    assert line.grams(scores[uncut], cuts.days[uncut]) == pytest.approx(grams[uncut], rel=0.1)


def test_failed_plots_do_not_move_the_others_on_a_date_without_cuts():
    _, cuts = lessons_of(weights())
    (_, scores), uncut = Index.learn("height", cuts), cuts.dates == 1
    line, days = Calibration.fit(scores[~uncut], cuts[np.flatnonzero(~uncut)]), cuts.days[uncut]
    failed = scores[uncut] - 3 * (np.arange(24) < 3)
    assert line.grams(failed, days)[3:] == pytest.approx(
        line.grams(scores[uncut], days)[3:], rel=0.05
    )


def test_the_further_from_the_cuts_the_wider_the_interval():
    line = Calibration(1, 3, (1000, 1040), (Level(-1, 4), Level(0, 7)))

    def width(day, center):
        low, high = Intervals(1, 0.2).around(100, line.inferred(day, center).doubt)
        return high / low

    assert Intervals(1, 0.2).around(100) == pytest.approx((80, 120))
    assert line.inferred(1020, -0.5).log == pytest.approx(5.5)
    assert 1.5 < width(1001, -0.97) < 1.6 and width(1020, -0.5) > 1.8
    assert width(1041, 0) < 1.6 < 3 < width(1054, 0) < width(1100, 0)
    assert width(1040 + 365, 0) > 2.5 and line.inferred(1040 + 365, 0).log == 7
    assert Intervals(1, 1e9).around(100) == (None, None)


@pytest.mark.parametrize("times", [10, 0.1])
def test_a_slipped_decimal_point_is_found_but_a_plot_that_is_really_unusual_is_not(times):
    grams = weights()
    assert slips(lessons_of(grams)[1]) == {}
    grams[30] *= times
    _, cuts = lessons_of(grams)
    assert slips(cuts) == {30: pytest.approx(times, rel=0.4)}
    odd = cuts.canopies[30]
    odd = replace(odd, structure=replace(odd.structure, bulk_m=times * odd.structure.bulk_m))
    assert slips(replace(cuts, canopies=[*cuts.canopies[:30], odd, *cuts.canopies[31:]])) == {}


def test_one_cut_a_date_shows_no_skill_and_is_told_why():
    standings = standings_of(weights(), ["height"])
    samples = [
        replace(s, date=FIRST + datetime.timedelta(n)) for n, s in enumerate(standings.samples)
    ]
    apart = replace(standings, samples=tuple(samples))
    assert apart.chosen == "date_mean" and np.isnan(apart.score("height").r2_within_dates)
    assert "Most dates have under 8 cuts" in apart.verdict and "plot IDs" not in apart.verdict


def test_zero_cuts_lower_the_estimates_by_their_share_and_no_more():
    grams = weights()
    spoilt = grams * (np.arange(len(grams)) % 12 > 0)
    found = standings_of(spoilt, ["height"]).estimates["height"]
    assert np.median(found / grams) == pytest.approx(11 / 12, abs=0.04)


def test_a_date_whose_cuts_are_all_zero_gives_finite_figures():
    standings = standings_of(weights() * (np.arange(72) >= 24), ["height", "forest"])
    assert all(np.isfinite(own).all() for own in standings.estimates.values())
    assert standings.estimates["height"][:24].max() < 5
    assert standings.score("height").mare < 0.15


def test_no_cut_of_a_plot_bears_on_its_own_estimates():
    grams, standings = weights(), standings_of(weights())
    assert all(len(set(standings.folds[standings.plots == plot])) == 1 for plot in range(24))
    tested = standings.folds == 0
    other = np.where(tested, np.random.default_rng(0).uniform(0, 3000, len(grams)), grams)
    for method, estimates in standings_of(other).estimates.items():
        assert estimates[tested] == pytest.approx(standings.estimates[method][tested])
        assert estimates[~tested] != pytest.approx(standings.estimates[method][~tested])


def test_the_baseline_is_the_mean_of_the_other_folds_on_that_date():
    standings, grams = standings_of(weights(), []), weights().reshape(3, 24)
    others = standings.folds[:24] != standings.folds[0]
    assert standings.estimates["date_mean"][::24] == pytest.approx(grams[:, others].mean(axis=1))


@pytest.mark.parametrize("size_m", [0.08, 0.3])
def test_the_voxel_that_explains_the_cuts_is_chosen(size_m):
    _, canopies, _, _ = season()
    grams = [c.structure.voxel_indices(100)[VOXELS_M.index(size_m)] ** 2 for c in canopies]
    assert Index.learn("3dvi", lessons_of(grams)[1])[0].setting == size_m


def test_the_stored_forest_answers_as_the_one_that_was_grown(monkeypatch):
    from sklearn.ensemble import RandomForestRegressor

    grown, fit = [], RandomForestRegressor.fit
    monkeypatch.setattr(RandomForestRegressor, "fit", lambda *a: grown.append(a) or fit(*a))
    _, cuts = lessons_of(weights())
    forest, _ = Forest.learn(cuts, 0)
    ((original, traits, _),) = grown
    expected = traits @ forest.slopes + original.predict(traits)
    assert forest.scores(cuts.canopies) == pytest.approx(expected)


def test_the_simplest_method_is_chosen_until_another_is_clearly_better():
    assert standings_of(weights()).chosen == "height"
    shares = np.array([canopy.structure.share for canopy in season()[1]])
    by_width = standings_of(weights(noise=0.03) * (shares / shares.mean()) ** 3)
    assert by_width.chosen == "forest" and by_width.beats("forest", "height")


@pytest.mark.parametrize("seed", range(5))
def test_cuts_shuffled_within_dates_give_no_skill_however_high_the_pooled_r2(seed):
    shuffled = np.random.default_rng(seed).permuted(weights().reshape(3, 24), axis=1).ravel()
    standings = standings_of(shuffled, seed=seed)
    assert all(score.r2 > 0.85 and score.r2_within_dates < 0.1 for score in standings.scores)
    assert not any(map(standings.has_skill, standings.estimates))
    assert standings.chosen == "date_mean" and "No method beats" in standings.verdict


def test_intervals_cover_nine_in_ten_new_cuts_on_every_date():
    covered = []
    for seed in range(30):
        grams, new = weights(0.12, seed), weights(0.12, seed + 100)
        _, cuts = lessons_of(grams)
        _, scores = Index.learn("height", cuts)
        held_out = standings_of(grams, ["height"], seed).estimates["height"]
        estimates = Calibration.fit(scores, cuts).grams(scores, cuts.days)
        low, high = np.transpose([*map(Intervals.of(held_out, grams).around, estimates)])
        covered.append((low <= new) & (new <= high))
    assert np.reshape(covered, (30, 3, 24)).mean(axis=(0, 2)) == pytest.approx([0.9] * 3, abs=0.04)


def test_few_cuts_are_called_few_and_fewer_are_refused():
    shape = {"plots": 6, "dates": 2}
    assert "12 cuts in 6 plots are too few" in standings_of(weights(**shape), **shape).verdict
    samples, _ = lessons_of(weights())
    with pytest.raises(InputError, match="Too few cuts can be used: 12, in 4 plots"):
        check_enough([sample for sample in samples if int(sample.plot_id) < 4])
    with pytest.raises(InputError, match="Every cut is 5 g/m²"):
        check_enough([replace(sample, value=5) for sample in samples])


def test_methods_are_named_as_people_spell_them():
    assert methods_named(["PointNet++", "3DVI", "date-mean"]) == ("date_mean", "3dvi", "pointnet2")
    with pytest.raises(InputError, match="'lasso' is not a method"):
        methods_named(["lasso"])


def test_suggested_cuts_fill_in_the_range_around_those_taken():
    traits = {str(n): PlotTraits(height_m=1.02**n, cover=0.5) for n in range(41)}
    traits["odd"] = PlotTraits(height_m=9, cover=0.5, flags=("ground_guess",))
    traits["bare"] = PlotTraits(cover=0.0, flags=("no_canopy",))

    def named(count, now=(), ever=()):
        return [one.plot_id for one in suggest(traits, count, now, ever)]

    assert named(3) == ["40", "0", "20"]
    assert named(2, now=["0", "20"]) == ["40", "10"] or named(2, now=["0", "20"]) == ["40", "30"]
    assert named(2, ever=["0"]) == ["40", "1"]
    assert sorted(named(99, now=["7"]), key=int) == [str(n) for n in range(41) if n != 7]
