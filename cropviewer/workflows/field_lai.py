"""A project's LAI as it stands: its models, which results are current, and which are to come."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SENSORS, PlotLai
from cropviewer.core.readings import Place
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

    @property
    def refusal(self) -> PlotLai | None:
        problem = " ".join(self.unusable.values())
        return PlotLai(flags=("bad_model",), problem=problem) if problem else None

    @cached_property
    def tasks(self) -> dict[Place, LaiTask]:
        plots, surveys = list(self._project.plots.values()), self._project.surveys
        return {
            (plot.id, name): LaiTask(visit.task(plot), surveys[name].sensing, self.models)
            for name, visit in self._visits.items()
            for plot in plots
        }

    def sample(self, survey: str) -> PlotLai | None:
        """Any current result in a survey of the crop. It tells the sensor, and any problem."""
        return next(self.known(survey), None)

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
