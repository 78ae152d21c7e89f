"""A project's trial as it stands: where its surveys lie, and which plots are still to measure."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from cropviewer.core.books import FieldBook, pair_ids
from cropviewer.core.plots import Plot, TraitOptions
from cropviewer.core.shift import Alignment, Shift
from cropviewer.project.records import SurveyRecord
from cropviewer.project.store import Project
from cropviewer.workflows.aligning import AlignTask
from cropviewer.workflows.backlog import Backlog
from cropviewer.workflows.field_biomass import FieldBiomass
from cropviewer.workflows.field_estimates import FieldEstimates
from cropviewer.workflows.field_lai import FieldLai
from cropviewer.workflows.plot_rows import Joined, plot_rows
from cropviewer.workflows.plot_tasks import METHOD, Placed, PlotTask, SurveyFiles, Visit
from cropviewer.workflows.rows import Row

_KEPT_PLOTS = 100


class Field:
    """A view of the project at one moment. Make a new one after each change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings
        self.site = project.current_site
        self._keep = project.ledger.keep
        self.bare_soil = project.surveys.get(self.settings.bare_soil)
        self._rows: dict[str, dict[str, Row]] = {}  # of the last few plots, without estimates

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
        plots, ties = self.project.plots, self.project.ties
        return self._keep(
            "plot IDs",
            (plots.order, ties.version),
            lambda: list(dict.fromkeys([*plots, *(tie.plot_id for tie in ties.values())])),
        )

    @cached_property
    def books(self) -> dict[str, FieldBook]:
        """With their IDs spelled as the plots are now, which may have been renamed since."""
        return self._keep("books", (self.project.books.version, self.plot_ids), self._respelled)

    def _respelled(self) -> dict[str, FieldBook]:
        books = {}
        for name, book in self.project.books.items():
            ids = (
                {} if set(book.entries) <= set(self.plot_ids) else pair_ids(book.ids, self.plot_ids)
            )
            if any(typed != plot_id for typed, plot_id in ids.items()):
                entries = {ids.get(typed, typed): entry for typed, entry in book.entries.items()}
                book = replace(book, entries=entries)
            books[name] = book
        return books

    @cached_property
    def joined(self) -> Joined:
        books, ours = self.books, [name for one in self.estimates for name in one.reserved]
        return self._keep("joined", (books, ours), lambda: Joined(books.values(), ours))

    @cached_property
    def files(self) -> dict[str, SurveyFiles]:
        basis = self.project.surveys.version, self.site.metric
        return self._keep("files", basis, lambda: {s.name: self._files(s) for s in self.surveys})

    def _files(self, survey: SurveyRecord) -> SurveyFiles:
        frame, project = self.site.metric, self.project
        key = survey.key(frame)
        colors = f"-{survey.orthophoto.digest[:8]}" if survey.orthophoto else ""
        cache = project.cache / "surveys" / f"{METHOD}-{key}{colors}"
        files, originals = survey.files(project.folder), survey.originals(project.folder)
        return SurveyFiles(key, files, frame, cache, originals=originals)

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
        due = tuple(wanted) if crops else ()
        plots = tuple(self.project.plots.values()) if due else ()
        return AlignTask(crops, bare_soil, due, plots, placed, by_hand)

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
        visits = [self.visit(survey) for survey in self.crops]
        # The same objects as before, if they are equal, since those compare at once.
        return self._keep("visits", visits, lambda: visits)

    def pending_plots(self) -> Backlog[PlotTask]:
        """Plots wait for their survey to be aligned, or they would be measured twice."""
        waiting, column = self._align_task.wanted, self.project.ledger.column
        return Backlog(
            [
                (
                    column((one.name, "due"), one, partial(self._due, one), one.crop.key),
                    partial(self._task, one),
                )
                for one in self.visits
                if not any(p and p.survey.key in waiting for p in (one.crop, one.bare_soil))
            ]
        )

    def _due(self, visit: Visit, plots: Sequence[Plot]) -> list[str | None]:
        keys = [visit.key(plot) for plot in plots]
        known = self.project.plot_results.holding(keys)
        return [None if key in known else key for key in keys]

    def _task(self, visit: Visit, plot_id: str) -> PlotTask:
        return visit.task(self.project.plots[plot_id])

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

    def rows_of(self, plot: Plot) -> dict[str, Row]:
        """The plot's row in each survey of the crop, by the survey's name."""
        return {visit.name: self.row(plot, visit.name) for visit in self.visits}

    def row(self, plot: Plot, survey: str) -> Row:
        """Lodging needs a plot's whole season, so ask plot by plot and not survey by survey."""
        if plot.id not in self._rows:
            if len(self._rows) == _KEPT_PLOTS:
                self._rows.clear()
            keys = [visit.key(plot) for visit in self.visits]
            found = dict(zip(keys, self.project.plot_results.get_all(keys), strict=True))
            rows = plot_rows(plot, self.visits, found, self.joined)
            self._rows[plot.id] = {str(row["survey"]): row for row in rows}
        return self.with_estimates(self._rows[plot.id][survey], plot)

    def with_estimates(self, row: Row, plot: Plot) -> Row:
        for estimates in self.estimates:
            row = estimates.among(row, plot)
        return row
