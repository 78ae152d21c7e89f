"""A project's tables as they stand: which results are current, and which are still to compute."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from cropviewer.core.checks import BallView
from cropviewer.core.ears import EarResult, EarView
from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.plots.season import Season
from cropviewer.project.edits import ear_key
from cropviewer.project.records import Ball, Ear, SurveyRecord
from cropviewer.project.store import Project
from cropviewer.workflows.backlog import Backlog
from cropviewer.workflows.checks import Checks
from cropviewer.workflows.ear_tasks import EarTask
from cropviewer.workflows.field import Field
from cropviewer.workflows.field_values import FieldValues
from cropviewer.workflows.rows import Row
from cropviewer.workflows.truths import Truths

# Raise it when the method changes what it computes, so that stored results are computed again.
EAR_METHOD, BALL_METHOD = 2, 1
_NO_CHECKS = Checks()

Value = TypeVar("Value")


class Results:
    """A view of the project at one moment. Make a new one after each change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings
        self.field = Field(project)
        self._keep = project.ledger.keep
        self._seasons: dict[object, Season] = {}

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
        key, originals = self.ear_key(ear), capture.originals(self.project.folder)
        return EarTask(key, files, capture.digest, mask, self.model_path, changed, originals)

    def draft_task(self, capture: str, marking: Marking) -> EarTask:
        return self.ear_task(Ear(capture, 0, marking, self.project.captures[capture].photo_digest))

    @cached_property
    def reviewed(self) -> dict[str, int]:
        """The number of ears in each capture that has been dealt with."""
        ears, waiting, passed = self.project.ears, self.project.waiting, self.project.passed

        def count() -> dict[str, int]:
            marked = (ear.capture for table in (ears, waiting) for ear in table.records.values())
            return dict.fromkeys(passed.records, 0) | Counter(marked)

        return self._keep("reviewed", (ears.version, waiting.version, passed.version), count)

    def pending_ears(self) -> Backlog[EarTask]:
        ears, known = self.project.ears, self.project.ear_results

        def find() -> dict[str, str]:
            keys = ((name, self.ear_key(ears.records[name])) for name in ears)
            return {name: key for name, key in keys if key not in known.records}

        due = self._keep("due ears", self._ears_basis, find)
        return Backlog([(due, lambda name: self.ear_task(ears[name]))])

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
            return _NO_CHECKS
        balls, is_round = list(self.balls.values()), self.settings.shape == "round"

        def check() -> Checks:
            return Checks([*map(self._view, self.project.ears.values())], calipers, balls, is_round)

        basis = self._ears_basis, self.project.ties.version, calipers, balls, is_round
        return self._keep("checks", basis, check)

    def corrected(self, result: EarResult, capture: str, number: int | None) -> EarResult:
        """As the tables will give it. An ear with no number yet is one that is being marked."""
        ear = self.project.ears.get(ear_key(capture, number or 0))
        return self.checks.corrected(result, ear.husk if ear else self.settings.husk)

    def ear_row(self, ear: Ear) -> Row:
        view = self._view(ear)

        def make() -> Row:
            row = self.checks.row(view)
            if view.result and view.result.measurement:
                row |= self._truths.of_ear(ear.capture, view.result.measurement.center_m)
            return row

        basis = view, self._checks_now, self._truths
        return dict(self._keep(("ear", ear.capture, ear.number), basis, make))

    def from_ear_rows(self, name: Hashable, make: Callable[[Mapping[str, Row]], Value]) -> Value:
        """What `make` gives for every ear's row, kept under that name until one of them changes."""
        ears, ties = self.project.ears, self.project.ties
        basis = self._ears_basis, ties.version, self._checks_now, self._truths
        return self._keep(name, basis, lambda: make({key: self.ear_row(ears[key]) for key in ears}))

    def plot_row(self, survey: SurveyRecord, plot: Plot) -> Row:
        row, truth = self.field.row(plot, survey.name), self._truths.of_plot(survey.name, plot)
        return row | truth if truth else row

    @cached_property
    def values(self) -> FieldValues:
        return FieldValues(self.field, self._truths)

    def trait_values(self, survey: str, trait: str) -> dict[str, float]:
        """Each plot's value in a survey of the crop, where it has one."""
        found = self.values.of(survey, trait).get
        values = ((plot_id, found(plot_id)) for plot_id in self.project.plots)
        return {plot_id: value for plot_id, value in values if isinstance(value, (int, float))}

    def season(self, trait: str, within: Container[str] | None = None) -> Season:
        """Over the surveys of the crop, or over those of them that are `within`."""
        names = tuple(s.name for s in self.field.crops if within is None or s.name in within)
        if (trait, names) not in self._seasons:
            self._seasons[trait, names] = self.values.season(trait, names)
        return self._seasons[trait, names]

    def truth_columns(self, of_ears: bool) -> list[str]:
        """The columns of known sizes that this project has. Only simulated ones have any."""
        return self._truths.columns(self.project.captures if of_ears else self.project.surveys)

    @property
    def _ears_basis(self) -> object:
        """It differs whenever an ear's result could."""
        tables = self.project.ears, self.project.captures, self.project.ear_results
        return [table.version for table in tables], self._model_digest

    @cached_property
    def _checks_now(self) -> object:
        """Stands for `checks` in each ear's basis, which must not keep them all alive."""
        return self._keep("checks now", (self.checks,), object)

    def _inputs(self, ear: Ear) -> str:
        capture = self.project.captures[ear.capture]
        return f"{capture.digest}/{ear.photo_digest[:16]}/{ear.marking.mask.digest}"

    def _view(self, ear: Ear) -> EarView:
        result = self.project.ear_results.get(self.ear_key(ear))
        return EarView(
            ear.capture, ear.number, self.project.ties.get(ear.capture), ear.husk, result
        )

    @cached_property
    def _truths(self) -> Truths:
        truths = self.project.truths
        return self._keep("truths", truths.version, lambda: Truths(truths.values()))
