"""What the user is looking at in the Field workspace: which survey, plots and trait."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from cropviewer.core.arrays import Floats
from cropviewer.core.plots import Bounds, MapTile, Plot, PlotScene, SurveySummary
from cropviewer.core.shift import Shift
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.project.records import SurveyRecord
from cropviewer.workflows.plot_tasks import SurveyFiles, map_detail, open_survey, task_scene


class Surveyor(QObject):
    survey_changed = Signal()
    detail_drawn = Signal(object)  # a MapTile
    changed = Signal()  # the project, the selection, the trait or the scene

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.survey = ""
        self.summary: SurveySummary | None = None
        self.overview: MapTile | None = None
        self.shift = Shift()  # from the survey's coordinates to the layout's
        self.problem = ""
        self.selection: list[str] = []  # plot IDs; the last is the one that is shown
        self.trait = "height_m"
        self.scene: PlotScene | None = None
        self._files: SurveyFiles | None = None
        self._scene_key = ""
        session.changed.connect(self._follow_project)
        session.leaving.connect(self._leave)

    @property
    def record(self) -> SurveyRecord | None:
        return self._session.project.surveys.get(self.survey)

    @property
    def selected(self) -> str:
        return self.selection[-1] if self.selection else ""

    @property
    def plot(self) -> Plot | None:
        return self._session.project.plots.get(self.selected)

    @property
    def plots(self) -> list[Plot]:
        plots = self._session.project.plots
        return [plots[plot_id] for plot_id in self.selection if plot_id in plots]

    @property
    def plots_or_all(self) -> list[Plot]:
        return self.plots or list(self._session.project.plots.values())

    def show(self, survey: str) -> None:
        self.survey = survey
        self._follow_project()

    def retry(self) -> None:
        if self.problem:
            self._files = None
            self._follow_project()

    def select(self, plot_ids: Iterable[str]) -> None:
        self.selection = list(dict.fromkeys(plot_ids))
        self._follow_project()

    def choose_trait(self, trait: str) -> None:
        self.trait = trait
        self.changed.emit()

    def ask_detail(self, corners: Floats, pixels: int) -> None:
        if self._files and self.summary:
            bounds = Bounds.around(np.asarray(self.shift.inverse().of_points(corners)))
            work = partial(map_detail, self._files, bounds, pixels)
            self._session.background.run(
                "photos", work, self.detail_drawn.emit, slot="detail", rank=1
            )

    def _follow_project(self) -> None:
        field, background = self._session.results.field, self._session.background
        if self.record is None:
            self.survey = next((s.name for s in reversed(field.crops or field.surveys)), "")
        self.selection = [plot.id for plot in self.plots]
        record, plot = self.record, self.plot
        self.shift = field.placed(record).shift if record else Shift()
        if (files := field.files.get(self.survey)) != self._files:
            self._open(files)
        task = field.visit(record).task(plot) if record and plot and self.summary else None
        if (key := task.key if task else "") != self._scene_key:
            self._scene_key, self.scene = key, None
            background.drop("plot")
            if task:
                background.run("field", partial(task_scene, task), self._drawn, slot="plot")
        self.changed.emit()

    def _open(self, files: SurveyFiles | None) -> None:
        self._files, self.summary, self.overview, self.problem = files, None, None, ""
        background = self._session.background
        for slot in ("survey", "detail"):
            background.drop(slot)
        if files:
            work, label = partial(open_survey, files), f"Opening {self.survey}"
            background.run(
                "field", work, self._opened, self._failed, slot="survey", rank=-1, label=label
            )
        self.survey_changed.emit()

    def _opened(self, found: tuple[SurveySummary, MapTile]) -> None:
        self.summary, self.overview = found
        self.survey_changed.emit()
        self._follow_project()

    def _failed(self, failure: Failed) -> None:
        self.problem = f"{failure.message} Press F5 to try again."
        self.survey_changed.emit()

    def _drawn(self, scene: PlotScene | None) -> None:
        self.scene = scene
        self.changed.emit()

    def _leave(self) -> None:
        self.survey, self.selection, self.trait = "", [], "height_m"
        self._open(None)
