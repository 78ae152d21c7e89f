import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from cropviewer.core.checks import BallResult, BallView
from cropviewer.core.progress import silent
from cropviewer.ears.ball import measure_ball
from cropviewer.ears.camera_scale import camera_scale
from cropviewer.project import check_edits, edits
from cropviewer.project.store import Project
from cropviewer.workflows.export import export_project
from cropviewer.workflows.results import Results
from cropviewer.workflows.updating import bring_up_to_date
from tests.conftest import read_csv
from tests.foreign import CAMERA, ForeignEar, see
from tests.known_sizes import (
    BALL_MM,
    EAR_SIZES_MM,
    masked,
    misjudged_captures,
    misjudged_project,
    random_ball,
    see_ball,
)


@pytest.mark.parametrize(
    ("fault", "ratio"),
    [({}, 1), ({"by_depth": 1.1}, 1.1), ({"by_focal": 0.95}, 0.95), ({"hidden": 0.15}, 1)],
)
def test_a_ball_off_to_one_side_shows_the_scale_error(fault, ratio):
    seen = see_ball(None, 0.08, (0.2, 0.1, 0.7), exact=True, **fault)
    assert measure_ball(*seen).diameter_m == pytest.approx(0.08 * ratio, rel=0.006)


def test_the_margin_holds_for_noisy_depth_and_rough_masks():
    rng, held, margins = np.random.default_rng(11), [], []
    for _ in range(30):
        frame, mask, diameter_m, scale = random_ball(rng)
        found = measure_ball(frame, mask)
        held.append(abs(np.log(found.diameter_m / diameter_m / scale)) < found.margin)
        margins.append(found.margin)
    assert np.mean(held) >= 0.8 and np.median(margins) < 0.04


def test_what_is_not_a_ball_in_full_view_gets_no_size():
    rng = np.random.default_rng(0)
    frame, mask = see_ball(rng, 0.08, (0, 0, 0.7), exact=True)
    square, speck = np.zeros((2, *mask.shape), bool)
    square[200:280, 280:360] = speck[236:244, 316:324] = True
    for seen in (
        see(ForeignEar(0.2, 0.05), rng),
        see_ball(rng, 0.08, (0, 0, 0.7), hidden=0.5),
        (frame, square),
        (frame, speck),
        (replace(frame, depth_m=frame.depth_m * np.nan), mask),
    ):
        found = measure_ball(*seen)
        assert found.diameter_m is None and found.problem


@pytest.mark.parametrize(
    ("ratios", "margin", "verdict", "factor"),
    [
        ([1.01], 0.02, "right", 1),
        ([1.04], 0.07, "unsure", 1),
        ([1.1, 1.1], 0.02, "off", 0.909),
        ([1.1, 0.95], 0.02, "disagree", 1),
        ([2.0], 0.02, "implausible", 1),  # the radius was given
    ],
)
def test_only_a_clear_and_likely_error_is_corrected(ratios, margin, verdict, factor):
    scale = camera_scale(BallView("a", 0.1, BallResult(0.1 * r, margin, CAMERA)) for r in ratios)
    assert (scale.verdict, scale.factor) == (verdict, factor)


def test_the_command_applies_a_ball_and_gives_it_no_row(cli, tmp_path):
    misjudged_captures(tmp_path)
    command = "ears", "measure", tmp_path / "captures", "--masks", tmp_path / "masks"
    command += "--out", tmp_path / "out.csv", "--apply-ball", "--ball"
    assert cli(*command, f"Ball:1:{BALL_MM}") == (0, "")
    rows = read_csv(tmp_path / "out.csv")
    truth = [length for length, _ in EAR_SIZES_MM]
    assert [float(row["length_mm"]) for row in rows] == pytest.approx(truth, rel=0.04)
    assert float(rows[0]["correction"].removeprefix("ball x")) == pytest.approx(1 / 1.1, abs=0.005)
    for slip, cause in (("ball:2:100", "number 2"), ("ball:1:0.1", "millim"), ("ball", "NUMBER")):
        code, error = cli(*command, slip)
        assert code == 1 and cause in error


def test_a_balls_correction_ends_with_the_fault_and_the_export_says_so(tmp_path):
    with closing(Project.open(misjudged_project(tmp_path))) as project:
        project.apply(edits.accept_ear(project, "ball", masked("ball", 1)).changes)
        marking = project.ears["ball#1"].marking
        project.apply(check_edits.add_ball(project, "ball", marking, BALL_MM).changes)
        project.apply(check_edits.apply_balls(project, project.balls, True).changes)
        bring_up_to_date(project, silent)
        before = [Results(project).ear_row(ear) for ear in project.ears.values()]
        project.apply([project.announced.put("", f"{before[0]['correction']}.")])
    assert len(before) == len(EAR_SIZES_MM) and before[0]["correction"]
    assert export_project(project.folder, tmp_path / "out").problems == []
    camera = tmp_path / "captures/intrinsics.json"
    camera.write_text(json.dumps(json.loads(camera.read_text()) | {"fx": 770, "fy": 770}))
    after = export_project(project.folder, tmp_path / "out")
    assert "was dropped" in after.problems[0] and not any(r["correction"] for r in after.rows)
    lengths = [[row["length_mm"] for row in rows] for rows in (before, after.rows)]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.03)
