"""What a build will need and take, told from the photos' tags alone."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from cropviewer.core.builds import (
    BuildPlan,
    Need,
)
from cropviewer.photos.dense import estimate_dense
from cropviewer.photos.inputs import Inputs
from cropviewer.photos.sfm.solving import ASK_FOR_SCALE

_S_PER_MEGAPIXEL, _S_PER_PAIR_FEATURE, _S_PER_PHOTO_FEATURE = 2.0, 4e-5, 1.5e-4  # of one core
_BYTES_PER_FEATURE = 400


def seconds_of(inputs: Inputs) -> tuple[float, float]:
    """Of one core: to place the photos, and for the rest."""
    (width, height), count = inputs.matched_size, len(inputs.roll.tags)
    features = min(inputs.effort.features, width * height / 100)
    placing = count * (width * height / 1e6 * _S_PER_MEGAPIXEL + features * _S_PER_PHOTO_FEATURE)
    placing += len(inputs.pairs) * features * _S_PER_PAIR_FEATURE
    return placing, estimate_dense([inputs.roll.size] * count, inputs.effort.dense_px).seconds


def plan(inputs: Inputs, work: Path) -> BuildPlan:
    """`work` is a folder within the survey's, and may hold what an earlier build left."""
    roll, count = inputs.roll, len(inputs.roll.tags)
    disk = estimate_dense([roll.size] * count, inputs.effort.dense_px).disk_bytes
    disk += count * inputs.effort.features * _BYTES_PER_FEATURE
    there = next(folder for folder in (work, *work.absolute().parents) if folder.exists())
    free = shutil.disk_usage(there).free
    kept = sum(path.stat().st_size for path in work.rglob("*") if path.is_file())
    needs = dict(_needs(inputs))
    refusal = " ".join(needs.values())
    if disk - kept > free:
        refusal = (
            f"The build needs about {disk / 1e9:.2g} GB, and the disk of {work.parent} has "
            f"{free / 1e9:.2g} GB free. Free some space, or choose another folder."
        )
    return BuildPlan(
        photos=tuple(roll.tags),
        left_out=roll.left_out,
        camera=roll.usual.camera,
        size=roll.size,
        with_gps=len(inputs.fixes.places),
        with_rtk=inputs.fixes.rtk,
        focal_px=round(inputs.start.lens.fx, 1) if inputs.start.source else None,
        focal_from=inputs.start.source,
        recorded_height_m=roll.recorded_height_m,
        date=roll.date,
        seconds=sum(seconds_of(inputs)) / min(os.cpu_count() or 1, 8) ** 0.7,
        disk_bytes=disk,
        free_bytes=free,
        needs=tuple(needs),
        refusal=refusal,
        notes=(*roll.notes, *inputs.fixes.notes, *inputs.start.notes),
    )


def _needs(inputs: Inputs) -> Iterator[tuple[Need, str]]:
    options = inputs.options
    marked = [p for p in options.control.points if p.marks[1:]] if options.control else []
    scaled = bool(inputs.fixes.places or options.distance or marked[1:])
    if not inputs.start.source and not (options.flying_height_m and scaled):
        more = "the flying height" if scaled else "both a flying height and a known distance"
        cause = "The photos' tags give no usable focal length, on which heights depend."
        yield "focal_length", f"{cause} Give a camera calibration, or {more}."
    if not (scaled or options.flying_height_m):
        yield (
            "scale",
            f"The photos have no usable GPS, so nothing gives a scale. {ASK_FOR_SCALE}",
        )
