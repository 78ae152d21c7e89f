"""Scores suggested masks against true ones."""

import numpy as np

from cropviewer.formats.captures import find_captures, read_capture, read_masks
from tests.conftest import read_csv


def overlap(one, other):
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def matches(suggestions, truths):
    """For each true mask that a suggestion overlaps by more than half, that overlap."""
    masks = [each.mask.full_mask(each.height, each.width) for each in suggestions]
    best = (max((overlap(mask, true) for mask in masks), default=0) for true in truths)
    return np.array([share for share in best if share > 0.5])


def apple_frames(data):
    """Each frame, with its authors' masks of apples. Their two balls are left out."""
    folder = data / "captures/apples"
    rows = read_csv(folder / "truth.csv")
    balls = [(r["capture"], int(r["ear"])) for r in rows if r["axis_1_mm"] in ("60.0", "120.0")]
    for capture in map(read_capture, find_captures(folder / "captures")):
        masks = read_masks(folder / f"masks/{capture.name}.png", capture.frame.depth_m.shape)
        yield capture, [mask for number, mask in masks if (capture.name, number) not in balls]
