from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from cropviewer.core.ears import EarResult
from cropviewer.core.geometry import sphere_rings, unit
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.measure import angles_deg, measure_ear
from cropviewer.ears.model import CompletionModel
from cropviewer.ears.shapes import closed, rounded, size_along, size_by_calipers, volume_m3
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.simulate.captures.bodies import random_ear, random_fruit
from cropviewer.workflows.ear_tasks import load_model
from cropviewer.workflows.models import evaluate_ears
from tests.accuracy import foreign_errors
from tests.foreign import ForeignEar, see

EAR = ForeignEar(0.2, 0.05)
CODEC = TypeAdapter(EarResult)


def measure(ear, leaves=(), shape="maize", change=lambda frame, mask: (frame, mask)):
    frame, mask = change(*see(ear, np.random.default_rng(1), leaves))
    return measure_ear(frame, mask, load_model(shipped_model(shape))).result


def test_smeared_depth_stays_out_of_the_fragment():
    frame, mask = see(EAR, np.random.default_rng(0), [(0.4, 0.6)], smear_px=9)
    assert np.nanmax(frame.depth_m[mask]) - np.nanmin(frame.depth_m[mask]) > 4 * EAR.width_m
    fragment = lift_fragment(frame, mask)
    points = np.vstack([fragment.points, fragment.outline.points])
    assert np.ptp(points, axis=0)[:2] == pytest.approx((0.05, 0.2), rel=0.07)
    assert np.ptp(points[:, 2]) < EAR.width_m


def test_the_outline_tells_a_leaf_from_the_ears_own_edge():
    outline = lift_fragment(*see(EAR, np.random.default_rng(0), [(0.7, 1.2)])).outline
    up, down = outline.outward[:, 1] < -0.8, outline.outward[:, 1] > 0.8
    assert np.median(outline.step[up, 1]) < -0.5
    assert np.median(outline.step[down, 1]) > 0.5


def test_a_piece_of_the_background_in_the_mask_is_left_out():
    def leak(frame, mask):
        mask[20:45, 300:325] = True
        frame.depth_m[10:55, 290:335] = 2.5
        return frame, mask

    assert measure(EAR, change=leak).measurement.length_m == pytest.approx(0.2, rel=0.03)


@pytest.mark.parametrize(("row", "depth_m"), [(60, 1.4), (3, 0.6)], ids=["behind", "far off"])
def test_a_speck_that_cannot_be_the_ear_is_left_out(row, depth_m):
    def speck(frame, mask):
        mask[row : row + 3, 310:330] = True
        frame.depth_m[: row + 20] = depth_m
        return frame, mask

    ear = replace(EAR, center=(0, 0.13 * (row < 10), 0.7))
    assert measure(ear, change=speck).measurement.length_m == pytest.approx(0.2, rel=0.02)


def test_a_sliver_of_the_tip_beyond_a_leaf_counts():
    frame, mask = see(EAR, np.random.default_rng(0), [(0.6, 0.98)])
    fragment = lift_fragment(frame, mask)
    assert np.ptp(fragment.points[:, 1]) < 0.15
    assert np.ptp(fragment.outline.points[:, 1]) == pytest.approx(0.2, rel=0.04)


def test_sizes_and_volume_of_a_known_solid():
    ellipsoid = closed(rounded(sphere_rings(48, 12))) * (0.1, 0.03, 0.02)
    along, calipers = size_along(ellipsoid, np.eye(3)[0]), size_by_calipers(ellipsoid, np.eye(3)[0])
    assert (along.length_m, along.width_m) == pytest.approx((0.2, 0.06), rel=0.005)
    assert (calipers.length_m, calipers.width_m) == pytest.approx((0.2, 0.04), rel=0.02)
    assert volume_m3(ellipsoid) == pytest.approx(4 / 3 * np.pi * 0.1 * 0.03 * 0.02, rel=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_the_simulators_truth_matches_its_surface(seed):
    rng = np.random.default_rng(seed)
    ear, fruit = random_ear(rng, in_husk=seed % 2), random_fruit(rng)
    size = size_along(ear.rings, ear.axis)
    assert (size.length_m, size.width_m) == pytest.approx((ear.length_m, ear.width_m), rel=0.005)
    for body in (ear, fruit):
        assert volume_m3(closed(body.rings)) == pytest.approx(body.volume_m3, rel=0.02)


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        ((0, -1, 0), (0, 0, 0)),
        ((1, 0, 0), (0, 90, 90)),
        ((-1, 1, 0), (0, -135, 135)),
        ((0, -1, 1), (45, 0, 45)),
    ],
)
def test_angles_follow_the_documented_conventions(axis, expected):
    assert angles_deg(unit(np.array(axis)), (0, 9.8, 0)) == pytest.approx(expected)
    assert angles_deg(unit(np.array(axis)), None)[2] is None


def test_a_leaning_ear_in_two_pieces_gets_its_size_and_pose():
    ear = replace(EAR, axis=tuple(unit(np.array([0.5, 0.8, -0.3]))), center=(0.1, -0.05, 0.8))
    result = measure(ear, [(0.35, 0.6)])
    found, rotation = result.measurement, np.array(result.measurement.rotation)
    assert (found.length_m, found.width_m) == pytest.approx((0.2, 0.05), rel=0.05)
    assert found.volume_m3 == pytest.approx(ear.volume_m3, rel=0.12)
    assert found.center_m == pytest.approx(ear.center, abs=0.006)
    assert rotation[:, 0] @ ear.axis > np.cos(np.radians(4))
    assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-6)
    assert np.linalg.det(rotation) == pytest.approx(1)
    assert found.box_m[0] == pytest.approx(found.length_m)
    assert found.hidden_fraction == pytest.approx(0.29, abs=0.07)
    assert result.flags == ()


def test_a_hidden_end_is_completed_flagged_and_less_certain():
    whole, cut = measure(EAR), measure(EAR, [(0.75, 1.1)])
    assert "end_hidden" in cut.flags
    assert cut.measurement.length_m == pytest.approx(0.2, rel=0.12)
    assert np.ptp(cut.measurement.length_range_m) > 2 * np.ptp(whole.measurement.length_range_m)


@pytest.mark.parametrize(
    ("flag", "ear"),
    [
        ("cut_by_frame", replace(EAR, center=(0, -0.19, 0.7))),
        ("far", replace(EAR, center=(0, 0, 2.2))),
        ("unusual_size", ForeignEar(0.5, 0.1, center=(0, 0, 1.2))),
        ("end_on", replace(EAR, axis=(0.34, 0, 0.94))),
    ],
)
def test_a_doubtful_ear_is_flagged(flag, ear):
    assert flag in measure(ear).flags


@pytest.mark.parametrize(
    ("flag", "change"),
    [
        ("empty_mask", lambda frame, mask: (frame, mask & False)),
        ("no_depth", lambda frame, mask: (replace(frame, depth_m=frame.depth_m * np.nan), mask)),
    ],
)
def test_an_ear_that_cannot_be_measured_has_no_numbers(flag, change):
    result = measure(EAR, change=change)
    assert (result.measurement, result.flags) == (None, (flag,))


@pytest.mark.parametrize("shape", ["maize", "round"])
def test_any_scribble_gives_a_finite_answer_or_a_flag(shape):
    rng, model = np.random.default_rng(2), load_model(shipped_model(shape))
    frame, _ = see(EAR, rng)
    masks = np.zeros((5, 480, 640), bool)
    masks[0], masks[1, 200], masks[2, :6, :6] = True, True, True
    masks[3], masks[4, 100:400:2, 320] = rng.random((480, 640)) < 0.01, True
    for mask in masks:
        result = measure_ear(frame, mask, model).result
        assert result.flags
        assert CODEC.validate_json(CODEC.dump_json(result)) == result


def test_a_wild_answer_from_the_network_stays_finite_and_flagged():
    model = CompletionModel.load(shipped_model("maize"))
    model.network.pose[-1].bias.data[6:10] = 500
    result = measure_ear(*see(EAR, np.random.default_rng(0)), model).result
    assert "poor_fit" in result.flags
    assert CODEC.validate_json(CODEC.dump_json(result)) == result


def test_a_half_hidden_ball_keeps_its_diameter():
    ball = ForeignEar(0.075, 0.075, taper=0, bluntness=2)
    found = measure(ball, [(0.55, 1.3)], "round").measurement
    assert (found.length_m, found.width_m) == pytest.approx((0.075, 0.075), rel=0.08)
    assert found.length_m >= found.width_m


@pytest.mark.parametrize("end_hidden", [False, True])
def test_accuracy_on_ears_from_an_unrelated_generator(end_hidden):
    found = foreign_errors(40, end_hidden)
    if end_hidden:
        assert found["length"] <= 0.08
        assert found["flagged"] >= 0.95
    else:
        assert found["length"] <= 0.012
        assert found["width"] <= 0.02
        assert found["flagged"] <= 0.1
    assert found["center_m"] <= 0.008
    assert found["axis_deg"] <= 5


def test_the_shipped_model_still_scores_as_its_card_says():
    card, scores = (
        read_card(shipped_model("maize")),
        evaluate_ears(shipped_model("maize"), ears=300),
    )
    for name in ("ends_visible_length_error_pct", "end_hidden_length_error_pct", "center_error_mm"):
        assert scores[name] == pytest.approx(card.scores[name], rel=0.3)
    assert 85 <= scores["length_interval_covers_pct"] <= 95
    for group in ("ends_visible", "end_hidden", "over_half_hidden"):
        for size in ("length", "width"):
            name = f"{group}_{size}_interval_covers_pct"
            assert 85 <= card.scores[name] <= 95
            assert scores[name] >= 80  # of as few as 67 ears
