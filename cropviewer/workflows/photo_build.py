"""Builds a survey from drone photos. Importing this loads neither torch nor pycolmap."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cropviewer.core.builds import (
    CAMERAS,
    CLOUD,
    ORTHO,
    SURFACE,
    BuildOptions,
    BuildPlan,
    BuildReport,
)
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.files import move_all
from cropviewer.formats.poses import write_cameras
from cropviewer.photos.dense import Products, build_dense
from cropviewer.photos.inputs import Inputs
from cropviewer.photos.planning import plan, seconds_of
from cropviewer.photos.sfm.ground import levelled
from cropviewer.photos.sfm.optics import Start
from cropviewer.photos.sfm.pairs import ALL_PAIRS_UP_TO, Pair, choose_pairs
from cropviewer.photos.sfm.placing import Placement, place
from cropviewer.photos.sfm.tying import Order, Tied, tie_photos
from cropviewer.workflows.photo_build_folder import WORK, check_out, held
from cropviewer.workflows.photo_build_report import write_report

_METHOD = 1  # raise it when a change alters what the working files hold
_USUAL = BuildOptions()


def plan_build(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> BuildPlan:
    """What a build would use, need and take. It reads only the photos' tags, and writes nothing."""
    check_out(photos, out)
    return plan(Inputs.read(photos, options, progress), out / WORK)


def place_photos(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> Placement:
    """The first half of a build, for a look at the cameras and at the control points' residuals.

    It writes only working files, from which a later call, or `build_survey`, goes on.
    """
    with _begun(photos, out, options, part(progress, 0, 0.02)) as inputs:
        return _place(inputs, out / WORK, part(progress, 0.02, 1))


def build_survey(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> BuildReport:
    """Writes the files of `core.builds.OUTPUTS` into `out`, or leaves an earlier build as it was.

    After a stop or a kill, the same call goes on from where it was. This loads torch.
    """
    with _begun(photos, out, options, part(progress, 0, 0.01)) as inputs:
        placing_s, dense_s = seconds_of(inputs)
        half = 0.01 + 0.99 * placing_s / (placing_s + dense_s)
        placement = _place(inputs, out / WORK, part(progress, 0.01, half))
        return _finish(inputs, placement, out, part(progress, half, 1))


@contextmanager
def _begun(photos: Path, out: Path, options: BuildOptions, progress: Progress) -> Iterator[Inputs]:
    check_out(photos, out)
    inputs = Inputs.read(photos, options, progress)
    if refusal := plan(inputs, out / WORK).refusal:
        raise InputError(refusal)
    with held(inputs.roll.folder, out):
        yield inputs


def _place(inputs: Inputs, work: Path, progress: Progress) -> Placement:
    start = replace(inputs.start, lens=inputs.start.lens.resized(*inputs.matched_size))
    pairs = inputs.pairs
    twice = not inputs.fixes.places and len(inputs.roll.tags) > ALL_PAIRS_UP_TO
    tied = _tie(inputs, work, start, pairs, part(progress, 0, 0.6 if twice else 0.9))
    if twice and tied.blocks:  # with no GPS, the first block tells which photos are neighbours
        block, _ = levelled(tied.blocks[0], inputs.roll.tags)
        more = choose_pairs(inputs.in_order, dict(zip(block.photos, block.centers, strict=True)))
        tied = _tie(inputs, work, start, sorted({*pairs, *more}), part(progress, 0.6, 0.9))
    roll = inputs.roll.without(tied.damaged)
    return place(tied.blocks, roll, start, inputs.options, part(progress, 0.9, 1))


def _tie(inputs: Inputs, work: Path, start: Start, pairs: list[Pair], progress: Progress) -> Tied:
    digests = {name: tags.digest for name, tags in inputs.roll.tags.items()}
    features = _key(inputs.matched_size, inputs.effort.features)
    database = work / f"features-{features}.db"
    blocks = work / f"blocks-{_key(features, digests, pairs, start)}.npz"
    order = Order(
        inputs.roll.folder, digests, pairs, start, inputs.effort.features, database, blocks
    )
    return tie_photos(order, progress)


def _key(*inputs: object) -> str:
    return hashlib.sha256(repr((_METHOD, inputs)).encode(errors="replace")).hexdigest()[:16]


def _finish(inputs: Inputs, placement: Placement, out: Path, progress: Progress) -> BuildReport:
    flight, longest_px = placement.flight, inputs.effort.dense_px
    heights, draft = out / WORK / "heights", out / WORK / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    for folder in draft, heights:
        folder.mkdir(exist_ok=True)
    products = Products(draft / CLOUD, draft / SURFACE, draft / ORTHO)
    photos = inputs.roll.folder
    dense = build_dense(flight, photos, placement.ties, products, heights, longest_px, progress)
    notes = (*placement.report.notes, *dense.notes)
    report = replace(placement.report, cloud_points=dense.points, notes=notes)
    write_report(draft, report)
    # It leads to the photos by a relative path, so it is written as deep as it will lie.
    cameras = out / f".{CAMERAS}"
    write_cameras(cameras, flight, photos)
    cameras.replace(draft / CAMERAS)
    move_all(draft, out)
    for folder in draft, heights:
        shutil.rmtree(folder, ignore_errors=True)
    return report
