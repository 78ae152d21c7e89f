from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from safetensors.numpy import load_file

from cropviewer.core.errors import CancelledError
from cropviewer.core.progress import silent
from cropviewer.ears.judging import verdict
from cropviewer.ears.model import CompletionModel
from cropviewer.ears.scenes import Scenes
from cropviewer.ears.shapes import SHAPES
from cropviewer.ears.specimens import Collection, Specimen, count_known, marks_of
from cropviewer.learning.cards import read_card, save_model, shipped_model
from cropviewer.learning.nets.scpan import PRESETS
from cropviewer.learning.verdicts import contest
from cropviewer.workflows.models import tune_ears
from cropviewer.workflows.own_ears import collect_project, collect_scans
from tests.foreign import ForeignEar
from tests.own_crop import LENGTHS_M, make_project, scan

MAIZE = SHAPES["maize"]
BABY_LENGTHS_M = 0.06, 0.065, 0.07, 0.075, 0.08


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """Baby corn in millimetres, as OBJ, PLY and text. Ear 0 is saved twice, and one file is bad."""
    folder = tmp_path_factory.mktemp("scans")
    ears = [1000 * scan(ForeignEar(n, n / 4), 180, points=900) for n in BABY_LENGTHS_M]
    for number, points in enumerate(ears[:3]):
        np.savetxt(folder / f"ear{number}.xyz", points)
    np.savetxt(folder / "ear0.obj", ears[0], "v %f %f %f", footer="f 1 2 3", comments="")
    np.savetxt(folder / "ear3.OBJ", ears[3], "v  %f\t%f %f 0.5 0.5 0.5\r\nvn 0 0 1\r")
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\nelement vertex 900\n{axes}end_header"
    np.savetxt(folder / "ear4.ply", ears[4], header=header, comments="")
    (folder / "broken.ply").write_text("ply\n")
    return folder


@pytest.fixture(scope="module")
def collection(scans):
    return collect_scans(scans, "Millimetres", MAIZE, silent)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr("cropviewer.ears.training._FEWEST_HELD_OUT", 5)
    small = dict.fromkeys(PRESETS, (8, 2e-3))
    monkeypatch.setattr("cropviewer.ears.training._BATCH_AND_RATE", small)


def test_scans_of_every_format_are_read_in_the_stated_unit(collection):
    assert [len(specimen.bodies) for specimen in collection.specimens] == [2, 1, 1, 1, 1]
    lengths = [specimen.bodies[-1].length_m for specimen in collection.specimens]
    assert lengths == pytest.approx(BABY_LENGTHS_M, rel=0.03)
    assert [note[:19] for note in collection.notes] == ["Left out broken.ply"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "do not say their unit"),
        (("--unit", "m"), "over 500 mm long. Check the unit"),
        (("--unit", "mm", "--simulated-share", 0), "from 0.1 to 0.9"),
        (("--unit", "mm", "--steps", 0), "1 to 10,000,000 steps"),
    ],
)
def test_the_command_names_what_is_wrong(cli, scans, tmp_path, options, cause):
    code, error = cli("ears", "tune", scans, "--out", tmp_path / "m.safetensors", *options)
    assert code == 1
    assert cause in error
    assert not list(tmp_path.iterdir())


def test_views_of_one_plant_are_one_ear_and_a_hidden_ear_is_left_out(tmp_path):
    found = collect_project(make_project(tmp_path), MAIZE, silent)
    views = {specimen.name: len(specimen.bodies) for specimen in found.specimens}
    assert views == {f"plot 7 plant {plant}": 1 + (plant == 0) for plant in range(5)}
    assert found.lengths_m == pytest.approx((LENGTHS_M[0], LENGTHS_M[-1]), rel=0.03)
    assert found.notes == ("Left out leafy ear 1: Something hides part of it.",)


def test_each_ear_is_in_one_split_and_a_known_one_never_tests():
    names = [str(number) for number in range(20)]
    collection = Collection(tuple(Specimen(name, ()) for name in names), "")
    splits = {split: [s.name for s in ears] for split, ears in collection.split(0).items()}
    assert sorted(sum(splits.values(), [])) == sorted(names)
    assert [len(splits[split]) for split in ("train", "validation", "test")] == [12, 4, 4]
    again = collection.split(1, splits["train"], splits["validation"])
    for split, ears in again.items():
        assert {specimen.name for specimen in ears} == set(splits[split])


def test_an_ear_is_known_again_under_a_new_name(collection):
    first = collection.split(0)
    renamed = tuple(replace(one, name=f"plant {one.name}") for one in collection.specimens)
    known = marks_of(first["train"]), marks_of(first["validation"])
    for seed in range(5):
        [test] = replace(collection, specimens=renamed).split(seed, *known)["test"]
        assert test.name == f"plant {first['test'][0].name}"


def test_training_views_are_stretched_each_way_and_test_views_are_not(collection):
    [body] = (specimen := collection.specimens[1]).bodies

    def stretches(split):
        with mock.patch("cropviewer.ears.scenes.random_view", lambda rng, crop, body: body):
            seen = list(Scenes("maize", split, 60, 0, (specimen,)).views(range(60)))
        return np.array([(b.length_m / body.length_m, b.width_m / body.width_m) for b in seen])

    assert stretches("test") == pytest.approx(1)
    train = stretches("train")
    assert [*train.min(axis=0), *train.max(axis=0)] == pytest.approx([0.8, 0.8, 1.2, 1.2], abs=0.04)
    assert abs(np.corrcoef(train.T)[0, 1]) < 0.4


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ([-5, -5.1], "Too few ears"),
        ([-5, -4, 1], "could be chance"),
        ([-5, -4, -6], "Use the new model"),
        ([1, 2, 1.5, 1], "the new one is worse"),
    ],
)
def test_the_verdict_counts_ears_and_not_their_views(changes, advice):
    ears = np.arange(100 * len(changes)) % len(changes)
    found = contest("the ears", ears, np.full(len(ears), 9.0), 9 + np.array(changes)[ears], {})
    assert found.count == len(changes)
    assert advice in verdict(found)


def test_an_interrupted_command_resumes_and_learns_the_new_sizes(cli, scans, collection, tmp_path):
    work, whole, out = tmp_path / "work", tmp_path / "a.safetensors", tmp_path / "b.safetensors"
    options = {"unit": "mm", "views": 50, "steps": 4, "work": work}
    command = ["ears", "tune", scans, "--out", out]
    command += [word for name, value in options.items() for word in (f"--{name}", value)]

    def interrupt(curves):
        if curves.step == 2:
            raise CancelledError

    with mock.patch("cropviewer.workflows.models.collect_scans", return_value=collection):
        card = tune_ears(scans, whole, **options)
        assert "No run with these options" in cli(*command, "--keep-best")[1]
        with pytest.raises(CancelledError):
            tune_ears(scans, out, **options, watch=interrupt)
        assert not out.exists()
        with mock.patch("cropviewer.cli.terminal.tqdm.write") as told:
            assert cli(*command) == (0, "")
    assert told.call_args_list[0].args == ("Resuming at step 2 of 4.",)
    assert read_card(out).digest == card.digest
    assert not list(work.glob("checkpoint*"))

    shortest, longest = CompletionModel.load(out).shape.length_m
    assert 0.8 * 0.058 < shortest < 0.8 * 0.072
    assert longest == MAIZE.length_m[1]
    assert count_known(collection.specimens, card.learned_from) == 3
    before, after = card.comparison.contests[0].figures["length_error_pct"]
    assert after < before
    widths = (one.settings["margin_factors"] for one in (card, read_card(shipped_model("maize"))))
    assert np.greater_equal(*widths).all()
    assert card.comparison.rival == read_card(shipped_model("maize")).id
    assert [contest.outcome == "too few" for contest in card.comparison.contests] == [True, False]


def test_training_on_simulation_gives_a_usable_model(cli, tmp_path):
    out = tmp_path / "mine.safetensors"
    options = "--shape", "round", "--ears", 50, "--steps", 2, "--work", tmp_path / "work"
    against = "--against", shipped_model("round")
    with (
        mock.patch("cropviewer.ears.training._FEWEST_HELD_OUT", 20),
        mock.patch("cropviewer.ears.prior._STEPS", 200),
    ):
        assert cli("ears", "train", "--out", out, *options, *against) == (0, "")
    assert CompletionModel.load(out).network.prior_codes.abs().sum() > 0
    card = read_card(out)
    assert card.scores["measured_pct"] > 80
    assert card.scores["unhidden_volume_error_pct"] < 40
    assert card.comparison.verdict.startswith("Keep the current model")


def test_a_compact_model_as_first_released_gains_a_patch_network_and_keeps_its_own(cli, tmp_path):
    shipped, first, out = (
        shipped_model("maize"),
        tmp_path / "a.safetensors",
        tmp_path / "b.safetensors",
    )
    weights = {k: v for k, v in load_file(shipped).items() if not k.startswith("patch.")}
    settings = {"preset": "compact", "margin_factors": (2.1, 2.2)}
    save_model(first, weights, replace(read_card(shipped), settings=settings))
    train = "ears", "train", "--out", out, "--ears", 50, "--steps", 3, "--work", tmp_path
    assert "from a compact one" in cli(*train, "--patch-for", shipped)[1]
    assert cli(*train, "--patch-for", first) == (0, "")
    patched = load_file(out)
    assert all(np.array_equal(patched[name], values) for name, values in weights.items())
    assert patched["patch.pose.0.weight"].any()


def test_the_same_weights_with_other_intervals_are_another_model(tmp_path):
    card, weights = read_card(shipped_model("maize")), {"w": np.zeros(1)}
    cards = [replace(card, settings={"margin_factors": (n, n)}) for n in (1, 2)]
    assert len({save_model(tmp_path / "m.safetensors", weights, c).digest for c in cards}) == 2
