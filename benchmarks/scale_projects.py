"""Large projects, made cheaply: the files are small, and most results are copies."""

import datetime
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.capture import Capture, DepthFrame
from cropviewer.core.cuts import CutChoices
from cropviewer.core.ears import Box, Prompt, Tie
from cropviewer.core.lai import PlotLai
from cropviewer.core.marking import Marking
from cropviewer.core.progress import silent
from cropviewer.core.region import Region
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.captures import write_capture
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.layouts import write_layout
from cropviewer.project import biomass_edits, edits, field_edits, lai_edits
from cropviewer.project.records import Ear
from cropviewer.project.store import Project
from cropviewer.project.tables import Shelf
from cropviewer.workflows.biomass_fitting import Wishes
from cropviewer.workflows.biomass_project import fit_project
from cropviewer.workflows.ear_tasks import run_ear_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.plot_tasks import read_all, run_plot_tasks
from cropviewer.workflows.results import Results
from tests.blocks import Blocks
from tests.foreign import ForeignEar, see

_RANGES, _MEASURED, _CUTS = 50, 23, 40
_FIRST_DAY, _MODEL = datetime.date(2026, 5, 1), "model.safetensors"


@dataclass(frozen=True)
class Size:
    captures: int
    plots: int
    surveys: int


SIZES = {"tenth": Size(500, 1000, 3), "full": Size(5000, 10_000, 30)}


def write_captures(folder: Path, count: int, size: Sequence[int] = ()) -> Region:
    """One ear's capture, padded to `size` or cut down to the ear, many times. Returns its mask."""
    rng = np.random.default_rng(0)
    frame, mask = see(ForeignEar(0.2, 0.05), rng)
    if size:
        camera = replace(frame.intrinsics, width=size[0], height=size[1])
        more = (0, camera.height - mask.shape[0]), (0, camera.width - mask.shape[1])
        frame, mask = DepthFrame(np.pad(frame.depth_m, more, "edge"), camera), np.pad(mask, more)
    color = cv2.GaussianBlur(rng.integers(0, 160, (*mask.shape, 3), np.uint8), (0, 0), 2)
    color[mask] += np.array([110, 90, 0], np.uint8)
    if not size:
        box, camera = Region.of(mask), frame.intrinsics
        left, top, width, height = box.left - 30, box.top - 30, box.width + 60, box.height + 60
        part = np.s_[top : top + height, left : left + width]
        camera = replace(
            camera, cx=camera.cx - left, cy=camera.cy - top, width=width, height=height
        )
        frame, mask, color = DepthFrame(frame.depth_m[part], camera), mask[part], color[part]
    write_capture(folder, Capture("1", color, frame))
    (folder / "1_color.png").unlink()
    photo = cv2.imencode(".jpg", color[..., ::-1])[1].tobytes()
    for number in range(1, count + 1):
        # Bytes after the picture's end give each file a digest of its own.
        (folder / f"{number}_color.jpg").write_bytes(photo + str(number).encode())
        if number > 1:
            (folder / f"{number}_depth.png").hardlink_to(folder / "1_depth.png")
    return Region.of(mask)


def make_project(folder: Path, size: Size) -> Path:
    """The project, with its files beside it. One that is there already is used as it is."""
    if not (folder / "made").exists():
        shutil.rmtree(folder, ignore_errors=True)
        with closing(Project.open(folder / "project", create=True)) as project:
            _add_trial(project, folder, size)
            _add_ears(project, folder / "captures", size.captures)
            _add_results(project)
        (folder / "made").touch()
    return folder / "project"


def _add(project: Project, paths: Sequence[Path]) -> None:
    project.apply(scan(Inventory.of(project), paths, silent)[0].changes(project))


def _add_trial(project: Project, folder: Path, size: Size) -> None:
    field = Blocks(_RANGES, size.plots // _RANGES, 1.5, 0.75, 0.3, per_m2=50, strays=0, roll_m=0)
    cloud, plots, heights_m = field.make(0)
    days = [_FIRST_DAY + datetime.timedelta(4 * number) for number in range(size.surveys)]
    for number, day in enumerate(days):
        write_cloud(folder / f"trial_{day}.laz", replace(cloud, z=cloud.z + number), "EPSG:32631")
    _add(project, sorted(folder.glob("*.laz")))
    write_layout(folder / "layout.csv", plots)
    project.apply(field_edits.put_plots(project, plots, "").changes)
    for name in project.surveys:
        project.apply(field_edits.align_survey(project, name, Shift()).changes)
    book: list[Any] = [
        {"plot_id": plot.id, "genotype": f"G{n // 4}", "block": n % 4 + 1, "yield_t_ha": n % 97 / 9}
        for n, plot in enumerate(plots)
    ]
    write_csv(folder / "book.csv", list(book[0]), book)
    joined = read_field_book(folder / "book.csv", project.plots)
    project.apply(field_edits.join_book(project, joined).changes)
    cuts: list[Any] = [
        {"plot_id": plots[n].id, "date": str(days[-1]), "biomass_g_m2": round(900 * heights_m[n])}
        for n in range(0, size.plots, size.plots // _CUTS)
    ]
    write_csv(folder / "cuts.csv", list(cuts[0]), cuts)
    taken = read_cuts(folder / "cuts.csv", CutChoices(weight="dry"))
    project.apply(biomass_edits.put_cuts(project, taken).changes)


def _add_ears(project: Project, root: Path, count: int) -> None:
    mask = write_captures(root, count)
    _add(project, [root])
    box = Box(mask.left, mask.top, mask.left + mask.width, mask.top + mask.height)
    marked = Marking(mask.height + 60, mask.width + 60, (box,), (mask,), Prompt(box=box), number=1)
    changes = []
    for name, capture in project.captures.items():
        ear = Ear(name, 1, marked, capture.photo_digest)
        changes += [
            project.ears.put(edits.ear_key(name, 1), ear),
            project.ties.put(name, Tie(name)),
        ]
    project.apply(changes)
    due = Results(project).pending_ears()
    [result] = run_ear_tasks([next(iter(due))], silent).values()
    project.apply([project.ear_results.put(key, result) for key in due.keys])


def _add_results(project: Project) -> None:
    read_all(list(Field(project).files.values()), silent)
    fit_project(project.folder, project.models / _MODEL, Wishes(use="height", methods=["height"]))
    project.apply(biomass_edits.use_biomass_model(project, _MODEL).changes)
    project.apply(lai_edits.switch_lai(project, True).changes)
    field, plots = Field(project), list(project.plots.values())
    tasks = [field.visits[-1].task(plot) for plot in plots[:_MEASURED]]
    traits = list(run_plot_tasks(tasks, silent).values())
    tops_m = [one.height_top_m or 0 for one in traits]
    lai = [PlotLai(3 * m, 2.5 * m, 3.5 * m, 2.8 * m, (), "made-up", "airborne") for m in tops_m]
    biomass = [PlotBiomass(900 * m, 800 * m, 1000 * m, "dry", (), "made-up") for m in tops_m]
    keys = (visit.key(plot) for visit in field.visits for plot in plots)
    _copy(project, project.plot_results, keys, traits)
    _copy(project, project.lai_results, field.lai.keys(), lai)
    _copy(project, project.biomass_results, field.biomass.keys(), biomass)


def _copy(project: Project, shelf: Shelf[Any], keys: Iterable[str], some: Sequence[Any]) -> None:
    project.ledger.clear()
    project.apply(map(shelf.put, keys, cycle(some)))
