"""A project's trial as it stands: where its surveys lie, and which plots are still to measure."""

import datetime
from dataclasses import replace
from functools import cached_property
from typing import Any

from cropviewer.core.books import FieldBook, pair_ids
from cropviewer.core.plots import Plot, TraitOptions
from cropviewer.core.readings import Place
from cropviewer.core.shift import Alignment, Shift
from cropviewer.project.records import SurveyRecord
from cropviewer.project.store import Project
from cropviewer.workflows.aligning import AlignTask
from cropviewer.workflows.field_biomass import FieldBiomass
from cropviewer.workflows.field_estimates import FieldEstimates
from cropviewer.workflows.field_lai import FieldLai
from cropviewer.workflows.lai_tasks import LaiTask
from cropviewer.workflows.plot_rows import Joined, plot_rows
from cropviewer.workflows.plot_tasks import METHOD, Placed, PlotTask, SurveyFiles, Visit
from cropviewer.workflows.rows import Row


class Field:
    """A view of the project at one moment. Make a new one after each change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings
        self.site = project.current_site
        self.bare_soil = project.surveys.get(self.settings.bare_soil)
        self._rows: dict[str, dict[str, Row]] = {}

    @cached_property
    def surveys(self) -> list[SurveyRecord]:
        """In order of date, those with none first."""
        return sorted(self.project.surveys.values(), key=lambda s: s.date or datetime.date.min)

    @cached_property
    def crops(self) -> list[SurveyRecord]:
        return [survey for survey in self.surveys if survey is not self.bare_soil]

    @cached_property
    def plot_ids(self) -> list[str]:
        """Those of the layout, and those that only captures are tied to."""
        tied = (tie.plot_id for tie in self.project.ties.values())
        return list(dict.fromkeys([*self.project.plots, *tied]))

    @cached_property
    def books(self) -> dict[str, FieldBook]:
        """With their IDs spelled as the plots are now, which may have been renamed since."""
        books = {}
        for name, book in self.project.books.items():
            ids = (
                {} if set(book.entries) <= set(self.plot_ids) else pair_ids(book.ids, self.plot_ids)
            )
            entries = {ids.get(typed, typed): entry for typed, entry in book.entries.items()}
            books[name] = replace(book, entries=entries)
        return books

    @cached_property
    def joined(self) -> Joined:
        return Joined(
            self.books.values(), (name for one in self.estimates for name in one.reserved)
        )

    @cached_property
    def files(self) -> dict[str, SurveyFiles]:
        found, frame, project = {}, self.site.metric, self.project
        for survey in self.surveys:
            key = survey.key(frame)
            colors = f"-{survey.orthophoto.digest[:8]}" if survey.orthophoto else ""
            cache = project.cache / "surveys" / f"{METHOD}-{key}{colors}"
            found[survey.name] = SurveyFiles(key, survey.files(project.folder), frame, cache)
        return found

    def alignment(self, survey: SurveyRecord) -> Alignment | None:
        """None until it has been tried."""
        return self.project.alignments.get(self.files[survey.name].key)

    def placed(self, survey: SurveyRecord) -> Placed:
        alignment = self.alignment(survey)
        return Placed(self.files[survey.name], alignment and alignment.shift or Shift())

    def is_aligned(self, survey: SurveyRecord) -> bool:
        alignment = self.alignment(survey)
        return alignment is not None and alignment.shift is not None

    def pending_alignments(self) -> list[AlignTask]:
        return [self._align_task] if self._align_task.wanted else []

    @cached_property
    def _align_task(self) -> AlignTask:
        crops = tuple(self.files[survey.name] for survey in self.crops)
        placed = {
            self.files[survey.name].key: self.placed(survey).shift
            for survey in self.crops
            if self.is_aligned(survey)
        }

        def is_due(found: Alignment | None) -> bool:
            # A match that failed is tried again once what it was tried against has gone.
            return (
                not found or found.shift is None and not found.problem and found.onto not in placed
            )

        wanted = (self.files[s.name].key for s in self.surveys if is_due(self.alignment(s)))
        bare_soil = self.files[self.bare_soil.name] if self.bare_soil else None
        by_hand = any(found and found.by_hand for found in map(self.alignment, self.crops))
        plots = tuple(self.project.plots.values())
        return AlignTask(crops, bare_soil, tuple(wanted) if crops else (), plots, placed, by_hand)

    def visit(self, survey: SurveyRecord) -> Visit:
        bare, exclusions = self.bare_soil, self.project.exclusions.values()
        return Visit(
            survey.name,
            survey.date,
            self.placed(survey),
            self.placed(bare) if bare and bare is not survey else None,
            TraitOptions(self.settings.ground_cut_m, self.settings.voxel_m),
            tuple(one.area for one in exclusions if one.applies_on(survey.date)),
            () if self.is_aligned(survey) or len(self.crops) == 1 else ("not_aligned",),
        )

    @cached_property
    def visits(self) -> list[Visit]:
        return [self.visit(survey) for survey in self.crops]

    @cached_property
    def tasks(self) -> list[PlotTask]:
        return [visit.task(plot) for visit in self.visits for plot in self.project.plots.values()]

    def pending_plots(self) -> list[PlotTask]:
        """Plots wait for their survey to be aligned, or they would be measured twice."""
        waiting, known = self._align_task.wanted, self.project.plot_results.records
        return [
            task
            for task in self.tasks
            if task.key not in known
            and not any(p and p.survey.key in waiting for p in (task.crop, task.bare_soil))
        ]

    @cached_property
    def lai(self) -> FieldLai:
        return FieldLai(self.project, self.visits)

    @cached_property
    def biomass(self) -> FieldBiomass:
        return FieldBiomass(self.project, self.visits)

    @property
    def estimates(self) -> tuple[FieldEstimates[Any, Any], ...]:
        """Whether they are on or not."""
        return self.lai, self.biomass

    @cached_property
    def estimated_traits(self) -> dict[str, str]:
        """The columns that the estimates add to the other traits, with their meanings."""
        return {name: meaning for one in self.estimates for name, meaning in one.traits.items()}

    @property
    def lai_tasks(self) -> dict[Place, LaiTask]:
        """By plot ID and survey, whether LAI is on or not."""
        return self.lai.tasks

    def rows_of(self, plot: Plot) -> dict[str, Row]:
        """The plot's row in each survey of the crop, by the survey's name."""
        if plot.id not in self._rows:
            rows = plot_rows(plot, self.visits, self.project.plot_results.records, self.joined)
            for estimates in self.estimates:
                rows = [estimates.among(row, plot) for row in rows]
            self._rows[plot.id] = {str(row["survey"]): row for row in rows}
        return self._rows[plot.id]
