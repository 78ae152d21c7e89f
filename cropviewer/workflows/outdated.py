"""What a project can drop: results that nothing uses, and failures that may have passed."""

from collections.abc import Container, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cropviewer.core.progress import Progress, silent
from cropviewer.project.store import Project
from cropviewer.project.tables import Change
from cropviewer.workflows.results import Results

_PASSING = {"bad_capture", "bad_survey", "bad_biomass_model"}  # the file may be readable by now
_REPORT_EVERY = 2000


def failed_alignments(project: Project) -> list[Change]:
    alignments = project.alignments
    return [alignments.remove(key) for key, found in alignments.items() if found.problem]


def outdated_results(project: Project, progress: Progress = silent) -> list[Change]:
    """It reads every result, and so also finds those that are damaged."""
    results, changes = Results(project), []
    field, plots = results.field, list(project.plots.values())
    shelves: list[tuple[Any, Iterable[tuple[str, Any]], Iterator[str]]] = [
        (
            project.ear_results,
            project.ear_results.records.items(),
            map(results.ear_key, project.ears.values()),
        ),
        (
            project.ball_results,
            project.ball_results.records.items(),
            map(results.ball_key, project.balls.values()),
        ),
        (
            project.plot_results,
            project.plot_results.entries(),
            (visit.key(plot) for visit in field.visits for plot in plots),
        ),
        # A model that is missing may come back.
        *((e.shelf, e.shelf.entries(), e.keys()) for e in field.estimates if not e.refusal),
    ]
    for done, (table, entries, keys) in enumerate(shelves):
        used: Container[str] | None = None
        for count, (key, result) in enumerate(entries):
            if count % _REPORT_EVERY == 0:
                progress(done / len(shelves), "Checking results")
            used = set(keys) if used is None else used
            if result is None or key not in used or not _PASSING.isdisjoint(result.flags):
                changes.append(table.remove(key))
    return changes


def find_outdated(folder: Path, progress: Progress) -> list[tuple[str, str]]:
    """Their tables' names and their keys, for the window that has the project open."""
    with closing(Project.open(folder)) as project:
        return [(one.table.name, one.key) for one in outdated_results(project, progress)]
