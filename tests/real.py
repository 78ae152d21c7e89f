"""What must hold on real input, whether the table came from the window or from a command."""

import numpy as np

from tests.conftest import read_csv


def banana_error(rows):
    [row] = rows
    return float(row["length_mm"]) / 196 - 1


def apple_figures(rows, data):
    truth = {(t["capture"], t["ear"]): t for t in read_csv(data / "captures/apples/truth.csv")}
    ratios, balls = {"YES": [], "NO": []}, {"60.0": [], "120.0": []}
    for row in (row for row in rows if row["length_mm"]):
        true = truth[row["capture"], row["ear"]]
        size = float(row["length_mm"]) + float(row["width_mm"])
        ratios[true["occluded"]].append(
            size / (float(true["axis_1_mm"]) + float(true["axis_2_mm"]))
        )
        balls.get(true["axis_1_mm"], []).append(size)
    return {
        "sized": sum(map(len, ratios.values())) / len(truth),
        "unhidden": np.median(ratios["NO"]),
        "hidden_to_unhidden": np.median(ratios["YES"]) / np.median(ratios["NO"]),
        "balls": np.mean(balls["120.0"]) / np.mean(balls["60.0"]),
    }


def check_apples(rows, data):
    figures = apple_figures(rows, data)
    assert figures["sized"] >= 0.9
    assert 0.95 <= figures["unhidden"] <= 1.2
    assert 0.9 <= figures["hidden_to_unhidden"] <= 1.1
    assert 1.8 <= figures["balls"] <= 2.25


def potato_correlation(rows, data):
    assert len(rows) == 126
    yields = {row["Plot"]: row["Yield"] for row in read_csv(data / "trials/potato/fieldData.csv")}
    pairs = [(float(r["height_m"]), float(yields[r["plot_id"]])) for r in rows if r["height_m"]]
    assert len(pairs) >= 120
    return np.corrcoef(np.transpose(pairs))[0, 1]
