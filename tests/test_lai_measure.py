"""From survey files to each plot's LAI."""

import subprocess
import sys
from dataclasses import replace

import laspy
import numpy as np
import pytest

from cropviewer.core.clouds import Cloud
from cropviewer.core.plots import Plot
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.layouts import write_layout
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.workflows.lai import measure_lai
from tests.conftest import read_csv
from tests.maize import TRIPOD, maize_field, maize_trial

pytestmark = pytest.mark.usefixtures("shared_surveys")

VALUES = "lai", "lai_low", "lai_high", "lai_beer_lambert"
SQUARE = Plot("1", (2, 1), (2, 3), 2)


@pytest.fixture
def stand(shared_folder):
    return maize_field(shared_folder)


@pytest.fixture
def measured(stand, tmp_path):
    """The first row for a file, a LasData or points (n, 3). Its `problems` are the warnings."""

    def measure(cloud, plots=None, **options):
        path = tmp_path / "made.las"
        if isinstance(cloud, np.ndarray):
            write_cloud(path, Cloud(*cloud.T))
        elif isinstance(cloud, laspy.LasData):
            cloud.write(path)
        else:
            path = cloud
        write_layout(tmp_path / "plots.csv", plots or stand.plots)
        report = measure_lai([path], tmp_path / "plots.csv", tmp_path / "lai.csv", **options)
        return dict.fromkeys(VALUES) | report.rows[0] | {"problems": " ".join(report.problems)}

    return measure


def refused(row, flag):
    return flag in row["flags"].split(";") and all(row[name] is None for name in VALUES)


def kept(las, which):
    return laspy.LasData(las.header, las.points[np.asarray(which)])


def turbid(lai, per_m2=1000, seed=0):
    """Single returns from 4 x 4 m of random leaves, by Beer-Lambert's law, and 1 m of bare soil."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, (4, 5), (20 * per_m2, 2)).T
    depth = rng.exponential(2 / lai, len(x)) if lai else np.ones(len(x))
    heights = np.where((depth < 1) & (y < 4), 1.6 - 1.3 * depth, 0)
    return np.column_stack([x, y, heights + 0.03 * x + rng.normal(0, 0.005, len(x))])


def test_a_trial_gets_a_row_for_each_plot(cli, shared_folder, tmp_path):
    trial, out = maize_trial(shared_folder), tmp_path / "lai.csv"
    (tmp_path / "book.csv").write_text("plot_id,genotype,LAI\n101,B73,2.5\n102,Mo17,3\n")
    options = "--plots", trial.layout, "--out", out, "--book", tmp_path / "book.csv"
    assert cli("lai", "measure", trial.airborne, *options)[0] == 0
    rows = read_csv(out)
    assert [*rows[0]][:9] == ["plot_id", "survey", "date", *VALUES, "flags", "model"]
    assert (rows[0]["date"], rows[0]["genotype"], rows[0]["LAI_book"]) == (
        "2026-07-01",
        "B73",
        "2.5",
    )
    assert {row["model"] for row in rows} == {read_card(shipped_model("lai-airborne")).id}
    assert {row["flags"] for row in rows} == {""}
    lai, low, high, plain = np.array([[float(row[name]) for row in rows] for name in VALUES])
    truth = [trial.lai[row["plot_id"]] for row in rows]
    assert plain == pytest.approx(truth, rel=0.25)
    assert lai == pytest.approx(truth, rel=0.3)
    assert ((low < lai) & (lai < high)).all()


def test_each_return_counts_as_its_share_of_a_pulse(stand, measured):
    las = laspy.read(stand.airborne)
    las = kept(las, stand.plots[0].covers(las.xyz))
    pulses = len(np.unique(las.gps_time))
    on_soil = np.sum(1 / np.array(las.number_of_returns)[las.xyz[:, 2] < 0.07])
    expected = -2 * np.log(on_soil / pulses)
    assert abs(-2 * np.log(np.mean(las.xyz[:, 2] < 0.07)) - expected) > 0.05  # by points
    assert measured(stand.airborne)["lai_beer_lambert"] == pytest.approx(expected, abs=0.01)


def test_slanting_pulses_are_given_their_longer_path(measured, tmp_path):
    write_cloud(tmp_path / "a.las", Cloud(*turbid(3).T))
    las = laspy.read(tmp_path / "a.las")
    for angle_deg, flags in (-40, ""), (60, "steep_scan"):
        las.scan_angle[:] = round(angle_deg / 0.006)
        row = measured(las, [SQUARE])
        assert row["lai_beer_lambert"] == pytest.approx(3 * np.cos(np.radians(angle_deg)), abs=0.1)
        assert row["flags"] == flags


@pytest.mark.parametrize("kind", ["airborne", "tripod"])
def test_the_place_and_the_classes_make_no_difference(stand, measured, kind):
    path, far = getattr(stand, kind), np.array([500_001.3, 4_800_002.7, 300])

    def scanner(place):
        return tuple(place) if kind == "tripod" else None

    here = measured(path, scanner=scanner(TRIPOD))
    assert here["lai_beer_lambert"] == pytest.approx(stand.lai["1"], rel=0.2)
    assert (here["flags"], here["sensor"]) == ("", kind)
    las = laspy.read(path)
    las.header.offsets = las.points.offsets = las.header.offsets + far
    las.classification[:] = 7
    there = measured(las, [Shift(*far[:2]).of_plot(stand.plots[0])], scanner=scanner(far + TRIPOD))
    assert there["lai_beer_lambert"] == pytest.approx(here["lai_beer_lambert"], abs=0.01)
    assert there["lai"] == pytest.approx(here["lai"], rel=0.03)


def test_a_position_in_feet_with_a_minus_sign_or_from_the_table(cli, stand, measured, tmp_path):
    write_cloud(tmp_path / "feet.las", Cloud(*laspy.read(stand.tripod).xyz.T / 0.3048))
    (tmp_path / "plots.csv").write_text("plot_id,x1,y1,x2,y2,width_m\n1,0,-3.937,0,3.937,2.25\n")
    place = [f"{value / 0.3048:.3f}" for value in TRIPOD]
    (tmp_path / "surveys.csv").write_text(f"file,x,y,z,Sensor\nfeet.las,{','.join(place)},TLS\n")
    options = "--plots", tmp_path / "plots.csv", "--out", tmp_path / "feet.csv", "--units", "ft"
    found = []
    for said in (
        (tmp_path / "feet.las", "--scanner", *place),
        ("--surveys", tmp_path / "surveys.csv", "--sensor", "airborne"),
    ):
        assert cli("lai", "measure", *said, *options, "--z-units", "ft")[0] == 0
        found.append(float(read_csv(tmp_path / "feet.csv")[0]["lai_beer_lambert"]))
    expected = measured(stand.tripod, scanner=TRIPOD)["lai_beer_lambert"]
    assert found == pytest.approx([expected] * 2, abs=0.02)


def test_a_position_taken_with_a_tape_is_sharpened(stand, measured):
    exact, taped = (measured(stand.tripod, scanner=at) for at in (TRIPOD, (-0.42, 0.2, 1.55)))
    assert taped["lai_beer_lambert"] == pytest.approx(exact["lai_beer_lambert"], abs=0.02)


@pytest.mark.parametrize(
    ("kind", "position", "flag", "cause"),
    [
        ("tripod", (-0.3, 0.1, -1.7), "bad_scanner", "1.7 m under the ground"),
        ("tripod", (500_000, 0, 1.7), "bad_scanner", "far from the points"),
        ("tripod", (1.5, 1.5, 1.7), "not_one_scan", "Check the position"),
        ("airborne", TRIPOD, "not_one_scan", "If the survey was flown"),
    ],
)
def test_a_position_that_does_not_fit_gives_its_cause(stand, measured, kind, position, flag, cause):
    row = measured(getattr(stand, kind), scanner=position)
    assert refused(row, flag)
    assert cause in row["problems"]


def test_a_tripod_with_no_position_is_recognised(stand, measured):
    whole = laspy.read(stand.tripod).xyz
    cropped = whole[np.abs(whole[:, :2]).max(axis=1) < 2]
    for points in whole, cropped, np.vstack([cropped, cropped + (4, 0, 0)]):
        assert refused(measured(points), "no_scanner")


def test_overlaps_and_hovering_are_not_taken_for_a_tripod(shared_folder, measured):
    trial, rng = maize_trial(shared_folder), np.random.default_rng(0)
    points = laspy.read(trial.airborne).xyz
    x, y, _ = points.T
    for density in 0.3 + 2 * np.exp(-(x**2) / 4), 0.3 + 6 * np.exp(-(x**2 + y**2) / 4.5):
        uneven = points.repeat(rng.poisson(density), axis=0)
        row = measured(uneven + rng.normal(0, 0.003, uneven.shape), trial.plots[11:12])
        assert row["sensor"] == "airborne"
        assert row["lai_beer_lambert"] == pytest.approx(trial.lai["204"], rel=0.3)


def test_what_a_tripod_does_not_see_is_flagged(stand, measured):
    points = laspy.read(stand.tripod).xyz
    half = points[points[:, 1] > TRIPOD[1]]  # the scanner turned through 180°
    whole, part = (measured(each, scanner=TRIPOD) for each in (points, half))
    assert part["flags"] == "partly_seen"
    assert part["lai_beer_lambert"] == pytest.approx(whole["lai_beer_lambert"], rel=0.25)
    behind = Plot("1", (0, -2), (0, TRIPOD[1] + 0.1), 2)
    assert refused(measured(half, [behind], scanner=TRIPOD), "not_seen")


def test_a_surface_gets_no_number_but_bare_xyz_from_a_laser_does(stand, measured):
    assert refused(measured(stand.photos), "no_pulses")
    assert refused(measured(laspy.read(stand.photos).xyz), "no_pulses")
    assert refused(measured(stand.airborne, sensor="photos"), "no_pulses")
    las = laspy.read(stand.airborne)
    plain = measured(las.xyz[np.array(las.return_number) == 1])
    assert plain["flags"] == ""
    assert plain["lai_beer_lambert"] == pytest.approx(stand.lai["1"], rel=0.35)


def test_colours_hide_a_laser_only_if_nothing_else_shows_it(stand, measured):
    las = laspy.convert(laspy.read(stand.airborne), point_format_id=7)
    las.green = np.arange(len(las)) % 65_536
    assert measured(las)["lai"] is not None
    las = kept(las, np.array(las.return_number) == 1)
    las.number_of_returns[:], las.scan_angle[:], las.gps_time[:] = 1, 0, 0
    assert refused(measured(las), "no_pulses")
    assert measured(las, sensor="airborne")["lai"] is not None


def test_a_raster_has_no_pulses_whatever_is_said_of_it(measured, tmp_path):
    heights = np.random.default_rng(0).choice([0, 1.5], (80, 80))
    header = "ncols 80\nnrows 80\nxllcorner 0\nyllcorner 0\ncellsize 0.05"
    np.savetxt(tmp_path / "a.asc", heights, "%.2f", header=header, comments="")
    assert refused(measured(tmp_path / "a.asc", [SQUARE], sensor="airborne"), "no_pulses")


def test_the_real_potato_trial_has_no_pulses(real_data, tmp_path):
    folder = real_data / "trials" / "potato"
    layout = folder / "potato_plot_endpoints.csv"
    rows = measure_lai([folder / "potato_canopy.laz"], layout, tmp_path / "lai.csv").rows
    assert len(rows) == 126
    assert all(refused(dict.fromkeys(VALUES) | row, "no_pulses") for row in rows)


def test_exports_that_left_returns_out(stand, measured):
    las = laspy.read(stand.airborne)
    number, returns, z = np.array(las.return_number), np.array(las.number_of_returns), las.xyz[:, 2]
    firsts = las.xyz[(number == 1) & stand.plots[0].covers(las.xyz)]
    row = measured(kept(las, number == 1))
    expected = -2 * np.log(np.mean(firsts[:, 2] < 0.07))
    assert (row["lai_beer_lambert"], row["flags"]) == (pytest.approx(expected, abs=0.01), "")
    assert refused(measured(kept(las, number == returns)), "returns_missing")
    assert refused(measured(kept(las, z > 0.05)), "no_ground_returns")
    assert refused(measured(las.xyz[z > 0.05]), "no_ground_returns")
    lossy = measured(kept(las, np.random.default_rng(0).random(len(z)) < 0.9))
    whole = measured(las)["lai_beer_lambert"]
    assert (lossy["lai_beer_lambert"], lossy["flags"]) == (pytest.approx(whole, abs=0.05), "")


def test_a_cloud_thinned_to_voxels_gets_no_number(shared_folder, measured):
    trial = maize_trial(shared_folder)
    points = laspy.read(trial.airborne).xyz
    firsts = np.unique(np.floor(points / 0.05) @ (1, 1e4, 1e8), return_index=True)[1]
    row = measured(points[firsts], trial.plots)
    assert refused(row, "thinned")
    assert "5 cm" in row["problems"]


def test_a_canopy_that_no_pulse_gets_through_has_only_a_lower_bound(measured):
    row = measured(turbid(18), [SQUARE])
    assert "no_ground_returns" in row["flags"]
    assert row["lai"] is row["lai_high"] is row["lai_beer_lambert"] is None
    assert 2 < row["lai_low"] < 9  # what flat leaves would need


def test_birds_and_noise_change_nothing_and_bare_soil_is_zero(measured):
    for lai in 0, 2:
        points = turbid(lai)
        points[::200, 2] += np.resize([15, -4, 6], len(points[::200]))
        row = measured(points, [SQUARE])
        assert row["lai_beer_lambert"] == pytest.approx(lai, abs=0.05 * lai)
        assert row["flags"] == ("" if lai else "no_canopy")
        assert lai or row["lai"] == row["lai_low"] == 0


def test_scans_and_canopies_unlike_the_training_are_flagged(measured):
    assert "sparse_scan" in measured(turbid(2, per_m2=35), [SQUARE])["flags"]
    assert "unusual_canopy" in measured(turbid(2) * (1, 1, 4), [SQUARE])["flags"]
    half_off = measured(turbid(2), [replace(SQUARE, start=(4, 1), end=(4, 3))])
    assert half_off["flags"] == "partly_off_cloud"
    assert half_off["lai_beer_lambert"] == pytest.approx(2, abs=0.15)


def test_ridges_with_no_alleys_are_not_leaves(measured):
    points = turbid(1, per_m2=2000)
    points = points[points[:, 1] < 4]
    points[:, 2] += 0.14 * np.cos(np.pi * points[:, 0] / 0.75) ** 2
    assert measured(points, [SQUARE])["lai_beer_lambert"] == pytest.approx(1, abs=0.06)


def test_an_excluded_cut_is_left_out(measured, tmp_path):
    points = turbid(3)
    cut = (np.abs(points[:, :2] - (2, 1.5)) < (1, 0.5)).all(axis=1)
    points[cut, 2] = 0.03 * points[cut, 0]
    write_layout(tmp_path / "cut.csv", [Plot("a", (2, 1), (2, 2), 2)])
    row = measured(points, [SQUARE], exclude=tmp_path / "cut.csv")
    assert (row["lai_beer_lambert"], row["flags"]) == (pytest.approx(3, abs=0.2), "part_excluded")


def test_wrong_models_and_options_are_named(cli, stand, measured, tmp_path):
    assert refused(measured(stand.airborne, models=[shipped_model("lai-tripod")]), "wrong_model")
    write_layout(tmp_path / "away.csv", [Plot("1", (900, 0), (900, 2), 1)])
    for wrong, cause in {
        ("--model", shipped_model("maize")): "not LAI",
        ("--sensor", "radar"): "airborne, tripod, photos",
        ("--sensor", "photos", "--scanner", 0, 0, 1.7): "Only a tripod",
        ("--scanner", 0, 0, "nan"): "three numbers",
        ("--plots", tmp_path / "away.csv"): "No plot lies on",
    }.items():
        usual = "--plots", stand.layout, "--out", tmp_path / "none.csv"
        code, said = cli("lai", "measure", stand.airborne, *usual, *wrong)
        assert (code, cause in said, said.count("\n")) == (1, True, 1)
    assert not (tmp_path / "none.csv").exists()


def test_torch_is_not_loaded_unless_a_network_is_needed(stand, tmp_path):
    script = (
        "import sys; from pathlib import Path; from cropviewer.workflows.lai import measure_lai;"
        "cloud, layout, out = map(Path, sys.argv[1:]); measure_lai([cloud], layout, out);"
        "sys.exit('torch' in sys.modules or 'open3d' in sys.modules)"
    )
    files = stand.photos, stand.layout, tmp_path / "lai.csv"
    subprocess.run([sys.executable, "-c", script, *files], check=True)
    assert read_csv(tmp_path / "lai.csv")[0]["flags"] == "no_pulses"


def test_a_tripod_must_look_up_through_the_leaves_but_need_not_above_them(stand, measured):
    las = laspy.read(stand.tripod)

    def within(highest_deg, lowest_deg):
        offsets = las.xyz - TRIPOD
        zeniths = np.degrees(np.arctan2(np.hypot(*offsets.T[:2]), offsets[:, 2]))
        return measured(kept(las, (zeniths > highest_deg) & (zeniths < lowest_deg)), scanner=TRIPOD)

    assert within(90, 180)["flags"] == ""  # it stands above the canopy
    assert refused(within(120, 180), "not_upward")
    assert "unusual_station" in within(0, 128)["flags"]


def test_a_tripod_that_is_said_to_be_airborne_is_flagged(stand, measured):
    assert "like_tripod" in measured(stand.tripod, sensor="airborne")["flags"]
    assert measured(stand.airborne, sensor="airborne")["flags"] == ""


def test_a_plot_far_from_the_tripod_is_flagged(stand, measured):
    def north_by(north_m):
        return measured(stand.tripod, [Plot("1", (-1, north_m), (1, north_m), 1)], scanner=TRIPOD)

    assert "far_from_tripod" not in north_by(1.8)["flags"]
    assert "far_from_tripod" in north_by(3.6)["flags"]
