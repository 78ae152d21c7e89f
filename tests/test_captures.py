import json
import shutil

import numpy as np
import pytest
from PIL import Image

from cropviewer.core.ears import Box, Click, Stroke, Tie
from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.region import Region
from cropviewer.ears import assign
from cropviewer.formats.captures import find_captures, read_capture


def edit_camera(folder, **changes):
    fields = json.loads((folder / "intrinsics.json").read_text()) | changes
    (folder / "intrinsics.json").write_text(json.dumps({k: v for k, v in fields.items() if v}))


def save(path, shape, kind):
    Image.fromarray(np.full(shape, 200, kind)).save(path)


FAULTS = {
    "a has no depth": lambda f: (f / "a_depth.png").unlink(),
    "a has no photo": lambda f: (f / "a_color.png").unlink(),
    "has no intrinsics.json": lambda f: (f / "intrinsics.json").unlink(),
    "depth_unit_m: field required": lambda f: edit_camera(f, depth_unit_m=None),
    "depth_unit_m: input should be less": lambda f: edit_camera(f, depth_unit_m=1000),
    "intrinsics.json is for 1280 x 480": lambda f: edit_camera(f, width=1280),
    "not valid JSON": lambda f: (f / "intrinsics.json").write_text("fx = 700"),
    "the depth is 320 x 240": lambda f: save(f / "a_depth.png", (240, 320), np.uint16),
    "8-bit": lambda f: save(f / "a_depth.png", (480, 640), np.uint8),
    "coloured picture": lambda f: save(f / "a_depth.png", (480, 640, 3), np.uint8),
    "a_depth.png is damaged": lambda f: (f / "a_depth.png").write_bytes(
        (f / "b_depth.png").read_bytes()[:5000]
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_capture_is_refused_with_its_cause(ears, cause):
    FAULTS[cause](ears / "captures")
    with pytest.raises(InputError, match=cause):
        read_capture(find_captures(ears / "captures")[0])


def test_depth_is_scaled_by_its_unit_and_zero_is_unknown(ears):
    edit_camera(ears / "captures", depth_unit_m=0.0001)
    counts = np.asarray(Image.open(ears / "captures/a_depth.png"))
    depth = read_capture(find_captures(ears / "captures")[0]).frame.depth_m
    assert np.array_equal(np.isnan(depth), counts == 0)
    assert np.nanmax(depth) == pytest.approx(counts.max() / 10_000)


def test_equal_names_in_subfolders_stay_apart_and_share_the_camera(ears):
    root = ears / "captures"
    for plot in ("P10", "P2"):
        (root / plot).mkdir()
        shutil.copy(root / "a_color.png", root / plot / "x_COLOR.PNG")
        shutil.copy(root / "a_depth.png", root / plot / "x_depth.png")
    (root / "._a_color.png").write_bytes(b"left by macOS")
    found = find_captures(root)
    assert [files.name for files in found] == ["P2/x", "P10/x", "a", "b"]
    assert {files.camera for files in found} == {root / "intrinsics.json"}


def test_a_region_keeps_every_pixel():
    rng = np.random.default_rng(0)
    for share in (0, 0.01, 0.5, 1):
        mask = rng.random((17, 23)) < share
        assert np.array_equal(Region.of(mask).full_mask(17, 23), mask)


def test_strokes_go_over_sams_mask_and_can_be_taken_back():
    clicked = Marking(40, 40).marked(Click(5, 5))
    assert clicked.waits_for_sam
    square = Region.of(np.ones((10, 10), bool))
    marking = clicked.with_answer(clicked.prompt, [square, Region()])
    painted = marking.marked(Stroke(((30, 30),), 3, True)).marked(
        Stroke(((0, 5), (9, 5)), 1, False)
    )
    assert [painted.mask.contains(*at) for at in ((30, 30), (5, 5), (5, 1))] == [True, False, True]
    assert painted.taken_back().taken_back().mask == square
    assert not marking.next_option().mask
    boxed = painted.marked(Box(0, 0, 9, 9))
    assert boxed.waits_for_sam
    assert (boxed.as_shown().waits_for_sam, boxed.as_shown().mask) == (False, painted.mask)


def test_ties_by_subfolder_pattern_and_table():
    assert assign.by_subfolder({"x": "007/3", "y": "8", "z": ""}) == {
        "x": Tie("007", "3"),
        "y": Tie("8"),
    }
    names = ["Plot007_p2_0001", "day/plot8_p10_x", "stray"]
    assert assign.by_pattern(names, "plot{plot}_p{plant}_*") == {
        names[0]: Tie("007", "2"),
        names[1]: Tie("8", "10"),
    }
    assert assign.by_pattern(["a.b", "axb"], "{plot}.b") == {"a.b": Tie("a")}
    assert assign.by_table(names, {"STRAY": Tie("1"), "other": Tie("2")}) == {"stray": Tie("1")}


@pytest.mark.parametrize("pattern", ["{plant}", "{plot}{plant}", "{plot}_{plot}", "*{plot}"])
def test_a_pattern_that_cannot_tell_the_plot_is_refused(pattern):
    with pytest.raises(InputError):
        assign.by_pattern(["a"], pattern)
