"""What a worker does with its own copy of a project before it measures anything."""

from pathlib import Path

from cropviewer.core.progress import Progress, part
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.aligning import run_align_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.imports import Inventory, rescan
from cropviewer.workflows.results import Results


def recheck(project: Project, progress: Progress) -> None:
    """Its files may have changed, and its surveys may not be aligned yet."""
    project.apply(rescan(Inventory.of(project), part(progress, 0, 0.3)).changes(project))
    project.apply(Results(project).outdated())
    found = run_align_tasks(Field(project).pending_alignments(), part(progress, 0.3, 1))
    project.apply(project.alignments.put(key, alignment) for key, alignment in found.items())


def inputs_of(project: Project) -> list[Path]:
    """The user's own files, which no output may replace."""
    tiles = (tile.path for survey in project.surveys.values() for tile in survey.tiles)
    return [absolute(path, project.folder) for path in (*project.imported, *tiles)]
