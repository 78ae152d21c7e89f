"""A very small project whose right answers are plain: four flat-topped plots, and one ear."""

from contextlib import closing

import numpy as np
from PIL import Image

from cropviewer.core.clouds import Cloud
from cropviewer.core.ears import Box, Prompt
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot
from cropviewer.core.progress import silent
from cropviewer.core.region import Region
from cropviewer.formats.clouds import write_cloud
from cropviewer.project import edits, field_edits
from cropviewer.project.store import Project
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.updating import bring_up_to_date

HEIGHTS_M = [0.4, 0.6, 0.8, 1.0]
PLOTS = [Plot(f"p{n}", (2.0 + 3 * n, 1.5), (2.0 + 3 * n, 4.5), 1.5) for n in range(4)]


def write_survey(file, scale=1.0):
    """As LAS, it has the same size whatever the scale of its heights."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(0, 13, 0.08), np.arange(0, 6, 0.08)))
    z = np.zeros_like(x)
    for plot, height_m in zip(PLOTS, HEIGHTS_M, strict=True):
        z[(abs(x - plot.start[0]) < 0.6) & (abs(y - 3) < 1.3)] = scale * height_m
    write_cloud(file, Cloud(x, y, z), "EPSG:32615")
    return file


def make_project(folder, survey=None, ears=None, measured=True):
    """`ears` is the fixture of that name, whose capture a gets its ear marked."""
    with closing(Project.open(folder, create=True)) as project:
        sources = [path for path in (survey, ears and ears / "captures") if path]
        found, problems = scan(Inventory.of(project), sources, silent)
        assert not problems
        project.apply(found.changes(project))
        if survey:
            project.apply(field_edits.put_plots(project, PLOTS, "").changes)
        if ears:
            mask, box = np.array(Image.open(ears / "masks/a.png")) > 0, Box(280, 130, 360, 350)
            marking = Marking(480, 640, (box,)).with_answer(Prompt(box=box), [Region.of(mask)])
            project.apply(edits.accept_ear(project, "a", marking).changes)
        if measured:
            bring_up_to_date(project, silent)
    return folder
