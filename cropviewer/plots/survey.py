"""A survey made ready for measuring. Its files are read once; the cache serves from then on."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock
from pydantic import TypeAdapter

from cropviewer.core.clouds import CloudFiles, Traces
from cropviewer.core.frames import Frame
from cropviewer.core.plots import SurveySummary
from cropviewer.core.progress import Progress, part
from cropviewer.formats.clouds import read_chunks, read_header, read_traces
from cropviewer.formats.files import scratch_in, sync
from cropviewer.plots.echoes import Tally
from cropviewer.plots.grid import Grid, Raster
from cropviewer.plots.lows import find_lows
from cropviewer.plots.sorting import sort_points
from cropviewer.plots.store import PointStore
from cropviewer.plots.terrain import lower_envelope


@dataclass(frozen=True)
class Survey:
    summary: SurveySummary
    store: PointStore
    terrain: Raster
    tally: Tally
    traces: Traces

    @property
    def folder(self) -> Path:
        return self.store.path.parent


@dataclass(frozen=True)
class _Index:
    summary: SurveySummary
    cell_m: float
    terrain: Grid
    tally: Tally
    traces: Traces


_INDEX = TypeAdapter(_Index)
# Rename it when the cache comes to hold something else, so that older ones are made again.
_INDEX_NAME = "index-2.json"


def is_prepared(folder: Path) -> bool:
    return all((folder / name).exists() for name in (_INDEX_NAME, "points.bin", "grids.npz"))


def prepare_survey(
    files: CloudFiles,
    folder: Path,
    progress: Progress,
    frame: Frame | None = None,
    colors: bool = True,
    echoes: bool = True,
    check: Callable[[], None] = lambda: None,
) -> Survey:
    """The survey in `folder`, put there first if need be. It appears whole or not at all.

    Its points are in `frame` or, with none, in its own frame in metres. `check` may refuse
    what was read, before it is kept.
    """
    if survey := _intact(folder):
        return survey
    with scratch_in(folder.parent) as scratch, FileLock(folder.with_name(f"{folder.name}.lock")):
        if survey := _intact(folder):  # another worker may have finished it meanwhile
            return survey
        draft = scratch / "survey"
        draft.mkdir()
        _build(files, frame, colors, echoes, draft, progress)
        check()
        for file in draft.iterdir():
            sync(file)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
        return _load(folder)


def _intact(folder: Path) -> Survey | None:
    """A copy of a project that was cut short can hold part of a cache."""
    with suppress(OSError, EOFError, ValueError, BadZipFile):
        if (survey := _load(folder)).store.is_whole:
            return survey
    return None


def _load(folder: Path) -> Survey:
    index = _INDEX.validate_json((folder / _INDEX_NAME).read_bytes())
    with (folder / "grids.npz").open("rb") as file, np.load(file) as grids:
        store = PointStore(folder / "points.bin", index.cell_m, grids["runs"])
        terrain = Raster(index.terrain, grids["terrain"])
    return Survey(index.summary, store, terrain, index.tally, index.traces)


def _build(
    files: CloudFiles,
    frame: Frame | None,
    colors: bool,
    echoes: bool,
    folder: Path,
    progress: Progress,
) -> None:
    header, first = read_header(files), files.tiles[0]
    chunks = read_chunks(files, frame or header.site.metric, colors, echoes)
    name = first.name if len(files.tiles) == 1 else first.parent.name
    found = sort_points(chunks, header.points, name, folder / "points.bin", part(progress, 0, 0.85))
    store = found.store
    colored = bool(store.points(store.runs[:: len(store.runs) // 20 + 1]).colors.any())
    summary = SurveySummary(found.points, found.bounds, header, colored, found.spacing_m)
    progress(0.85, "Finding the ground")
    lows = find_lows(store, summary, lambda points: points.z)
    terrain = lower_envelope(lows, part(progress, 0.9, 1))
    np.savez(folder / "grids.npz", runs=store.runs, terrain=terrain.values)
    traces = read_traces(files) if echoes else Traces()
    index = _Index(summary, store.cell_m, terrain.grid, found.tally, traces)
    (folder / _INDEX_NAME).write_bytes(_INDEX.dump_json(index))
