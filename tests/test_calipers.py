import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from cropviewer.cli.app import run
from cropviewer.core.capture import Capture, DepthFrame, Intrinsics
from cropviewer.core.checks import BallResult, BallView, CaliperRow, Calipers
from cropviewer.core.ears import EarResult, Stroke, Tie
from cropviewer.core.marking import Marking
from cropviewer.core.progress import silent
from cropviewer.ears.doubt import doubt
from cropviewer.formats.calipers import read_calipers
from cropviewer.formats.captures import write_capture
from cropviewer.learning.cards import read_card, save_model
from cropviewer.project import check_edits, edits
from cropviewer.project.store import Project
from cropviewer.workflows.checks import Checks
from cropviewer.workflows.ear_summary import summarise_ears
from cropviewer.workflows.ears import measure_ears
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.results import Results
from tests.conftest import read_csv
from tests.foreign import CAMERA
from tests.known_sizes import EAR_SIZES_MM, misjudged_captures
from tests.readings import read_as, view


def fruit(capture, length_m, width_m):
    one = view(capture, length_m)
    ear = one.result.measurement.resized(1, width_m / 0.05)
    return replace(one, result=replace(one.result, measurement=ear))


def test_every_row_left_out_has_its_reason(typed):
    views = [view("a"), view("two"), view("two", number=2), view("on", husk="in_husk"), view("r")]
    views += [view(husk, tie=Tie("1", "1"), husk=husk) for husk in ("husked", "in_husk")]
    views.append(replace(view("lost"), result=EarResult(None, ("no_depth",), "model")))
    rows = {
        "a,,,1,,200": "",
        "a,,,1,,broken": "not a size",
        "a,,,1,,0": "not a size",
        "a,,,1,,": "no reading",
        "a,,,top,,200": "not an ear's number",
        "a,,,2,,200": "no ear 2",
        "b,,,1,,200": "No ear is marked in b",
        "two,,,,,200": "several ears",
        "lost,,,1,,200": "no measured size",
        "on,,,1,husked,200": "no capture shows it so",
        ",1,,,,200": "neither",
        ",1,2,,,200": "tied to plot 1, plant 2",
        ",1,1,,,200": "both husked and in husk",
        ",1,1,,husked,190": "",
        "r,,,1,,183": "",
        "r,,,1,,185": "",
        "r,,,1,,138": "disagrees with its repeats",
    }
    text = "\n".join(["capture,plot,plant,ear,husk,length_mm", *rows])
    checks = Checks(views, read_calipers(typed(text)))
    reasons = {one.line: one.reason for one in checks.left_out}
    for line, words in enumerate(rows.values(), start=2):
        assert words in reasons[line] if words else line not in reasons
    read = {one.capture: checks.row(one).get("caliper_length_mm") for one in views}
    assert {name: mm for name, mm in read.items() if mm} == {"a": 200, "husked": 190, "r": 184}


def test_a_table_that_is_partly_in_another_unit_corrects_nothing():
    read = read_as([0.9, 0.9, 0.09] * 10)
    rows = tuple(CaliperRow(one.ear, f"c{one.ear}", length_m=(one.true_m,)) for one in read)
    checks = Checks([view(f"c{one.ear}", one.measured_m) for one in read], Calipers("t", rows))
    assert not checks.corrections
    assert [one.line for one in checks.left_out] == list(range(2, 30, 3))


@pytest.mark.parametrize(("size", "other"), [("length", "width"), ("width", "length")])
def test_readings_of_one_diameter_keep_a_fruits_proportions(size, other):
    true = [{"length": m, "width": 0.93 * m} for m in np.linspace(0.08, 0.1, 12).tolist()]
    views = [fruit(f"a{n}", 1.25 * m["length"], 1.25 * m["width"]) for n, m in enumerate(true)]
    rows = (CaliperRow(n, f"a{n}", **{f"{size}_m": (m[size],)}) for n, m in enumerate(true))
    row = Checks(views, Calipers("t", tuple(rows), applied=True), fruit=True).row(views[0])
    assert (row["length_mm"], row["width_mm"]) == (80, 74.4)
    assert row["correction"] == f"{size} x0.800; {other} in proportion"


@pytest.mark.parametrize(
    ("header", "cells", "of_fruit", "of_ear"),
    [
        ("max_diameter_mm", "80", (80, None, 0), (None, 80, 0)),
        (
            "Largest fruit diameter (cm),Smallest fruit diameter (cm)",
            "8,7",
            (80, 70, 0),
            (None, 80, 1),
        ),
        ("dia_min_mm,DiaMax (mm)", "70,80", (80, 70, 0), (None, 80, 1)),
        ("maximum width mm,length mm", "80,75", (80, None, 1), (75, 80, 0)),
        ("minor diameter mm", "70", (None, 70, 0), (None, None, 1)),
        ("diameter_mm", "80", (None, None, 1), (None, 80, 0)),
        ("max length mm,diam in", "80,2", (80, None, 1), (80, 50.8, 0)),
    ],
)
def test_which_size_a_diameter_is_depends_on_the_crop(typed, header, cells, of_fruit, of_ear):
    calipers = read_calipers(typed(f"capture,{header}\na,{cells}"))
    for is_fruit, expected in ((True, of_fruit), (False, of_ear)):
        checks = Checks([view("a")], calipers, fruit=is_fruit)
        row = checks.row(checks.views[0])
        read = row.get("caliper_length_mm"), row.get("caliper_width_mm")
        assert (*read, len(checks.left_out)) == expected


def test_a_fruit_is_never_wider_than_long():
    sizes = np.linspace(0.08, 0.1, 12).tolist()
    views = [fruit(f"a{n}", m / 0.9, 0.85 * m) for n, m in enumerate(sizes)]
    views.append(fruit("sphere", 0.08, 0.079))
    rows = [CaliperRow(n, f"a{n}", length_m=(m,), width_m=(0.85 * m,)) for n, m in enumerate(sizes)]
    rows.append(CaliperRow(99, "sphere", length_m=(0.07,), width_m=(0.072,)))
    checks = Checks(views, Calipers("t", tuple(rows), applied=True), fruit=True)
    sizes = [(row["length_mm"], row["width_mm"]) for row in map(checks.row, views[::12])]
    assert sizes == [(80, 68), (72, 72)]
    assert [(one.line, "wider than long" in one.reason) for one in checks.left_out] == [(99, True)]


@pytest.mark.parametrize(("later_mm", "length_mm"), [((), 181.8), ((40, 40), 200), ((43,), 184)])
def test_a_balls_correction_answers_to_its_cameras_later_balls(later_mm, length_mm):
    balls = [BallView("a", 0.04, BallResult(0.044, 0.015, CAMERA), applied=True)]
    balls += [BallView("b", 0.04, BallResult(mm / 1000, 0.015, CAMERA)) for mm in later_mm]
    another = replace(CAMERA, fx=730)
    balls.append(BallView("c", 0.04, BallResult(0.048, 0.015, another)))
    checks = Checks([view("a"), view("c", camera=another)], balls=balls)
    assert [checks.row(one)["length_mm"] for one in checks.views] == [length_mm, 200]


@pytest.mark.parametrize(
    ("marked", "rows", "read"),
    [
        ("a1 a2 b1 b2", ",1,1,1,200 ,1,1,2,150", {}),
        ("a1 a2 b1", ",1,1,1,200", {}),
        ("a1 b1", ",1,1,1,200 ,1,1,2,150", {}),  # each capture may show another of the two
        ("a1 a2 b1 b2", "b,1,1,2,200", {"b2": 200}),
        ("a1 a2", ",1,1,1,200 ,1,1,2,150", {"a1": 200, "a2": 150}),
        ("a1 b1", ",1,1,1,200", {"a1": 200, "b1": 200}),
    ],
)
def test_an_ears_number_is_not_trusted_across_captures(typed, marked, rows, read):
    views = {name: view(name[0], number=int(name[1]), tie=Tie("1", "1")) for name in marked.split()}
    table = typed("\n".join(["capture,plot,plant,ear,length_mm", *rows.split()]))
    checks = Checks(list(views.values()), read_calipers(table))
    found = {name: checks.row(one).get("caliper_length_mm") for name, one in views.items()}
    assert {name: mm for name, mm in found.items() if mm} == read
    asked = ["Name the capture" in one.reason for one in checks.left_out]
    assert asked == ([] if read else [True] * len(rows.split()))


@pytest.mark.parametrize(
    ("captured", "read", "length_mm"),
    [
        ("husked", ["husked"], 180),
        ("", ["husked"], 180),
        ("in_husk", ["husked"], 200),
        ("", ["husked", "in_husk"], 200),
    ],
)
def test_readings_in_another_state_of_husk_correct_nothing(captured, read, length_mm):
    sizes = np.linspace(0.2, 0.25, 12).tolist()
    views = [view(f"c{n}", m, husk=captured) for n, m in enumerate(sizes)]
    rows = [
        CaliperRow(n, f"c{n}", husk=read[n % len(read)], length_m=(0.9 * m,))
        for n, m in enumerate(sizes)
    ]
    checks = Checks(views, Calipers("t", tuple(rows), applied=True))
    assert checks.row(views[0])["length_mm"] == length_mm
    assert len(checks.left_out) == 12 * (length_mm == 200)


def test_a_correction_is_fitted_again_for_another_model(tmp_path):
    def measure(project, too_large):
        for task, size in zip(Results(project).pending_ears(), true, strict=True):
            project.apply([project.ear_results.put(task.key, view("", too_large * size).result)])

    def first_ear(project):
        row = Results(project).ear_row(project.ears["c0#1"])
        return row.get("length_mm"), row.get("correction")

    frame = DepthFrame(np.ones((12, 16), np.float32), Intrinsics(20, 20, 8, 6, 16, 12))
    write_capture(tmp_path / "captures", Capture("c0", np.zeros((12, 16, 3), np.uint8), frame))
    true = np.linspace(0.15, 0.25, 12).tolist()
    rows = tuple(CaliperRow(n, "c0", ear=n, length_m=(m,)) for n, m in enumerate(true, start=1))
    with closing(Project.open(tmp_path / "project", create=True)) as project:
        found, _ = scan(Inventory.of(project), [tmp_path / "captures"], silent)
        project.apply(found.changes(project))
        for n in range(12):
            marking = Marking(12, 16).marked(Stroke(((n + 2, 6),), 1.5, include=True))
            project.apply(edits.accept_ear(project, "c0", marking).changes)
        project.apply(check_edits.put_calipers(project, Calipers("t", rows)).changes)
        project.apply(check_edits.apply_calipers(project, True).changes)
        measure(project, 1.25)
        assert first_ear(project) == (150, "length x0.800")

        project.models.mkdir(exist_ok=True)
        card = read_card(Results(project).model_path)
        save_model(project.models / "own.safetensors", {"weight": np.zeros(1)}, card)
        project.apply(edits.change_settings(project, "use it", model="own.safetensors").changes)
        assert not Results(project).checks.corrects
        measure(project, 0.8)
        assert first_ear(project) == (150, "length x1.250")
        assert not Results(project).checks.fruit
        project.apply(edits.change_settings(project, "fruit", shape="round").changes)
        assert first_ear(project) == (150, "length x1.250; width in proportion")


def test_a_correction_reaches_every_size_of_its_own_husk_and_camera_only():
    lengths = np.linspace(0.15, 0.25, 12).tolist()
    views = [view(f"c{n}", size, husk="husked") for n, size in enumerate(lengths)]
    rows = [
        CaliperRow(n, f"c{n}", length_m=(0.9 * size,), width_m=(0.04 + n * 1e-6,))
        for n, size in enumerate(lengths)
    ]
    others = [
        view("restarted", tie=Tie("1"), husk="husked", camera=replace(CAMERA, fx=700.9)),
        view("another camera", tie=Tie("1"), husk="husked", camera=replace(CAMERA, fx=730)),
        view("in husk", husk="in_husk"),
    ]
    checks = Checks([*views, *others], Calipers("t", tuple(rows), applied=True))
    same, other_camera, in_husk = map(checks.row, others)
    assert same["correction"] == "length x0.900; width x0.800"
    names = "length_mm length_high_mm obb_length_mm width_mm width_low_mm obb_depth_mm volume_cm3"
    expected = 180, 180 * 1.03, 180, 40, 40 / 1.03, 40, math.pi * 2**2 * 18
    assert [same[name] for name in names.split()] == pytest.approx(expected, abs=0.06)
    assert [(r["length_mm"], r["correction"]) for r in (other_camera, in_husk)] == [(200, "")] * 2
    [plot] = summarise_ears([same, other_camera])
    assert (plot["length_mean_mm"], plot["correction"]) == (190, f"{same['correction']} | none")

    # A ball goes first, and the calipers correct only what it leaves.
    ball = BallView("ball", 0.09, BallResult(0.1, 0.04, CAMERA), applied=True)
    same, other_camera, in_husk = map(replace(checks, balls=[ball]).row, others)
    assert (same["length_mm"], same["width_mm"], other_camera["length_mm"]) == (180, 40, 200)
    assert (in_husk["length_mm"], in_husk["correction"]) == (180, "ball x0.900")
    assert in_husk["length_high_mm"] == pytest.approx(180 * math.exp(0.05), abs=0.1)


def test_doubt_grows_with_the_interval_and_with_flags():
    sure, vague = view("a").result, view("a", margin=1.1).result
    ranked = sure, vague, replace(sure, flags=("poor_fit",)), EarResult(None, ("no_depth",), "")
    doubts = [doubt(result) for result in ranked]
    assert doubts == sorted(set(doubts))


def test_the_command_compares_and_corrects_only_when_asked(cli, capsys, typed, tmp_path):
    misjudged_captures(tmp_path)
    (tmp_path / "masks/ball.png").unlink()
    rows = (f"c{n // 4},{n % 4 + 1},{a},{b}" for n, (a, b) in enumerate(EAR_SIZES_MM))
    table, out = typed("\n".join(["capture,ear,length,width", *rows])), tmp_path / "out.csv"
    inputs = {"masks": tmp_path / "masks", "calipers": table, "caliper_unit": "mm"}
    report = measure_ears(tmp_path / "captures", out, **inputs)
    [found] = report.checks.comparisons.values()
    assert found["length"].bias_m == pytest.approx(0.019, abs=0.004)
    assert not any(row["correction"] for row in read_csv(out))

    command = "ears", "measure", tmp_path / "captures", "--masks", tmp_path / "masks"
    command += "--calipers", table, "--apply-calipers"
    assert "--caliper-unit" in cli(*command, "--out", out)[1]
    assert "also an input" in cli(*command, "--out", table)[1]
    assert run([*map(str, command), "--out", str(out), "--caliper-unit", "mm"], None) == 0
    assert "12 ears. Bias +" in capsys.readouterr().out
    sizes = [(float(row["length_mm"]), float(row["width_mm"])) for row in read_csv(out)]
    assert np.array(sizes) == pytest.approx(np.array(EAR_SIZES_MM), rel=0.04)
