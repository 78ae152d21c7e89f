import numpy as np
import pytest

from cropviewer.learning.folds import clearly_worse, group_means, grouped_folds, out_of_fold
from cropviewer.learning.metrics import covering, r_squared, r_squared_within


def test_a_group_stays_in_one_fold_and_the_folds_are_even():
    groups = np.repeat(np.arange(0, 46, 2), 3)
    folds = grouped_folds(groups, seed=1)
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    assert sorted(np.bincount(folds[::3])) == [4, 4, 5, 5, 5]
    assert (grouped_folds(groups[::-1], seed=1) == folds[::-1]).all()
    assert (grouped_folds(groups, seed=2) != folds).any()


def test_the_mean_out_of_fold_leaves_a_cases_own_value_out():
    values, dates = np.array([1.0, 3, 10, 20, 7]), np.array([0, 0, 1, 1, 2])
    folds = np.array([0, 1, 0, 1, 1])
    means = out_of_fold(folds, lambda *rows: group_means(values, dates, *rows))
    assert means.tolist() == [3, 1, 20, 10, 5.5]


def test_knowing_only_the_date_explains_nothing_within_it():
    truth, dates = np.array([1.0, 2, 5, 6]), np.array([4, 4, 9, 9])
    means = np.array([1.5, 1.5, 5.5, 5.5])
    assert r_squared(means, truth) > 0.9
    assert r_squared_within(means, truth, dates) == pytest.approx(0)
    assert r_squared_within((means + truth) / 2, truth, dates) == pytest.approx(0.75)
    assert np.isnan(r_squared_within(means, truth, np.arange(4)))


def test_a_bound_from_few_misses_covers_nine_new_ones_in_ten():
    misses = np.random.default_rng(0).exponential(size=(2000, 20))
    covered = [row[0] <= covering(row[1:]) for row in misses]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)


def test_equal_rivals_are_seldom_told_apart_and_unequal_ones_are():
    errors, groups = np.random.default_rng(0).normal(size=(200, 2, 30)), np.arange(30)
    assert np.mean([clearly_worse(a, b, groups) for a, b in errors]) < 0.1
    assert np.mean([clearly_worse(2 * a, b, groups) for a, b in errors]) > 0.9
    assert not clearly_worse(errors[0, 0], errors[0, 0], groups)
