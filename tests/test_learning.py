import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import distance_transform_edt
from scipy.spatial.distance import cdist

from cropviewer.core.errors import InputError
from cropviewer.ears.encoding import encode, farthest_first
from cropviewer.ears.examples import examples_of, simulated_views
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.mirrors import mirrored_at_random, pooled
from cropviewer.ears.model import CompletionModel, ask, new_network
from cropviewer.ears.recipes import RECIPES
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.learning.chamfer import chamfer
from cropviewer.learning.nets.pose import Pose
from cropviewer.learning.nets.scpan import PRESETS
from tests.foreign import ForeignEar, see


def test_chamfer_matches_a_direct_search():
    a, b = np.random.default_rng(0).normal(size=(2, 40, 3))
    gaps = cdist(a, b[:25])
    found = chamfer(torch.tensor(a)[None], torch.tensor(b[:25])[None])
    assert float(found) == pytest.approx(gaps.min(axis=0).mean() + gaps.min(axis=1).mean())


def test_farthest_first_is_an_order_that_starts_spread_out():
    order = farthest_first(np.column_stack([np.arange(9.0), np.zeros(9)]), 3)
    assert list(order[:3]) == [8, 0, 4]
    assert sorted(order) == list(range(9))


def test_the_paper_preset_has_the_papers_size():
    network = new_network("paper")
    encoded = encode(
        lift_fragment(*see(ForeignEar(0.2, 0.05), np.random.default_rng(0))), network.size
    )
    assert len(encoded.points) == ask(network, encoded).rings[..., 0].numel() == 2048
    assert sum(p.numel() for p in network.parameters()) * 4 / 1e6 == pytest.approx(97, rel=0.1)


def test_no_ear_is_in_two_splits():
    lengths = [
        view.body.length_m
        for split in ("train", "validation", "test")
        for view in simulated_views("maize", split, range(5))
    ]
    assert len(set(lengths)) == 15


def test_mirroring_an_example_equals_simulating_its_mirror_image():
    [view] = simulated_views("maize", "train", range(3, 4))
    camera, flip = view.frame.intrinsics, np.array([-1, 1, 1])
    frame = replace(
        view.frame,
        depth_m=view.frame.depth_m[:, ::-1],
        intrinsics=replace(camera, cx=camera.width - 1 - camera.cx),
    )
    body = replace(view.body, rings=view.body.rings[:, ::-1] * flip, axis=view.body.axis * flip)
    image = replace(view, frame=frame, mask=view.mask[:, ::-1], body=body)
    pair = examples_of([view, image], "maize", PRESETS["compact"])
    torch.manual_seed(0)
    mirrors = mirrored_at_random({k: torch.tensor(v[[0] * 40]) for k, v in pair.items()})
    nearest = int((mirrors["axis"] - torch.tensor(pair["axis"][1])).norm(dim=1).argmin())
    for name in ("axis", "center", "rings", "context"):
        assert mirrors[name][nearest].numpy() == pytest.approx(pair[name][1], abs=0.12), name
    # Products with the position give away a feature whose sign was not mirrored with it.
    mirrored, simulated = mirrors["points"][nearest].numpy(), pair["points"][1]
    moments = [points[:, :2].T @ points / len(points) for points in (mirrored, simulated)]
    assert moments[0] == pytest.approx(moments[1], abs=0.05)
    misses = (mirrors["patch"].numpy().astype(int) - pair["patch"][1]) ** 2
    assert misses[nearest].mean() < 0.1 * misses.mean()


def test_answers_to_mirror_images_pool_to_the_same_pose():
    center, axis = torch.tensor([0.1, 0.2, 0.3]), torch.tensor([0.8, 0.36, 0.48])
    signs = torch.tensor([[1, 1, 1], [-1, 1, 1], [1, -1, 1], [-1, -1, 1]])
    forward = signs[:, :1]  # a network's axis always runs toward +x, whichever end the tip is
    sizes = torch.tensor([[0.0, 1], [1, 1], [2, 1], [1, 1]])
    answer = Pose(
        center * signs, axis * signs * forward, sizes, sizes, sizes[:, 0], 3.0 * forward[:, 0]
    )
    pose = pooled([answer, answer])
    torch.testing.assert_close(pose[:3], (center, axis, torch.ones(2)))
    assert float(pose.tip_last) == 3


def test_the_patch_shows_the_leaf_and_nothing_out_of_reach():
    frame, mask = see(ForeignEar(0.2, 0.05), np.random.default_rng(0), [(0.7, 1.0)])
    patch = encode(lift_fragment(frame, mask), PRESETS["standard"]).patch
    steps = sorted(np.median(patch[3, rows, 15:25]) for rows in (np.s_[10:14], np.s_[-14:-10]))
    assert steps[0] < -30 and steps[1] > 100
    assert patch[0, 16:-16, 6:-6].mean() > 100
    frame.depth_m[distance_transform_edt(~mask) > 125] = np.nan  # where a simulated picture ends
    assert np.array_equal(encode(lift_fragment(frame, mask), PRESETS["standard"]).patch, patch)


@pytest.mark.parametrize("shape", RECIPES)
def test_a_shipped_model_is_small_and_its_card_reproduces_it(shape):
    path = shipped_model(shape)
    card = read_card(path)
    assert path.stat().st_size <= 8e6
    assert card.command.startswith(replace(RECIPES[shape], preset="compact").command)
    assert json.loads(path.with_suffix(".json").read_text())["digest"] == card.digest


def test_a_pickle_is_not_taken_for_a_model(tmp_path):
    torch.save({"weights": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not a cropviewer model"):
        CompletionModel.load(tmp_path / "model.safetensors")
