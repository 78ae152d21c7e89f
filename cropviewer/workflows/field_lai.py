"""A project's LAI as it stands: its models, which results are current, and which are to come."""

from collections.abc import Sequence
from functools import cached_property

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SENSORS, PlotLai
from cropviewer.core.plots import Plot
from cropviewer.core.readings import Place
from cropviewer.lai.estimators import Estimator, Estimators
from cropviewer.project.store import Change, Project
from cropviewer.workflows.field_readings import FieldReadings
from cropviewer.workflows.lai_rows import LAI_COLUMNS, LAI_TRAITS, MEASURED, lai_cells
from cropviewer.workflows.lai_tasks import LaiTask
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Row


class FieldLai:
    """A view of the project at one moment, like the `Field` that makes it."""

    def __init__(self, project: Project, visits: Sequence[Visit]) -> None:
        self._project, self._visits = project, {visit.name: visit for visit in visits}
        self._settings = project.settings
        self.is_on = bool(self._settings.lai_crop)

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
    def readings(self) -> FieldReadings:
        project = self._project
        crops = [project.surveys[name] for name in self._visits]
        return FieldReadings(project.lai_readings.values(), list(project.plots), crops)

    @property
    def columns(self) -> dict[str, str]:
        """Those of the LAI table, with their meanings."""
        return LAI_COLUMNS | self._measured if self.is_on else {}

    @property
    def traits(self) -> dict[str, str]:
        """The columns that it adds to the other traits."""
        return LAI_TRAITS | self._measured if self.is_on else {}

    @cached_property
    def tasks(self) -> dict[Place, LaiTask]:
        plots, surveys = list(self._project.plots.values()), self._project.surveys
        return {
            (plot.id, name): LaiTask(visit.task(plot), surveys[name].sensing, self.models)
            for name, visit in self._visits.items()
            for plot in plots
        }

    def pending(self) -> list[LaiTask]:
        """A plot waits for its other traits, and so for its survey to be aligned."""
        if not self.is_on or self.unusable:
            return []
        traits, known = self._project.plot_results.records, self._project.lai_results.records
        return [t for t in self.tasks.values() if t.base.key in traits and t.key not in known]

    def result(self, plot: Plot, survey: str) -> PlotLai | None:
        """None until it is known for the plot, the survey and the models as they are now."""
        if self.unusable:
            return PlotLai(flags=("bad_model",), problem=" ".join(self.unusable.values()))
        return self._project.lai_results.get(self.tasks[plot.id, survey].key)

    def sample(self, survey: str) -> PlotLai | None:
        """Any current result in a survey of the crop. It tells the sensor, and any problem."""
        plots = self._project.plots.values() if self.is_on and survey in self._visits else ()
        return next(filter(None, (self.result(plot, survey) for plot in plots)), None)

    def cells(self, plot: Plot, survey: str) -> Row:
        """With no flags, until it is known."""
        lai = self.result(plot, survey)
        cells = lai_cells(lai, self._visits[survey].flags) if lai else {}
        measured = self.readings.value(plot.id, self._project.surveys[survey])
        return cells | ({} if measured is None else {"lai_measured": round(measured, 3)})

    def outdated(self) -> list[Change]:
        """Removes results that nothing uses, and those of files that may be readable by now."""
        results = self._project.lai_results
        if not results or self.unusable:  # a model that is missing may come back
            return []
        used = {task.key for task in self.tasks.values()}
        return [
            results.remove(key)
            for key, lai in results.records.items()
            if key not in used or "bad_survey" in lai.flags
        ]

    @property
    def _measured(self) -> dict[str, str]:
        return MEASURED if self._project.lai_readings else {}
