"""What a project can drop: results that nothing uses, and failures that may have passed."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from cropviewer.core.progress import Progress, nth, silent
from cropviewer.project.database import naming_damage
from cropviewer.project.store import Project
from cropviewer.project.tables import Change, Shelf, Table
from cropviewer.workflows.results import Results

_PASSING = {"bad_capture", "bad_survey", "bad_biomass_model"}  # the file may be readable by now
_REPORT_EVERY = 2000

_Entries = Iterable[tuple[str, Any]]


def failed_alignments(project: Project) -> list[Change]:
    alignments = project.alignments
    return [alignments.remove(key) for key, found in alignments.items() if found.problem]


def outdated_results(project: Project, progress: Progress = silent) -> list[Change]:
    """It reads every result, and so also finds those that are damaged."""
    results = Results(project)
    field, plots = results.field, list(project.plots.values())
    ears, balls, traits = project.ear_results, project.ball_results, project.plot_results
    with naming_damage(project.folder):
        stores: list[tuple[Table[Any] | Shelf[Any], _Entries, Iterable[str]]] = [
            (ears, ears.records.items(), map(results.ear_key, project.ears.values())),
            (balls, balls.records.items(), map(results.ball_key, project.balls.values())),
            (traits, traits.entries(), (v.key(plot) for v in field.visits for plot in plots)),
            # A model that is missing may come back.
            *((e.shelf, e.shelf.entries(), e.keys()) for e in field.estimates if not e.refusal),
        ]
        return [
            store.remove(key)
            for done, (store, entries, keys) in enumerate(stores)
            for key in _outdated(entries, keys, nth(progress, done, len(stores)))
        ]


def _outdated(entries: _Entries, keys: Iterable[str], progress: Progress) -> Iterator[str]:
    used = cache(lambda: set(keys))  # most projects have no estimates, and are spared their keys
    for count, (key, result) in enumerate(entries):
        if count % _REPORT_EVERY == 0:
            progress(0, "Checking results")
        if result is None or key not in used() or not _PASSING.isdisjoint(result.flags):
            yield key


def find_outdated(folder: Path, progress: Progress) -> list[tuple[str, str]]:
    """Their tables' names and their keys, for the window that has the project open."""
    with closing(Project.open(folder)) as project:
        return [(one.table.name, one.key) for one in outdated_results(project, progress)]
