"""On made-up tiles, whose true LAI is a known function of what they show."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import torch

from cropviewer.core.errors import InputError
from cropviewer.core.plots import PlotTraits
from cropviewer.core.progress import silent, unwatched
from cropviewer.core.readings import Sample
from cropviewer.lai.model import LaiModel, Settings
from cropviewer.lai.surface_model import SurfaceModel, surface_traits
from cropviewer.lai.tiles import LEAF_POINTS, per_plot
from cropviewer.lai.transfer import learners
from cropviewer.lai.transfer.comparing import compare_strategies, refit
from cropviewer.lai.transfer.from_traits import compare_traits, refit_traits
from cropviewer.lai.transfer.plot_batches import plot_batch, plot_lai, thinned
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import Budget, strategies_named
from cropviewer.learning.cards import Card

CARD = Card("mine", "", "lai-airborne", "", "", 0, {}, {})
DATES = date(2026, 6, 15), date(2026, 7, 14)


def new_model():
    """Untrained, it gives Beer-Lambert's figure."""
    torch.manual_seed(0)
    return LaiModel.untrained(Settings("airborne", "PointNet", 2, 3, lai=(0, 8), top_m=(0, 4)))


def made_up(count, seed=0):
    """Tiles of plots of which the first half are young, and each plot's Beer-Lambert figure."""
    rng = np.random.default_rng(seed)
    plot = np.repeat(np.arange(count), 1 + np.arange(count) % 2)
    weight, shape = rng.uniform(0.2, 1, len(plot)), (len(plot), LEAF_POINTS + 2)
    lai = rng.uniform(0.5, 1.5, len(plot)) + 2 * (plot >= count / 2)
    tiles = {
        "points": rng.random((*shape, 3)), "features": rng.random((*shape, 2)),
        "summary": rng.random((len(plot), 3)), "beer_lambert": lai - 0.01, "top_m": lai / 2,
        "plot": plot, "weight": weight / np.bincount(plot, weight)[plot],
    }  # fmt: skip
    tiles = {name: values.astype(np.float32) for name, values in tiles.items()}
    return tiles, per_plot(tiles, lai)


def sampled(readings):
    half = len(readings) // 2
    return tuple(
        Sample(f"p{n % half}", "survey", DATES[n // half], float(value))
        for n, value in enumerate(readings)
    )


def noise(count, spread=0.1, seed=1):
    return np.random.default_rng(seed).normal(0, spread, count)


def compare(readings, tiles, strategies=("recalibrated",), **options):
    return compare_strategies(
        new_model(), sampled(readings), tiles, strategies=strategies, **options
    )


def learned(strategy, readings, tiles, rows, **more):
    groups = np.arange(len(readings)) % (len(readings) // 2)
    lesson = learners.Lesson(new_model(), tiles, readings, groups, Budget(steps=3), **more)
    return learners.LEARNERS[strategy].learn(lesson, rows, silent, unwatched)


def test_a_plots_lai_is_the_weighted_mean_of_its_tiles():
    tiles = {"plot": np.array([0, 1, 1, 1]), "weight": np.array([1, 0.5, 0.25, 0.25])}
    plots, lai = plot_batch(tiles, np.zeros(2)), torch.tensor([7.0, 2, 4, 8])
    assert plot_lai(plots, lambda numbers: lai[numbers]).tolist() == [7, 4]
    first, second = plot_lai(thinned(plots, 1), lambda numbers: lai[numbers]).tolist()
    assert first == 7 and second in (2, 4, 8)


def test_a_biased_model_is_recalibrated_and_saved_with_an_honest_interval(tmp_path):
    tiles, lai = made_up(60)
    standings = compare(0.3 + 1.4 * lai + noise(60), tiles)
    assert standings.winner == "recalibrated"
    assert standings.estimates["simulated"] == pytest.approx(lai, abs=1e-5)
    assert standings.score("recalibrated").rmse == pytest.approx(0.1, abs=0.03)
    assert "beats the model as it is" in standings.verdict
    assert "It tells the plots of one date apart" in standings.verdict

    refit(new_model(), standings, tiles, "recalibrated").save(tmp_path / "m.safetensors", CARD)
    model, (others, lai) = LaiModel.load(tmp_path / "m.safetensors"), made_up(100, seed=5)
    found, readings = model.estimate(others), 0.3 + 1.4 * lai + noise(100, seed=6)
    assert found.lai == pytest.approx(0.3 + 1.4 * lai, abs=0.06)
    assert 0.8 <= np.mean((found.low <= readings) & (readings <= found.high)) <= 0.97
    assert model.settings.top_m == pytest.approx((0.25, 1.75), abs=0.05)


def test_a_model_that_is_right_is_kept_and_few_plots_are_called_few():
    tiles, lai = made_up(24)
    standings = compare(lai + noise(24), tiles)
    assert standings.winner == "simulated"
    assert "Keep the model as it is" in standings.verdict
    assert "12 plots are too few" in standings.verdict
    with pytest.raises(InputError, match="Too few readings can be used: 8, in 4 plots"):
        Standings.begun(sampled(lai[:8]), 0)


def test_shuffled_readings_show_no_skill_within_a_date(monkeypatch):
    monkeypatch.setattr(learners, "FINE_TUNING", replace(learners.FINE_TUNING, most=5))
    tiles, lai = made_up(40)
    shuffled = np.random.default_rng(2).permuted(1.2 * lai.reshape(2, -1), axis=1).ravel()
    standings = compare(shuffled, tiles, ["quick"])
    assert standings.score("recalibrated").r2 > 0.8
    assert all(score.r2_within_dates < 0.05 for score in standings.scores)
    assert {(score.date, score.n) for score in standings.scores} == {
        (None, 40), ("2026-06-15", 20), ("2026-07-14", 20),
    }  # fmt: skip
    assert "does not clearly beat the date's mean" in standings.verdict


def test_fine_tuning_changes_the_dense_layers_alone_and_for_the_better():
    tiles, lai = made_up(20)
    tuned, before = learned("fine-tuned", 1.1 * lai, tiles, np.arange(20)), new_model()
    changed = {
        name
        for name, value in tuned.network.cpu().state_dict().items()
        if not torch.equal(value, before.network.state_dict()[name])
    }
    assert changed == {f"head.{layer}.{part}" for layer in "024" for part in ("weight", "bias")}
    assert tuned.spreads(tiles)[0] == pytest.approx(1.1 * lai, rel=0.03)


@pytest.mark.parametrize("strategy", ["recalibrated", "fine-tuned", "pooled", "measured"])
def test_no_strategy_looks_at_the_readings_that_test_it(strategy, monkeypatch):
    monkeypatch.setattr(learners, "FINE_TUNING", replace(learners.FINE_TUNING, most=2))
    (tiles, lai), known = made_up(12), np.array([0, 1, 2, 3, 4, 6, 7, 8, 9, 10])
    simulated = tiles | {"lai": 2 * tiles["beer_lambert"]}
    readings = np.where(np.isin(np.arange(12), known), 2 * lai, np.nan)
    found = learned(strategy, readings, tiles, known, simulated=simulated).spreads(tiles)[0]
    assert (found > lai + 1e-4).all()  # any use of the others would have made it NaN


def test_a_fifth_of_the_training_plots_decides_when_to_stop_and_not_always_the_same():
    (tiles, _), plots = made_up(40), np.arange(40) % 20
    lesson = learners.Lesson(new_model(), tiles, plots.astype(float), plots, Budget())
    deciding = set()
    for tested in range(4):
        halves = lesson.split(np.flatnonzero(plots // 5 != tested))
        learning, stopping = ({*half["lai"].tolist()} for half in halves)
        assert (len(learning), len(stopping), learning & stopping) == (12, 3, set())
        deciding |= stopping
    assert len(deciding) > 7


def test_stopping_keeps_the_strategies_that_are_done():
    (tiles, lai), shown = made_up(12), []
    standings = compare(
        1.5 * lai, tiles, ["measured", "recalibrated"], show=shown.append,
        watch=lambda curves: curves.step == 1,
    )  # fmt: skip
    assert [each.models for each in shown] == [["simulated"], ["simulated", "recalibrated"]]
    assert standings is shown[-1]


def test_ctrl_c_while_scenes_are_simulated_stops_only_if_it_was_meant_to(monkeypatch):
    monkeypatch.setattr(learners, "FINE_TUNING", replace(learners.FINE_TUNING, most=1))
    (tiles, lai), pressed, names = made_up(12), [], ["fine-tuned", "pooled"]

    def simulate(progress):
        pressed.append(True)
        raise KeyboardInterrupt

    standings = compare(lai, tiles, names, simulate=simulate, watch=lambda curves: bool(pressed))
    assert standings.models == ["simulated", "fine-tuned"]
    with pytest.raises(KeyboardInterrupt):
        compare(lai, tiles, names, simulate=simulate)


def test_strategies_are_named_loosely_and_checked():
    assert strategies_named(["Fine_Tuned"], "pooled") == ("simulated", "fine-tuned", "pooled")
    with pytest.raises(InputError, match="No strategy is named forest"):
        strategies_named(["forest"])


def test_a_cloud_from_photos_is_calibrated_on_its_traits(tmp_path):
    rng = np.random.default_rng(0)
    height, cover = rng.uniform((1, 0.5), (2, 1), (40, 2)).T
    plots = [
        PlotTraits(height_top_m=h, cover=c, volume_m3=6 * h * c)
        for h, c in zip(height, cover, strict=True)
    ]
    traits = np.array([surface_traits(plot, 6) for plot in plots])
    readings = 2 * height * cover + noise(40)
    standings = compare_traits(sampled(readings), traits)
    assert standings.score("traits").rmse < 0.13
    assert standings.beats("traits", "date-mean")
    shuffled = compare_traits(sampled(rng.permutation(readings)), traits)
    assert "does not clearly beat" in shuffled.verdict

    refit_traits(standings, traits, 0.05).save(tmp_path / "m.safetensors", CARD)
    model = SurfaceModel.load(tmp_path / "m.safetensors")
    usual, seedlings = np.array([[1.5, 0.8, 1.2], [0.3, 0.1, 0.03]])
    found = model.estimate(usual[None])
    assert found.lai == pytest.approx(2.4, abs=0.06)
    assert found.high - found.lai == pytest.approx(0.165, abs=0.06)
    assert (model.is_outside(usual), model.is_outside(seedlings)) == (False, True)
    assert surface_traits(PlotTraits(cover=0.5), 6) is None
