import numpy as np
import pytest

from cropviewer.plots.season import Season, agreement
from cropviewer.workflows.ear_summary import summarise_ears


def season():
    rng = np.random.default_rng(0)
    values = np.outer(np.linspace(0.7, 1.3, 40), [0.2, 0.5, 0.8, 1.0]) + rng.normal(
        0, 0.004, (40, 4)
    )
    return Season([str(number) for number in range(40)], list("abcd"), values)


def test_an_even_trial_has_no_outliers():
    assert season().outliers() == []


def test_outliers_stand_out_from_the_trial_or_from_their_own_curve():
    found = season()
    found.values[20, 1] = 2.0
    found.values[39, 2] = found.values[0, 2]  # the tallest plot, as short as the shortest
    found.values[5, :2] = np.nan
    outliers = found.outliers()
    assert [(one.plot_id, one.survey, one.against) for one in outliers] == [
        ("20", "b", "trial"),
        ("39", "c", "curve"),
    ]
    assert outliers[1].expected == pytest.approx(1.04, abs=0.04)


def test_group_means_pass_over_unknown_values():
    found = Season(list("pqrs"), list("ab"), np.array([[1, 2], [3, np.nan], [5, np.nan], [9, 9]]))
    means = found.group_means({"p": "x", "q": "x", "r": "y"})
    np.testing.assert_equal(means, {"x": [2, 2], "y": [5, np.nan]})


def test_agreement_with_readings():
    fit = agreement(np.array([10, 20, 30, 40]), np.array([1.1, 1.9, 2.9, 4.1]))
    assert (fit.slope, fit.intercept, fit.rmse) == pytest.approx((0.1, 0, 0.1), abs=1e-9)
    assert fit.r == pytest.approx(np.sqrt(5 / 5.04))
    assert agreement(np.ones(5), np.arange(5)) is None


def test_views_of_one_ear_are_averaged_first_and_husks_kept_apart():
    def ear(capture, plant, length_mm, husk="husked", plot="007", number=1):
        sizes = {"length_mm": length_mm, "width_mm": 50, "volume_cm3": 300}
        names = {"capture": capture, "ear": number, "plot_id": plot, "plant_id": plant}
        return names | sizes | {"husk": husk, "flags": "far" * (capture == "a")}

    ears = [
        ear("a", "1", 190),
        ear("b", "1", 200),
        ear("c", "1", 210),
        ear("c", "1", 100, number=2),
    ]
    ears += [ear("d", "", 150), ear("e", "1", 260, "in_husk"), ear("f", "3", None)]
    husked, in_husk = summarise_ears([*ears, ear("g", "1", 500, plot=None)])
    assert (husked["n"], husked["views"], husked["flagged_views"]) == (3, 5, 1)
    assert (husked["length_mean_mm"], husked["length_sd_mm"]) == (150, 50)
    assert (in_husk["plot_id"], in_husk["length_mean_mm"], in_husk["length_sd_mm"]) == (
        "007",
        260,
        None,
    )
