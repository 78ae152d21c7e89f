"""A project's LAI as it stands: its models, which results are current, and which are to come."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SENSORS, PlotLai
from cropviewer.core.plots import Plot
from cropviewer.lai.estimators import Estimator, Estimators
from cropviewer.project.store import Project
from cropviewer.workflows.field_estimates import FieldEstimates, Names
from cropviewer.workflows.lai_rows import LAI_COLUMNS, LAI_TRAITS, MEASURED, lai_cells
from cropviewer.workflows.lai_tasks import LaiTask, run_lai_tasks
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row


class FieldLai(FieldEstimates[LaiTask, PlotLai]):
    names = Names("lai", "lai", "lai_low", "lai_high", "lai_measured")
    noun = "readings"
    _COLUMNS, _TRAITS, _MEASURED = LAI_COLUMNS, LAI_TRAITS, MEASURED

    def __init__(self, project: Project, visits: Sequence[Visit]) -> None:
        self._settings, files = project.settings, project.lai_readings.values()
        is_on = bool(self._settings.lai_crop)
        super().__init__(project, visits, is_on, project.lai_results, run_lai_tasks, files)

    @cached_property
    def models(self) -> Estimators:
        """None at all while one is `unusable`, so that no other can stand in for it."""
        if self.unusable:
            return Estimators(())
        files = filter(None, map(self._settings.lai_model, SENSORS))
        return Estimators.of([self._project.models / file for file in files])

    @cached_property
    def unusable(self) -> dict[str, str]:
        """Why the model that was chosen for a sensor cannot be used."""
        problems = {}
        for sensor in filter(self._settings.lai_model, SENSORS):
            path = self._project.models / self._settings.lai_model(sensor)
            try:
                if Estimator.of(path).sensor != sensor:
                    problems[sensor] = f"{path.name} is not a model for {sensor} surveys."
            except InputError as error:
                problems[sensor] = str(error)
        return problems

    @cached_property
    def refusal(self) -> PlotLai | None:
        problem = " ".join(self.unusable.values())
        return PlotLai(flags=("bad_model",), problem=problem) if problem else None

    def task(self, plot: Plot, survey: str) -> LaiTask:
        sensing = self._project.surveys[survey].sensing
        return LaiTask(self._visits[survey].task(plot), sensing, self.models)

    def _model_in(self, survey: str) -> object:
        return self._project.surveys[survey].sensing, self.models.key

    def sample(self, survey: str) -> PlotLai | None:
        """Any current result in a survey of the crop. It tells the sensor, and any problem."""
        plots = self._project.plots
        if not (self.is_on and survey in self._visits and plots):
            return None
        # Plots are estimated in order, so the first nearly always serves.
        if first := self.result(plots[plots.order[0]], survey):
            return first
        known = self._column(survey, "known", self._known)
        return next((self.result(plots[one], survey) for one in plots if one in known), None)

    def _known(self, survey: str, plots: Sequence[Plot]) -> list[bool | None]:
        keys = [self.task(plot, survey).key for plot in plots]
        known = self.shelf.holding(keys)
        return [key in known or None for key in keys]

    def note_doubts(self, report: Report) -> None:
        if not self.is_on:
            return
        for problem in self.unusable.values():
            report.note(f"No plot has an LAI. {problem} Put it back, or choose another in Models.")
        for survey in () if self.unusable else self._visits:
            if (found := self.sample(survey)) and "bad_survey" not in found.flags:
                report.note(found.problem, f"{survey} has no LAI. ")
        self._note_left_out(report, "These LAI readings were not used:")

    def _cells(self, result: PlotLai, of_survey: tuple[str, ...]) -> Row:
        return lai_cells(result, of_survey)

    @property
    def _measured(self) -> Mapping[str, str]:
        return super()._measured if self.is_on else {}
