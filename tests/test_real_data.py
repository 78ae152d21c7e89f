import numpy as np
import pytest

from tests.accuracy import banana_error, check_apples, potato_correlation
from tests.conftest import read_csv

pytestmark = pytest.mark.usefixtures("shared_encodings", "shared_surveys")


def measure(cli, folder, out, *options):
    clicks = "--prompts", folder / "prompts.csv"
    assert cli("ears", "measure", folder / "captures", *clicks, "--out", out, *options)[0] == 0
    return read_csv(out)


def test_one_click_measures_the_banana(cli, real_data, tmp_path):
    assert (
        abs(banana_error(measure(cli, real_data / "captures/banana", tmp_path / "out.csv"))) <= 0.08
    )


def test_hidden_apples_measure_like_unhidden_ones(cli, real_data, tmp_path):
    rows = measure(cli, real_data / "captures/apples", tmp_path / "out.csv", "--shape", "round")
    check_apples(rows, real_data)


@pytest.mark.parametrize(("bare_soil", "least"), [(True, 0.55), (False, 0.5)])
def test_potato_height_follows_yield(cli, real_data, tmp_path, bare_soil, least):
    potato, out = real_data / "trials/potato", tmp_path / "out.csv"
    options = ["--plots", potato / "potato_plot_endpoints.csv", "--out", out]
    options += ["--ground", potato / "potato_bare_soil.laz"] * bare_soil
    assert cli("plots", "measure", potato / "potato_canopy.laz", *options) == (0, "")
    assert potato_correlation(read_csv(out), real_data) >= least


def test_potato_heights_hold_without_the_bare_soil_flight(cli, real_data, tmp_path):
    potato, heights_m = real_data / "trials/potato", []
    for ground in ([], ["--ground", potato / "potato_bare_soil.laz"]):
        options = "--plots", potato / "potato_plots.geojson", "--out", tmp_path / "out.csv"
        assert cli("plots", "measure", potato / "potato_canopy.laz", *options, *ground)[0] == 0
        # A plot that gets no height counts as 0, and so against the result.
        heights_m.append([float(row["height_m"] or 0) for row in read_csv(tmp_path / "out.csv")])
    assert np.sqrt(np.mean(np.subtract(*heights_m) ** 2)) <= 0.04
