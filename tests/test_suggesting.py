from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.progress import silent
from cropviewer.core.region import Region
from cropviewer.ears.segment import Guess
from cropviewer.ears.shapes import SHAPES
from cropviewer.ears.suggesting.search import suggest
from cropviewer.formats.captures import read_masks, write_capture
from cropviewer.formats.suggested_masks import is_as_suggested, write_suggested_masks
from cropviewer.workflows.clicks import find_sam
from cropviewer.workflows.suggesting import SuggestTask, suggest_ears, suggest_in
from tests.conftest import read_csv
from tests.scoring import apple_frames, matches
from tests.still_life import GREEN, RED, YELLOW, band, solid, still_life


def search(shape, capture, masks, asked=None):
    """In place of SAM, a click gets the one connected piece that it lies on."""

    def ask(click):
        at = round(click.y), round(click.x)
        if asked is not None:
            asked.append(at)
        pieces = [cv2.connectedComponents(m.astype(np.uint8))[1] for m in masks if m[at]]
        return [Guess(Region.of(labels == labels[at]), 0.9) for labels in pieces]

    features = cv2.resize(capture.color, (64, 64), interpolation=cv2.INTER_AREA) / 255
    return suggest(capture, features, ask, SHAPES[shape], silent)


def assert_exactly(suggestions, truths):
    assert len(suggestions) == len(truths)
    assert matches(suggestions, truths).tolist() == [1] * len(truths)


@pytest.fixture(scope="module")
def mixed():
    """All of one colour, so that only size and shape tell them apart."""
    things = {
        "ear": solid(-0.33, 0, 0.8, 0.05, 0.2),
        "stalk": solid(-0.24, 0, 0.8, 0.022, 0.25),
        "blade": solid(-0.15, 0, 0.8, 0.05, 0.2, flat=True),
        "pipe": solid(-0.05, 0, 0.8, 0.05, 0.45),
        "fruit": solid(0.06, -0.1, 0.8, 0.07),
        "pumpkin": solid(0.27, 0.08, 0.8, 0.22),
        "berry": solid(0.06, 0.1, 0.8, 0.018),
        "far fruit": solid(0.8, -0.5, 2.6, 0.12),
    }
    capture, masks = still_life("mixed", *((depth, GREEN) for depth in things.values()))
    return capture, dict(zip(things, masks, strict=True))


@pytest.mark.parametrize(("shape", "crop"), [("maize", "ear"), ("round", "fruit")])
def test_only_what_has_the_size_and_shape_of_the_crop_is_suggested(mixed, shape, crop):
    (capture, masks), asked = mixed, []
    assert_exactly(search(shape, capture, masks.values(), asked), [masks[crop]])
    assert (capture.frame.depth_m[tuple(np.transpose(asked))] < 2.2).all()
    assert len(asked) < 3 * len(masks)


@pytest.mark.parametrize(
    ("shape", "thing", "leaf"),
    [
        ("maize", solid(0, 0, 0.7, 0.05, 0.22), band(0.02, 0.6, 0.04)),
        ("round", solid(0, 0, 0.7, 0.09), band(0.012, 0.6, 0.012)),
    ],
)
def test_what_a_leaf_cuts_in_two_is_one_suggestion(shape, thing, leaf):
    capture, masks = still_life("cut", (thing, YELLOW), (leaf, GREEN))
    suggestions = search(shape, capture, masks)
    assert_exactly(suggestions, masks[:1])
    assert len(suggestions[0].prompt.clicks) == 2


def test_two_short_ears_in_line_stay_two():
    ears = ((solid(0, y_m, 0.8, 0.042, 0.12), YELLOW) for y_m in (-0.085, 0.085))
    capture, masks = still_life("two", *ears)
    assert_exactly(search("maize", capture, masks), masks)


def test_a_fruit_behind_another_is_not_a_piece_of_it():
    capture, masks = still_life(
        "pair", (solid(0, 0, 0.7, 0.08), RED), (solid(0.06, 0, 0.78, 0.08), RED)
    )
    assert_exactly(search("round", capture, masks), masks)


def test_a_capture_with_no_depth_has_no_suggestions(mixed):
    capture, masks = mixed
    blind = replace(capture.frame, depth_m=np.full_like(capture.frame.depth_m, np.nan))
    assert search("round", replace(capture, frame=blind), masks.values()) == []


def test_regions_combine_as_their_pixels_do():
    rng = np.random.default_rng(0)
    for _ in range(30):
        one, other = np.zeros((2, 40, 50), bool)
        for mask in (one, other):
            top, left = rng.integers(0, 25, 2)
            mask[top : top + 15, left : left + 20] = rng.random((15, 20)) < 0.5
        assert Region.of(one) | Region.of(other) == Region.of(one | other)
        assert Region.of(one).shared(Region.of(other)) == (one & other).sum()
        assert Region.of(one).area == one.sum()


def test_cached_suggestions_are_named_by_all_that_affects_them(tmp_path):
    files, embedding = CaptureFiles("a", None, None, None), tmp_path / "embeddings/1.safetensors"
    task = SuggestTask(files, "photo:depth:camera", "maize", tmp_path, embedding)
    others = (
        replace(task, shape="round"),
        replace(task, capture_digest="photo:depth:other camera"),
        replace(task, embedding=embedding.with_stem("2")),
    )
    assert len({each.path for each in (task, *others)}) == 4


def test_suggested_masks_measure_the_ear(cli, shared_encodings, tmp_path):
    capture, _ = still_life(
        "a", (solid(0, 0, 0.7, 0.05, 0.2), YELLOW), (band(0.01, 0.6, 0.035), GREEN)
    )
    captures, masks, table = tmp_path / "captures", tmp_path / "masks", tmp_path / "ears.csv"
    for name in "ab":
        write_capture(captures, replace(capture, name=name))
    (captures / "b_depth.png").unlink()
    write_suggested_masks(masks / "a.png", [Region.of(np.ones((9, 9), bool))], 360, 640)
    code, warnings = cli("ears", "suggest", captures, "--out", masks)
    assert (code, "b has no depth" in warnings) == (0, True)
    assert cli("ears", "measure", captures, "--masks", masks, "--out", table)[0] == 0
    [row] = read_csv(table)
    assert float(row["length_mm"]) == pytest.approx(200, rel=0.06)


def test_masks_that_a_person_made_or_changed_are_kept(ears):
    masks = ears / "masks"
    (masks / "a.png").rename(masks / "A.PNG")
    square = Region.of(np.ones((9, 9), bool), 3, 4)
    write_suggested_masks(masks / "b.png", [square], 20, 30)
    [(number, mask)] = read_masks(masks / "b.png", (20, 30))
    assert (number, Region.of(mask), is_as_suggested(masks / "b.png")) == (1, square, True)

    with Image.open(masks / "b.png") as image:  # as an editor that keeps a file's notes would
        notes = PngInfo()
        notes.add_text(*next(iter(image.text.items())))
        image.putpixel((0, 0), 1)
        image.save(masks / "b.png", pnginfo=notes)
    before = {path: path.read_bytes() for path in masks.iterdir()}
    assert suggest_ears(ears / "captures", masks).problems == ["Kept your own masks for a, b."]
    assert {path: path.read_bytes() for path in masks.iterdir()} == before


@pytest.mark.parametrize(
    ("out", "shape", "cause"),
    [
        ("captures", "maize", "holds the captures"),
        ("masks/a.png", "maize", "is a file"),
        ("new", "square", "maize or round"),
    ],
)
def test_a_wrong_option_is_refused(cli, ears, out, shape, cause):
    code, error = cli("ears", "suggest", ears / "captures", "--out", ears / out, "--shape", shape)
    assert code != 0
    assert cause in error


def test_most_real_apples_are_found(real_data, shared_encodings):
    present = found = suggested = 0
    for capture, apples in apple_frames(real_data):
        suggestions = suggest_in(capture, "round", find_sam(None, silent), silent)
        present, suggested = present + len(apples), suggested + len(suggestions)
        found += len(matches(suggestions, apples))
    assert found >= 0.7 * present
    assert suggested - found <= found
