"""A project's tables as they stand: which results are current, and which are still to compute."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cropviewer.core.checks import BallView
from cropviewer.core.ears import EarResult, EarView
from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.plots.season import Season
from cropviewer.project.edits import ear_key
from cropviewer.project.records import Ball, Ear, SurveyRecord, Truth
from cropviewer.project.store import Change, Project
from cropviewer.workflows.checks import Checks
from cropviewer.workflows.ear_tasks import EarTask
from cropviewer.workflows.field import Field
from cropviewer.workflows.rows import TRUTH_COLUMNS, Row

# Raise it when the method changes what it computes, so that stored results are computed again.
EAR_METHOD, BALL_METHOD = 2, 1
_SAME_EAR_M, _SAME_PLOT_M = 0.08, 0.5


class Results:
    """A view of the project at one moment. Make a new one after each change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings
        self.field = Field(project)

    @cached_property
    def model_path(self) -> Path:
        own = self.settings.model
        return self.project.models / own if own else shipped_model(self.settings.shape)

    @cached_property
    def _model_digest(self) -> str:
        try:
            return read_card(self.model_path).digest[:16]
        except InputError:
            return "unreadable"  # no result has this key, and measuring says what is wrong

    def ear_key(self, ear: Ear) -> str:
        return f"{EAR_METHOD}/{self._model_digest}/{self._inputs(ear)}"

    def ball_key(self, ball: Ball) -> str:
        return f"{BALL_METHOD}/{self._inputs(ball.marked)}"

    def ear_task(self, ear: Ear) -> EarTask:
        capture = self.project.captures[ear.capture]
        changed = capture.color is not None and ear.photo_digest != capture.photo_digest
        files, mask = capture.files(self.project.folder), ear.marking.mask
        return EarTask(self.ear_key(ear), files, capture.digest, mask, self.model_path, changed)

    def draft_task(self, capture: str, marking: Marking) -> EarTask:
        return self.ear_task(Ear(capture, 0, marking, self.project.captures[capture].photo_digest))

    @cached_property
    def reviewed(self) -> dict[str, int]:
        """The number of ears in each capture that has been dealt with."""
        ears = [*self.project.ears.records.values(), *self.project.waiting.records.values()]
        return dict.fromkeys(self.project.passed.records, 0) | Counter(ear.capture for ear in ears)

    def pending_ears(self) -> list[EarTask]:
        ears, known = self.project.ears.values(), self.project.ear_results.records
        return [self.ear_task(ear) for ear in ears if self.ear_key(ear) not in known]

    def pending_balls(self) -> list[EarTask]:
        keys = {self.ball_key(ball): ball.marked for ball in self.project.balls.values()}
        known = self.project.ball_results
        return [replace(self.ear_task(one), key=k) for k, one in keys.items() if k not in known]

    @cached_property
    def balls(self) -> dict[str, BallView]:
        known = self.project.ball_results
        return {
            key: BallView(b.marked.capture, b.diameter_m, known.get(self.ball_key(b)), b.applied)
            for key, b in self.project.balls.items()
        }

    @cached_property
    def checks(self) -> Checks:
        calipers = self.project.calipers.get("")
        if not calipers and not self.balls:  # most projects are spared a look at every ear
            return Checks()
        views = [self._view(ear) for ear in self.project.ears.values()]
        return Checks(views, calipers, list(self.balls.values()), self.settings.shape == "round")

    def corrected(self, result: EarResult, capture: str, number: int | None) -> EarResult:
        """As the tables will give it. An ear with no number yet is one that is being marked."""
        ear = self.project.ears.get(ear_key(capture, number or 0))
        return self.checks.corrected(result, ear.husk if ear else self.settings.husk)

    def ear_row(self, ear: Ear) -> Row:
        view = self._view(ear)
        row = self.checks.row(view)
        if view.result and view.result.measurement:
            row |= self._truth(ear.capture, view.result.measurement.center_m, _SAME_EAR_M)
        return row

    def plot_row(self, survey: SurveyRecord, plot: Plot) -> Row:
        row = self.field.rows_of(plot)[survey.name]
        return row | self._truth(survey.name, plot.middle, _SAME_PLOT_M)

    def trait_values(self, survey: str, trait: str) -> dict[str, float]:
        """Each plot's value in a survey of the crop, where it has one."""
        crops, plots = [s for s in self.field.crops if s.name == survey], self.project.plots
        values = (
            (plot.id, self.plot_row(s, plot).get(trait)) for s in crops for plot in plots.values()
        )
        return {plot: value for plot, value in values if isinstance(value, int | float)}

    def season(self, trait: str) -> Season:
        plots, surveys = list(self.project.plots), [survey.name for survey in self.field.crops]
        found = (self.trait_values(survey, trait) for survey in surveys)
        values = [[known.get(plot, math.nan) for plot in plots] for known in found]
        return Season(plots, surveys, np.reshape(values, (len(surveys), len(plots))).T)

    def truth_columns(self, of_ears: bool) -> list[str]:
        """The columns of known sizes that this project has. Only the demo has any."""
        seen_in = self.project.captures if of_ears else self.project.surveys
        truths = (truth for truth in self.project.truths.values() if truth.seen_in in seen_in)
        present = {column for truth in truths for column in truth.values}
        return [column for column in TRUTH_COLUMNS if column in present]

    def outdated(self) -> list[Change]:
        """Removes results that nothing uses, and those of files that may be readable by now."""
        ears, plots = self.project.ear_results, self.project.plot_results
        used = {self.ear_key(ear) for ear in self.project.ears.values()}
        used |= {self.ball_key(ball) for ball in self.project.balls.values()}
        used |= {task.key for task in self.field.tasks}
        alignments = self.project.alignments
        untried = [alignments.remove(key) for key, found in alignments.items() if found.problem]
        untried += [change for one in self.field.estimates for change in one.outdated()]
        return untried + [
            table.remove(key)
            for table in (ears, self.project.ball_results, plots)
            for key, result in table.records.items()
            if key not in used or {"bad_capture", "bad_survey"} & set(result.flags)
        ]

    def _inputs(self, ear: Ear) -> str:
        capture = self.project.captures[ear.capture]
        return f"{capture.digest}/{ear.photo_digest[:16]}/{ear.marking.mask.digest}"

    def _view(self, ear: Ear) -> EarView:
        result = self.project.ear_results.get(self.ear_key(ear))
        return EarView(
            ear.capture, ear.number, self.project.ties.get(ear.capture), ear.husk, result
        )

    @cached_property
    def _truths(self) -> dict[str, list[Truth]]:
        truths = defaultdict(list)
        for truth in self.project.truths.values():
            truths[truth.seen_in].append(truth)
        return truths

    def _truth(self, seen_in: str, place: tuple[float, ...], within_m: float) -> dict[str, float]:
        for truth in self._truths.get(seen_in, ()):
            if len(truth.place) == len(place) and math.dist(truth.place, place) < within_m:
                return truth.values
        return {}
