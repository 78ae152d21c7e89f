"""The steps that a person takes on surveys, plots and field books."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cropviewer.core.books import FieldBook
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.frames import Site
from cropviewer.core.plots import Plot
from cropviewer.core.shift import Alignment, Shift
from cropviewer.project.edits import Edit
from cropviewer.project.records import SurveyRecord
from cropviewer.project.store import Project
from cropviewer.project.tables import Change


def put_plots(
    project: Project, plots: Iterable[Plot], label: str, instead_of: Iterable[str] = ()
) -> Edit:
    removed = [project.plots.remove(plot_id) for plot_id in instead_of]
    put = [project.plots.put(plot.id, plot) for plot in plots]
    return Edit(label, (*removed, *put, _hold_site(project)))


def add_plots(
    project: Project, plots: Collection[Plot], label: str, instead_of: Collection[str] = ()
) -> Edit:
    """Unlike `put_plots`, it never takes the place of a plot that only shares an ID."""
    for plot in plots:
        if not plot.id:
            raise InputError("A plot needs an ID.")
        if plot.id in project.plots and plot.id not in instead_of:
            raise InputError(f"There is already a plot {plot.id}. Give each plot its own ID.")
    return put_plots(project, plots, label, instead_of)


def rename_plots(
    project: Project, ids: Mapping[str, str], label: str, deleted: Collection[str] = ()
) -> Edit:
    """What a layout's file said of a plot stays with its land. A field book goes by the ID."""
    renamed = [replace(project.plots[old], id=new) for old, new in ids.items()]
    changes = [*add_plots(project, renamed, label, {*ids, *deleted}).changes]
    for name, book in project.books.items():
        if book.of_layout:
            outdated = {*ids, *ids.values(), *deleted}
            entries = {plot: entry for plot, entry in book.entries.items() if plot not in outdated}
            entries |= {new: book.entries[old] for old, new in ids.items() if old in book.entries}
            changes.append(project.books.put(name, replace(book, entries=entries)))
    return Edit(label, tuple(changes))


def delete_plots(project: Project, plot_ids: Collection[str]) -> Edit:
    return Edit(f"delete {naming(plot_ids)}", tuple(map(project.plots.remove, plot_ids)))


def naming(plot_ids: Collection[str]) -> str:
    return f"plot {next(iter(plot_ids))}" if len(plot_ids) == 1 else f"{len(plot_ids)} plots"


def exclude(project: Project, exclusions: Iterable[Exclusion]) -> Edit:
    first = max(map(int, project.exclusions), default=0) + 1
    put = [project.exclusions.put(str(n), one) for n, one in enumerate(exclusions, start=first)]
    return Edit("exclude an area", (*put, _hold_site(project)))


def restore(project: Project, keys: Iterable[str]) -> Edit:
    return Edit("take back an excluded area", tuple(map(project.exclusions.remove, keys)))


def join_book(project: Project, book: FieldBook) -> Edit:
    return Edit(f"join {book.name}", (project.books.put(book.name, book),))


def remove_book(project: Project, name: str) -> Edit:
    return Edit(f"remove {name}", (project.books.remove(name),))


def change_survey(project: Project, name: str, label: str, **values: Any) -> Edit:
    return Edit(label, (project.surveys.put(name, replace(project.surveys[name], **values)),))


def align_survey(project: Project, name: str, shift: Shift | None) -> Edit:
    """By hand or, with no shift, anew by itself. It holds for the survey's present content."""
    key, table = project.surveys[name].key(project.current_site.metric), project.alignments
    change = table.remove(key) if shift is None else table.put(key, Alignment(shift, by_hand=True))
    return Edit(f"align {name}", (change,))


def remove_survey(project: Project, name: str) -> Edit:
    changes = [project.surveys.remove(name), project.flights.remove(name)]
    if project.settings.bare_soil == name:
        changes.append(project.options.remove("bare_soil"))
    return Edit(f"remove survey {name}", tuple(changes))


def move_surveys(project: Project, shift: Shift) -> list[Change]:
    """Moves every aligned survey alike, so that they stay in line with each other."""
    if not shift:
        return []
    return [
        project.alignments.put(key, replace(alignment, shift=alignment.shift.then(shift)))
        for key, alignment in project.alignments.items()
        if alignment.shift is not None
    ]


def set_units(project: Project, surveys: Collection[SurveyRecord]) -> Edit:
    """Takes surveys as newly read. If the layout was in their frame, it stays on their points."""
    changes, site = [], project.current_site
    for read in surveys:
        survey = replace(project.surveys[read.name], coordinates=read.coordinates)
        changes.append(project.surveys.put(read.name, survey))
    names = {survey.name for survey in surveys}
    staying = [s for s in project.surveys.values() if s.name not in names and s.site == site]
    moving = [s.site for s in surveys if project.surveys[s.name].site == site]
    if moving and not staying and moving[0] != site:
        new = moving[0]
        changes += [project.plots.put(k, _resited(p, site, new)) for k, p in project.plots.items()]
        for key, exclusion in project.exclusions.items():
            moved = replace(exclusion, area=_resited(exclusion.area, site, new))
            changes.append(project.exclusions.put(key, moved))
        changes.append(project.site.put("", new))
    return Edit("change the units", tuple(changes))


def describe_surveys(project: Project, surveys: Collection[SurveyRecord], label: str) -> Edit:
    """Takes their dates, sensors and units."""
    changes = [*set_units(project, surveys).changes]
    for said in surveys:
        now = replace(project.surveys[said.name], coordinates=said.coordinates)
        described = replace(now, date=said.date, sensing=said.sensing)
        changes.append(project.surveys.put(said.name, described))
    return Edit(label, tuple(changes))


def _resited(plot: Plot, old: Site, new: Site) -> Plot:
    start, end = new.to_metric(old.to_native(np.array([plot.start, plot.end]))).tolist()
    width_m = round(plot.width_m * math.dist(start, end) / plot.length_m, 4)
    return Plot(plot.id, tuple(start), tuple(end), width_m)


def _hold_site(project: Project) -> Change:
    """Once there are plots, their frame must not follow the surveys as those come and go."""
    return project.site.put("", project.current_site)
