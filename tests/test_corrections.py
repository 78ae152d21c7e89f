import math
from dataclasses import replace

import numpy as np
import pytest

from cropviewer.ears.correction import compare
from cropviewer.workflows.check_words import agreement
from tests.known_sizes import pairs, share_held
from tests.readings import read_as


@pytest.mark.parametrize(
    ("distort", "noise", "kind"),
    [
        (lambda size: size, 1, "none"),
        (lambda size: size, 2, "none"),
        (lambda size: 1.06 * size, 1, "scale"),
        (lambda size: 1.1 * size, 2, "scale"),
        (lambda size: 0.85 * size + 0.04, 1, "line"),
    ],
)
def test_the_right_kind_is_chosen_and_its_intervals_hold_for_new_ears(distort, noise, kind):
    rng, kinds, held = np.random.default_rng(7), [], []
    for _ in range(40):
        correction = compare(pairs(rng, 40, distort, noise)).correction
        kinds.append(correction.kind)
        held.append(share_held(correction, pairs(rng, 200, distort, noise)))
    assert kinds.count(kind) >= 30
    assert 0.87 < np.mean(held) < 0.95


@pytest.mark.parametrize("slip", [10, 0.1, 138 / 183])
def test_one_mistyped_reading_does_not_move_the_correction(slip):
    good = pairs(np.random.default_rng(1), 14, lambda size: 1.06 * size)
    typo = replace(good[0], ear="typo", true_m=good[0].true_m * slip)
    found = compare((typo, *good))
    assert found.stray == (True, *[False] * 14)
    assert found.correction.slope == compare(good).correction.slope
    assert found.correction.slope == pytest.approx(1 / 1.06, abs=0.02)


def test_more_misses_than_slips_explain_are_no_strays_and_widen_the_intervals():
    some_short = read_as([1.18 if n % 10 in (1, 4, 8) else 1 for n in range(30)])
    found = compare(some_short)
    assert not any(found.stray) and "21 of 30 intervals hold" in agreement(found)
    assert found.correction.widening == pytest.approx(math.log(1.18) / math.log(1.03), abs=0.01)
    assert agreement(found).endswith("too many to be slips: 9.")
    typo = replace(some_short[0], ear="typo", true_m=1.5)
    assert compare((typo, *some_short)).stray == (True, *[False] * 30)


def test_strays_count_against_the_intervals():
    found = compare(read_as([1] * 24 + [1.05, 1 / 1.05, 1.05] + [1.3] * 3))
    assert sum(found.stray) == 3 and "24 of 30 intervals hold" in agreement(found)
    assert found.correction.widening == pytest.approx(math.log(1.05) / math.log(1.03), abs=0.01)


def test_many_views_of_a_few_ears_are_still_a_few_ears():
    few = pairs(np.random.default_rng(2), 4, lambda size: 1.06 * size)
    untied = tuple(replace(pair, ear=number) for number, pair in enumerate(few * 5))
    assert compare(few * 5).ears == 4
    assert compare(few * 5).verdict == compare(untied).verdict == "too_few"


def test_seeing_each_ear_thrice_does_not_flatter_the_cross_validation():
    once = pairs(np.random.default_rng(3), 24, lambda size: 1.06 * size)
    assert dict(compare(once * 3).held_out_m) == pytest.approx(dict(compare(once).held_out_m))


def test_readings_in_the_wrong_unit_correct_nothing():
    found = compare(pairs(np.random.default_rng(4), 20, lambda size: 10 * size))
    assert (found.verdict, bool(found.correction)) == ("implausible", False)
