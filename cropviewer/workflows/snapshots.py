"""What a worker does with its own copy of a project before it measures anything."""

from pathlib import Path

from cropviewer.core.progress import Progress, part
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.aligning import run_align_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.imports import Inventory
from cropviewer.workflows.outdated import failed_alignments, outdated_results
from cropviewer.workflows.rescans import describe_missing, rescan


def recheck(project: Project, progress: Progress) -> str:
    """Its files may have changed, and its surveys may not be aligned yet. It names missing ones."""
    files = rescan(Inventory.of(project), part(progress, 0, 0.3))
    project.apply(files.changes(project))
    project.apply(failed_alignments(project))
    project.apply(outdated_results(project, part(progress, 0.3, 0.3)))
    found = run_align_tasks(Field(project).pending_alignments(), part(progress, 0.3, 1))
    project.apply(project.alignments.put(key, alignment) for key, alignment in found.items())
    return describe_missing(files)


def inputs_of(project: Project) -> list[Path]:
    """The user's own files, which no output may replace."""
    tiles = (tile.path for survey in project.surveys.values() for tile in survey.tiles)
    return [absolute(path, project.folder) for path in (*project.imported, *tiles)]
