"""Writes each plot's points to a file of its own."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part
from cropviewer.formats.clouds import write_plot_clouds
from cropviewer.formats.files import check_output
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # on Windows
_LONGEST_NAME = 60


def cloud_paths(
    folder: Path, surveys: Sequence[str], plots: Sequence[Plot]
) -> dict[str, list[Path]]:
    """For each survey, a path for each plot: SURVEY/PLOT.laz."""
    names = _file_names(plot.id for plot in plots)
    return {
        survey: [folder / subfolder / f"{name}.laz" for name in names]
        for survey, subfolder in zip(surveys, _file_names(surveys), strict=True)
    }


def export_clouds(
    folder: Path, visits: Sequence[Visit], plots: Sequence[Plot], report: Report, progress: Progress
) -> None:
    paths = cloud_paths(folder, [visit.name for visit in visits], plots)
    sources = [placed for visit in visits for placed in (visit.crop, visit.bare_soil) if placed]
    tiles = {tile for placed in sources for tile in placed.survey.files.tiles}
    for path in chain(*paths.values()):
        check_output(path, tiles)
    for done, visit in enumerate(visits):
        survey, here = (
            visit.crop.survey,
            part(progress, done / len(visits), (done + 1) / len(visits)),
        )
        outlines = dict(zip(paths[visit.name], map(visit.crop.locate, plots), strict=True))
        try:
            write_plot_clouds(survey.files, survey.frame, outlines, here)
        except InputError as error:
            report.note(str(error))


def _file_names(texts: Iterable[str]) -> list[str]:
    """Names that stay in their folder on any system, and differ even where case does not count."""
    names, uses = [], Counter[str]()
    for text in texts:
        name = re.sub(r'[<>:"/\\|?*~\x00-\x1f]|^\.|[. ]$', "_", text[:_LONGEST_NAME])
        name = f"_{name}" if _DEVICES.fullmatch(name) else name
        uses[name.casefold()] += 1
        names.append(name if (use := uses[name.casefold()]) == 1 else f"{name}~{use}")
    return names
