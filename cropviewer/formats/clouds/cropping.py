"""Each plot's points as a file of its own."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import laspy
import numpy as np
from laspy import ScaleAwarePointRecord as Points

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import CloudFiles
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, silent
from cropviewer.formats.clouds import las, las_out
from cropviewer.formats.clouds.reader import Request
from cropviewer.formats.clouds.reading import Tile, native_chunks, open_tiles
from cropviewer.formats.clouds.registry import format_of
from cropviewer.formats.files import check_output

_CELLS = 255  # along each side of the index: 16-bit keys sort by radix, which is far faster
_READING_SHARE = 0.6


@dataclass(frozen=True)
class _Run:
    """Some of a plot's points, waiting in the scratch file."""

    header: laspy.LasHeader
    start: int
    count: int

    def read(self, scratch: IO[bytes]) -> Points:
        header = self.header
        rows = np.empty(self.count, header.point_format.dtype())
        scratch.seek(self.start)
        rows.view(np.uint8)[:] = np.frombuffer(scratch.read(rows.nbytes), np.uint8)
        return Points(rows, header.point_format, header.scales, header.offsets)


def write_plot_clouds(
    files: CloudFiles, into: Frame, plots: Mapping[Path, Plot], progress: Progress = silent
) -> dict[Path, int]:
    """The points in each file written. An empty plot has no file, and is not in the result.

    The plots are in `into`, and their files in the survey's own coordinates. Points wait in one
    scratch file, so neither memory nor the number of open files grows with the trial.
    """
    if not plots:
        return {}
    for path in plots:
        check_output(path, files.tiles)
    tiles, paths, index = open_tiles(files), list(plots), _Index(list(plots.values()))
    total, done = sum(tile.stated.points for tile in tiles), 0
    runs: dict[int, list[_Run]] = defaultdict(list)
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, since the system's own scratch folder may be in memory.
    with tempfile.TemporaryFile(dir=paths[0].parent) as scratch:
        for tile in tiles:
            for header, count, found in _crop(tile, files.orthophoto, into, index):
                progress(_READING_SHARE * min(done / total, 1), f"Reading {tile.path.name}")
                done += count
                for place, rows in found:
                    runs[place].append(_Run(header, scratch.tell(), len(rows)))
                    scratch.write(rows.tobytes())
        for written, place in enumerate(sorted(runs)):
            share = _READING_SHARE + (1 - _READING_SHARE) * written / len(runs)
            progress(share, f"Writing {paths[place].name}")
            _write(paths[place], runs[place], scratch)
    return {paths[place]: sum(run.count for run in runs[place]) for place in sorted(runs)}


class _Index:
    """Finds the points in each plot, testing only those in the cells under it."""

    def __init__(self, plots: Sequence[Plot]) -> None:
        self._plots = plots
        corners = np.array([plot.corners() for plot in plots])
        self._low, self._high = corners.min(axis=1) - 1e-6, corners.max(axis=1) + 1e-6

    def split(self, x: Floats, y: Floats) -> Iterator[tuple[int, Ints]]:
        """Each plot's place in the list, and which points it holds, if it holds any."""
        origin, far = self._low.min(axis=0), self._high.max(axis=0)
        near = np.flatnonzero((x >= origin[0]) & (x <= far[0]) & (y >= origin[1]) & (y <= far[1]))
        cell = (far - origin) / _CELLS
        keys = ((y[near] - origin[1]) / cell[1]).astype(np.uint16) * np.uint16(_CELLS + 1)
        keys += ((x[near] - origin[0]) / cell[0]).astype(np.uint16)
        near = near[np.argsort(keys, kind="stable")]
        starts = np.r_[0, np.cumsum(np.bincount(keys, minlength=(_CELLS + 1) ** 2))]
        firsts, lasts = (((ends - origin) / cell).astype(int) for ends in (self._low, self._high))
        for place, (plot, first, last) in enumerate(zip(self._plots, firsts, lasts, strict=True)):
            rows = np.arange(first[1], last[1] + 1) * (_CELLS + 1)
            begins, ends = starts[rows + first[0]], starts[rows + last[0] + 1]
            if (begins == ends).all():
                continue
            some = np.concatenate([near[a:b] for a, b in zip(begins, ends, strict=True)])
            along, across = plot.to_local(np.column_stack([x[some], y[some]])).T
            inside = (along >= 0) & (along <= plot.length_m) & (np.abs(across) <= plot.width_m / 2)
            if inside.any():
                yield place, np.sort(some[inside])


def _crop(
    tile: Tile, orthophoto: Path | None, into: Frame, index: _Index
) -> Iterator[tuple[laspy.LasHeader, int, Iterator[tuple[int, np.ndarray]]]]:
    """For each chunk: the header to write it with, its size, and each plot's LAS records."""
    frame = tile.meaning.frame
    if format_of(tile.path) == "las":
        header = las_out.header_for_part(las.header_of(tile.path), tile.meaning)
        for points in las.records(tile.path):
            parts = index.split(
                *frame.convert_xy(las.scaled(points, 0), las.scaled(points, 1), into)
            )
            # As plain bytes, since numpy copies records field by field.
            rows = points.array.view(f"V{points.array.itemsize}")
            yield header, len(points), ((place, rows[which]) for place, which in parts)
        return
    headers = {colored: las_out.new_header(tile, colored) for colored in (False, True)}
    for cloud in native_chunks(tile.path, Request(orthophoto=orthophoto)):
        header = headers[cloud.colors is not None]
        parts = index.split(*frame.convert_xy(cloud.x, cloud.y, into))
        try:
            found = [(i, las_out.as_points(cloud.only(which), header).array) for i, which in parts]
        except OverflowError as error:
            raise InputError(
                f"{tile.path.name} has points too far apart for a LAZ file. Remove the strays."
            ) from error
        yield header, len(cloud.x), iter(found)


def _write(path: Path, runs: Sequence[_Run], scratch: IO[bytes]) -> None:
    first = _Run(runs[0].header, runs[0].start, 1).read(scratch)
    headers = list({id(run.header): run.header for run in runs}.values())
    header = las_out.shared_header(headers, [las.scaled(first, axis)[0] for axis in range(3)])
    las_out.write_points(path, header, (run.read(scratch) for run in runs))
