import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from cropviewer.cli.app import run
from cropviewer.core.flags import FLAGS
from tests.conftest import read_csv

EAR_CONTRACT = (
    "capture ear plot_id length_mm width_mm volume_cm3 length_low_mm length_high_mm width_low_mm "
    "width_high_mm center_x_m center_y_m center_z_m axis_x axis_y axis_z pitch_deg "
    "orientation_deg angle_from_vertical_deg r11 r12 r13 r21 r22 r23 r31 r32 r33 obb_length_mm "
    "obb_width_mm obb_depth_mm hidden_fraction flags model plant_id husk doubt correction "
    "uncorrected_length_mm uncorrected_width_mm caliper_length_mm caliper_width_mm"
)
PLOT_CONTRACT = (
    "plot_id survey date area_m2 points height_m height_mean_m height_top_m cover volume_m3 "
    "index_3dvi index_3dpi flags gap_share lodged_share excluded_m2"
)


@pytest.fixture
def measure_ears(cli, ears):
    def measure(*options):
        masks = "--masks", ears / "masks"
        return cli(
            "ears", "measure", ears / "captures", *masks, "--out", ears / "out.csv", *options
        )

    return measure


def test_ears_from_masks_with_plots_assigned(measure_ears, ears):
    (ears / "ties.csv").write_text("Capture;Plot;Plant\nA;007;3\n")
    assert measure_ears("--assign", ears / "ties.csv") == (0, "Warning: No plot for b.\n")
    a, b = read_csv(ears / "out.csv")
    assert " ".join(a) == EAR_CONTRACT
    assert (a["capture"], a["ear"], a["plot_id"], a["plant_id"], b["plot_id"]) == (
        "a",
        "1",
        "007",
        "3",
        "",
    )
    assert (float(a["length_mm"]), float(a["width_mm"])) == pytest.approx((200, 50), rel=0.04)
    assert (float(a["center_z_m"]), float(a["axis_y"])) == pytest.approx((0.7, -1), abs=0.01)
    assert a["angle_from_vertical_deg"] == a["flags"] == ""


def test_the_camera_option_replaces_the_folders_intrinsics(measure_ears, ears):
    camera = json.loads((ears / "captures/intrinsics.json").read_text())
    (ears / "camera.json").write_text(
        json.dumps(camera | {"fx": 875, "fy": 875, "gravity": [1, 0, 0]})
    )
    assert measure_ears("--camera", ears / "camera.json") == (0, "")
    row = read_csv(ears / "out.csv")[0]
    assert float(row["length_mm"]) == pytest.approx(160, rel=0.04)
    assert float(row["angle_from_vertical_deg"]) == pytest.approx(90, abs=3)


@pytest.mark.parametrize(
    ("flag", "path", "pixels"),
    [
        ("bad_capture", "captures/a_depth.png", np.zeros((480, 640), np.uint8)),
        ("no_depth", "captures/a_depth.png", np.zeros((480, 640), np.uint16)),
        ("empty_mask", "masks/a.png", np.zeros((480, 640), np.uint8)),
        ("bad_capture", "masks/a.png", np.ones((48, 64), np.uint8)),
    ],
)
def test_one_bad_capture_does_not_stop_the_batch(measure_ears, ears, flag, path, pixels):
    Image.fromarray(pixels).save(ears / path)
    code, warnings = measure_ears()
    bad, good = read_csv(ears / "out.csv")
    assert (code, len(warnings.splitlines())) == (0, 1)
    assert (bad["flags"], bad["length_mm"]) == (flag, "")
    assert float(good["length_mm"]) > 0


def test_a_batch_with_nothing_to_measure_fails_and_keeps_the_old_table(measure_ears, ears):
    (ears / "out.csv").write_text("earlier work")
    (ears / "captures/intrinsics.json").unlink()
    code, error = measure_ears()
    assert (code, len(error.splitlines())) == (1, 1)
    assert "intrinsics.json" in error
    assert (ears / "out.csv").read_text() == "earlier work"


def test_a_full_disk_keeps_the_old_table_and_leaves_no_litter(measure_ears, ears):
    (ears / "out.csv").write_text("earlier work")
    before = set(ears.iterdir())
    with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        code, error = measure_ears()
    assert code == 1
    assert "disk is full" in error
    assert ((ears / "out.csv").read_text(), set(ears.iterdir())) == ("earlier work", before)


def test_two_views_of_one_plant_are_one_ear_of_its_plot(cli, ears):
    (ears / "ties.csv").write_text("capture,plot,plant\na,007,1\nb,007,1\n")
    options = "--masks", ears / "masks", "--assign", ears / "ties.csv", "--husk", "husked"
    outputs = "--out", ears / "ears.csv", "--by-plot", ears / "plots.csv"
    assert cli("ears", "measure", ears / "captures", *options, *outputs) == (0, "")
    [row] = read_csv(ears / "plots.csv")
    assert [row[name] for name in ("plot_id", "husk", "n", "views")] == ["007", "husked", "1", "2"]
    assert float(row["length_mean_mm"]) == pytest.approx(200, rel=0.03)


def test_plots_in_two_surveys_one_of_them_cut_off(cli, field, trial):
    crop, broken = field / "crop_2026-07-01.laz", field / "broken.laz"
    broken.write_bytes(crop.read_bytes()[:50_000])
    with (field / "layout.csv").open("a") as layout:
        layout.write("far away,0,0,4,0,1\n")
    options = "--plots", field / "layout.csv", "--ground", field / "bare.laz"
    code, warnings = cli("plots", "measure", crop, broken, *options, "--out", field / "out.csv")
    rows = read_csv(field / "out.csv")
    assert code == 0
    assert "no points in plot far away" in warnings
    assert "broken.laz is cut off" in warnings
    assert " ".join(rows[0]) == PLOT_CONTRACT
    assert (rows[0]["survey"], rows[0]["date"], rows[0]["area_m2"]) == (
        crop.stem,
        "2026-07-01",
        "6.0",
    )
    heights = {row["plot_id"]: float(row["height_m"]) for row in rows[:8]}
    assert heights == pytest.approx(trial.heights_m, abs=0.01)
    assert [(row["flags"], row["height_m"]) for row in rows[8:10]] == [
        ("off_cloud", ""),
        ("bad_survey", ""),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("plots measure bare.laz --plots layout.csv --out layout.csv", "also an input"),
        ("plots measure bare.laz --plots local.csv --out x.csv", "survey's coordinates"),
        ("plots measure layout.csv --plots layout.csv --out x.csv", "not read as a point cloud"),
        ("plots measure gone.laz --plots layout.csv --out x.csv", "missing"),
        ("plots measure bare.laz --out x.csv", "--plots"),
        ("ears measure . --out x.csv", "--prompts FILE or --masks"),
        ("ears measure . --masks . --out x.csv", "holds no captures"),
        ("export . --out tables", "not a cropviewer project"),
        ("demo . --no-window", "not empty"),
        ("exprot", "exprot"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, field, monkeypatch, arguments, cause):
    monkeypatch.chdir(field)
    Path("local.csv").write_text("plot,x1,y1,x2,y2,width\n1,0,0,4,0,1\n")
    before = {path: path.read_bytes() for path in field.iterdir()}
    code, error = cli(*arguments.split())
    assert code != 0
    assert cause in error
    assert len(error.splitlines()) == 1
    assert {path: path.read_bytes() for path in field.iterdir()} == before


def test_the_demo_exports_results_close_to_its_truth(cli, demo, tmp_path):
    shutil.rmtree(demo / "cache")
    assert cli("export", demo, "--out", tmp_path / "out") == (0, "")
    ears, plots = (read_csv(tmp_path / "out" / name) for name in ("ears.csv", "traits.csv"))
    assert (len(ears), len(plots)) == (3, 48)
    for ear in ears:
        assert float(ear["length_mm"]) == pytest.approx(float(ear["true_length_mm"]), rel=0.1)
    for plot in plots:
        assert float(plot["height_m"]) == pytest.approx(float(plot["true_height_m"]), abs=0.02)
    explained = {row["name"] for row in read_csv(tmp_path / "out/dictionary.csv")}
    [by_plot] = read_csv(tmp_path / "out/ears_by_plot.csv")
    assert explained == {*ears[0], *plots[0], *by_plot, *FLAGS}
    assert by_plot["n"] == "3"
    assert by_plot["variety"] == ears[0]["variety"] == plots[0]["variety"] != ""


def test_export_never_gives_a_stale_result(cli, demo, tmp_path):
    def lengths():
        assert cli("export", demo, "--out", tmp_path / "out")[0] == 0
        return [(row["length_mm"], row["flags"]) for row in read_csv(tmp_path / "out/ears.csv")]

    before, captures = lengths(), demo / "data/captures"
    camera = json.loads((captures / "intrinsics.json").read_text())
    (captures / "intrinsics.json").write_text(json.dumps(camera | {"depth_unit_m": 0.0012}))
    shutil.copy(captures / "plot103_plant1_color.png", captures / "plot101_plant2_color.png")
    after = lengths()
    assert float(after[0][0]) == pytest.approx(1.2 * float(before[0][0]), rel=0.03)
    assert after[1:] == [("", "photo_changed")] * 2


def test_a_failed_download_says_so(ears, refusing_hub):
    (ears / "clicks.csv").write_text("capture,ear,x,y,include\na,1,320,240,1\n")
    command = (
        "ears",
        "measure",
        ears / "captures",
        "--prompts",
        ears / "clicks.csv",
        "--out",
        "x.csv",
    )
    ended = subprocess.run(
        [sys.executable, "-m", "cropviewer", *command], capture_output=True, text=True
    )
    assert ended.returncode == 1
    assert ended.stderr.startswith("Error: SAM 2.1 could not be downloaded")
    assert len(ended.stderr.splitlines()) == 1


def test_doctor_passes_here(capsys):
    assert run(["doctor"], None) == 0
    report = capsys.readouterr().out
    assert "maize-" in report
    assert "drawing with" in report or "DISPLAY" not in os.environ


def test_a_lone_mask_in_a_subfolder_finds_its_namesake_capture(cli, ears, tmp_path):
    for plot in ("101", "102"):
        shutil.copytree(ears / "captures", tmp_path / "plots" / plot)
    (tmp_path / "masks" / "102").mkdir(parents=True)
    shutil.copy(ears / "masks" / "a.png", tmp_path / "masks" / "102")
    out = tmp_path / "ears.csv"
    assert not cli(
        "ears", "measure", tmp_path / "plots", "--masks", tmp_path / "masks", "--out", out
    )[0]
    assert [(row["capture"], bool(row["length_mm"])) for row in read_csv(out)] == [("102/a", True)]
