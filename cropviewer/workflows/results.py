"""A project's tables as they stand: which results are current, and which are still to compute."""

import math
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.project.records import Ear, SurveyRecord, Truth
from cropviewer.project.store import Change, Project
from cropviewer.workflows.ear_tasks import EarTask
from cropviewer.workflows.plot_tasks import PlotTask, SurveyFiles
from cropviewer.workflows.rows import TRUTH_COLUMNS, Row, ear_row, plot_row

# Raise one when its method changes what it computes, so that stored results are computed again.
_EAR_METHOD = 1
_PLOT_METHOD = 1
_SAME_EAR_M, _SAME_PLOT_M = 0.08, 0.5


class Results:
    """A view of the project at one moment. Make a new one after each change."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings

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
        capture = self.project.captures[ear.capture]
        parts = self._model_digest, capture.digest, ear.photo_digest[:16], ear.marking.mask.digest
        return f"{_EAR_METHOD}/{'/'.join(parts)}"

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

    def ear_row(self, ear: Ear) -> Row:
        result = self.project.ear_results.get(self.ear_key(ear))
        row = ear_row(ear.capture, ear.number, self.project.ties.get(ear.capture), result)
        if result and result.measurement:
            row |= self._truth(ear.capture, result.measurement.center_m, _SAME_EAR_M)
        return row

    @cached_property
    def crop_surveys(self) -> list[SurveyRecord]:
        return [s for s in self.project.surveys.values() if s.name != self.settings.bare_soil]

    def survey_files(self, survey: SurveyRecord) -> SurveyFiles:
        cache = self.project.cache / "surveys" / f"{_PLOT_METHOD}-{survey.source.digest}"
        return SurveyFiles(survey.source.locate(self.project.folder), cache)

    def plot_key(self, survey: SurveyRecord, plot: Plot) -> str:
        bare = self._bare_soil(survey)
        sources = f"{survey.source.digest[:16]}/{bare.source.digest[:16] if bare else ''}"
        outline = f"{plot.start}{plot.end}{plot.width_m}"
        return f"{_PLOT_METHOD}/{sources}/{self.settings.ground_cut_m}/{outline}"

    def plot_task(self, survey: SurveyRecord, plot: Plot) -> PlotTask:
        bare = self._bare_soil(survey)
        files = self.survey_files(survey), self.survey_files(bare) if bare else None
        return PlotTask(self.plot_key(survey, plot), plot, *files, self.settings.ground_cut_m)

    def pending_plots(self) -> list[PlotTask]:
        known = self.project.plot_results.records
        return [
            self.plot_task(*pair) for pair in self.plot_pairs if self.plot_key(*pair) not in known
        ]

    @cached_property
    def plot_pairs(self) -> list[tuple[SurveyRecord, Plot]]:
        return [
            (survey, plot) for survey in self.crop_surveys for plot in self.project.plots.values()
        ]

    def plot_row(self, survey: SurveyRecord, plot: Plot) -> Row:
        traits = self.project.plot_results.get(self.plot_key(survey, plot))
        row = plot_row(plot, survey.name, survey.date, traits)
        return row | self._truth(survey.name, plot.middle, _SAME_PLOT_M)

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
        used |= {self.plot_key(*pair) for pair in self.plot_pairs}
        return [
            table.remove(key)
            for table in (ears, plots)
            for key, result in table.records.items()
            if key not in used or {"bad_capture", "bad_survey"} & set(result.flags)
        ]

    def _bare_soil(self, survey: SurveyRecord) -> SurveyRecord | None:
        name = self.settings.bare_soil
        return self.project.surveys.get(name) if name != survey.name else None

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
