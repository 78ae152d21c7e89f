"""Writes each plot's points to a file of its own."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, nth
from cropviewer.formats.clouds import write_plot_clouds
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # on Windows
_LONGEST_NAME = 60


def check_cloud_folders(folder: Path, surveys: Sequence[str], tiles: Iterable[Path]) -> None:
    """Beside a survey's files, plots could replace them, or be read as more of its tiles."""
    homes = {tile.parent.resolve() for tile in tiles}
    for subfolder in (folder / name for name in file_names(surveys)):
        if subfolder.resolve() in homes:
            raise InputError(f"{subfolder} holds a survey. Write the clouds somewhere else.")


def export_clouds(
    folder: Path, visits: Sequence[Visit], plots: Sequence[Plot], report: Report, progress: Progress
) -> None:
    """Writes SURVEY/PLOT.laz."""
    subfolders, names = file_names(v.name for v in visits), file_names(plot.id for plot in plots)
    for done, visit in enumerate(visits):
        survey, here = (
            visit.crop.survey,
            nth(progress, done, len(visits)),
        )
        paths = (folder / subfolders[done] / f"{name}.laz" for name in names)
        outlines = dict(zip(paths, map(visit.crop.locate, plots), strict=True))
        try:
            write_plot_clouds(survey.files, survey.frame, outlines, here)
        except InputError as error:
            report.note(str(error))


def file_names(texts: Iterable[str]) -> list[str]:
    """Names that stay in their folder on any system, and differ even where case does not count."""
    names, uses = [], Counter[str]()
    for text in texts:
        name = re.sub(r'[<>:"/\\|?*~\x00-\x1f]|^\.|[. ]$', "_", text[:_LONGEST_NAME])
        name = f"_{name}" if _DEVICES.fullmatch(name) else name
        uses[name.casefold()] += 1
        names.append(name if (use := uses[name.casefold()]) == 1 else f"{name}~{use}")
    return names
