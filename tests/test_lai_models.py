from dataclasses import replace

import numpy as np
import pytest
import torch

from cropviewer.core.errors import CancelledError
from cropviewer.core.progress import silent
from cropviewer.lai.baselines import line_of_the_others
from cropviewer.lai.datasets import Dataset
from cropviewer.lai.model import LaiModel, Settings, batches
from cropviewer.lai.network import turned
from cropviewer.lai.pictures import INSIDE, SIDE_M
from cropviewer.lai.recipes import RECIPES
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.workflows.lai_models import evaluate_lai, train_lai
from tests.conftest import read_csv
from tests.helios import measure_scenes

SCENES = 4


@pytest.fixture(scope="module")
def work(shared_folder):
    return shared_folder / "lai-work"


@pytest.fixture(scope="module")
def tiles(work):
    return Dataset("airborne", "train", SCENES).gather(work, silent)


@pytest.mark.parametrize("kind", RECIPES)
def test_a_shipped_model_is_small_and_its_card_repeats_it(kind):
    path = shipped_model(f"lai-{kind}")
    assert path.stat().st_size < 8e6
    assert RECIPES[kind].scenes >= 2000
    assert read_card(path).command.startswith(RECIPES[kind].command)


@pytest.mark.parametrize("kind", RECIPES)
def test_a_shipped_model_beats_beer_lambert_on_unseen_fields(kind, work):
    scores = evaluate_lai(shipped_model(f"lai-{kind}"), scenes=SCENES, work=work)
    assert scores["rmse"] < min(scores["beer_lambert_rmse"], 0.6)


@pytest.mark.parametrize("kind", RECIPES)
def test_another_simulators_maize_raised_and_unclassified(real_data, kind, tmp_path):
    rows = measure_scenes(real_data / "lai", kind, tmp_path, raised_m=300)
    assert len(rows) == 8
    assert np.sqrt(np.mean([(row["lai"] - row["truth"]) ** 2 for row in rows])) <= 0.6


def test_a_scene_is_the_same_whichever_others_are_made_with_it(tiles):
    third = Dataset("airborne", "train", SCENES).tiles_of(range(SCENES - 1, SCENES))
    assert np.array_equal(third["features"], tiles["features"][-len(third["lai"]) :])
    other_split = Dataset("airborne", "validation", SCENES).tiles_of(range(SCENES - 1, SCENES))
    assert not np.isin(other_split["lai"], tiles["lai"]).any()


def test_a_data_set_is_not_made_twice(tiles, work, monkeypatch):
    monkeypatch.delattr("cropviewer.lai.datasets.training_scene")
    again = Dataset("airborne", "train", SCENES).gather(work, silent)
    assert np.array_equal(again["lai"], tiles["lai"])


def test_the_maps_hold_the_tiles_leaf_area_however_they_are_turned(tiles):
    torch.manual_seed(0)
    for batch in map(turned, batches(tiles) * 4):
        inside = torch.nn.functional.avg_pool2d(batch["picture"][:, INSIDE].float(), 4)
        leaf_m2 = (batch["maps"][:, 0] * (inside > 0)).mean(dim=(1, 2)) * SIDE_M**2
        land_m2 = inside.mean(dim=(1, 2)) * SIDE_M**2
        assert torch.allclose(leaf_m2 / land_m2, batch["lai"], rtol=0.01, atol=0.001)


def test_an_untrained_network_gives_beer_lamberts_figure(tiles):
    widths = tiles["features"].shape[-1], tiles["summary"].shape[-1], tiles["picture"].shape[1]
    network = LaiModel.untrained(Settings("airborne", "PointNet++", *widths)).network
    batch = batches(tiles)[0]
    assert torch.allclose(
        network.to(batch["lai"].device)(batch)[0], batch["beer_lambert"], atol=0.02
    )


def test_a_tiles_lai_does_not_depend_on_the_tiles_beside_it(tiles):
    network, batch = LaiModel.load(shipped_model("lai-airborne")).network, batches(tiles)[0]
    alone = network({name: values[3:4] for name, values in batch.items()})[0]
    assert alone.item() == pytest.approx(network(batch)[0][3].item(), rel=1e-3)


def test_training_that_is_cut_short_ends_with_the_same_model(work, tmp_path):
    def until_halfway(curves):
        if curves.step == 2:
            raise CancelledError
        return False

    def resumed_only(curves):
        assert curves.step >= 2
        return False

    options = {"scenes": SCENES, "steps": 4, "work": work, "run": tmp_path}
    whole = train_lai("airborne", tmp_path / "a.safetensors", **options)
    with pytest.raises(CancelledError):
        train_lai("airborne", tmp_path / "b.safetensors", watch=until_halfway, **options)
    shipped = shipped_model("lai-airborne")
    resumed = train_lai(
        "airborne", tmp_path / "b.safetensors", watch=resumed_only, against=shipped, **options
    )
    assert resumed.digest == whole.digest
    current, new = resumed.comparison.contests[0].figures["rmse"]
    assert current < new == resumed.scores["rmse"]
    assert resumed.comparison.verdict.startswith("Keep the current model")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--scanner", "satellite"], "airborne or tripod"),
        (["--network", "ResNet"], "PointNet++ or PointNet"),
        (["--scenes", "9999999"], "20,000 scenes"),
        (["--against", shipped_model("lai-tripod")], "is for tripod scans"),
        (["--against", shipped_model("maize")], "not LAI"),
    ],
)
def test_training_is_refused_before_it_begins(cli, tmp_path, options, cause):
    code, error = cli("lai", "train", "--out", tmp_path / "m.safetensors", *options)
    assert code == 1
    assert cause in error


def test_a_model_of_a_later_encoding_is_refused(cli, tmp_path):
    path = shipped_model("lai-airborne")
    model = LaiModel.load(path)
    later = replace(model, settings=replace(model.settings, encoding=99))
    later.save(tmp_path / "later.safetensors", read_card(path))
    assert (
        "newer cropviewer" in cli("lai", "evaluate", "--model", tmp_path / "later.safetensors")[1]
    )


def test_a_tuned_line_never_sees_the_plot_that_it_is_scored_on():
    values, truth = np.random.default_rng(0).random((2, 9))
    refitted = [
        np.polyval(np.polyfit(np.delete(values, n), np.delete(truth, n), 1), values[n])
        for n in range(9)
    ]
    assert line_of_the_others(values, truth) == pytest.approx(refitted)


def test_one_command_writes_the_three_tables(cli, work, tmp_path, monkeypatch):
    monkeypatch.setattr("cropviewer.lai.other_field._PLOTS", 6)
    monkeypatch.setattr("cropviewer.lai.other_field._COLUMNS", 3)
    small = "--scenes", SCENES, "--steps", 1, "--test-scenes", SCENES, "--tuning-steps", 1
    assert cli("lai", "compare", "--out", tmp_path, "--work", work, *small) == (0, "")
    methods = {(r["scanner"], r["method"]): r for r in read_csv(tmp_path / "methods.csv")}
    assert len(methods) == 12
    conditions = read_csv(tmp_path / "conditions.csv")
    assert len({(row["scanner"], row["scan"]) for row in conditions}) == 6
    assert conditions[0]["rmse"] == methods["airborne", "PointNet++"]["rmse"]
    pooled = {r["strategy"]: r for r in read_csv(tmp_path / "strategies.csv") if r["date"] == "all"}
    assert {"simulated", "measured", "pooled", "fine-tuned", "recalibrated"} < set(pooled)
    assert {row["n"] for row in pooled.values()} == {"12"}
    errors = [float(pooled[name]["rmse"]) for name in ("simulated", "measured")]
    assert errors == sorted(errors)  # one step from nothing is no match for the shipped model
