"""What the user is doing in the Field workspace: which survey, and which plot."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cropviewer.core.plots import Bounds, MapTile, Plot, PlotScene, Point, SurveySummary
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.plots.naming import next_plot_id
from cropviewer.project import edits
from cropviewer.workflows.plot_tasks import SurveyFiles, map_detail, open_survey, task_scene


class Surveyor(QObject):
    survey_changed = Signal()
    detail_drawn = Signal(object)  # a MapTile
    changed = Signal()  # the selection or the scene

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.survey = ""
        self.summary: SurveySummary | None = None
        self.overview: MapTile | None = None
        self.problem = ""
        self.selected = ""  # a plot's ID
        self.scene: PlotScene | None = None
        self._files: SurveyFiles | None = None
        self._scene_key = ""
        session.changed.connect(self._follow_project)
        session.leaving.connect(self._leave)

    @property
    def plot(self) -> Plot | None:
        return self._session.project.plots.get(self.selected)

    def show(self, survey: str) -> None:
        self.survey = survey
        self._follow_project()

    def retry(self) -> None:
        if self.problem:
            self._files = None
            self._follow_project()

    def select(self, plot_id: str) -> None:
        self.selected = plot_id
        self._follow_project()

    def ask_detail(self, bounds: Bounds, pixels: int) -> None:
        if self._files and self.summary:
            work = partial(map_detail, self._files, bounds, pixels)
            self._session.background.run(
                "field", work, self.detail_drawn.emit, slot="detail", rank=1
            )

    def draw_plot(self, start: Point, end: Point) -> None:
        session, plots = self._session, self._session.project.plots
        plot_id = next_plot_id(self.selected or next(reversed(list(plots)), ""), plots)
        with session.guarded():
            plot = Plot(plot_id, start, end, session.results.settings.plot_width_m)
            if session.do(edits.put_plots(session.project, [plot], f"draw plot {plot_id}")):
                self.select(plot_id)

    def reshape(self, plot: Plot) -> None:
        """A new width is also the width of the plots drawn from now on."""
        project = self._session.project
        resized = plot.width_m != project.plots[plot.id].width_m
        also = [project.options.put("plot_width_m", plot.width_m)] if resized else []
        label = f"{'resize' if resized else 'move'} plot {plot.id}"
        self._session.do(edits.put_plots(project, [plot], label), also)

    def rename(self, plot_id: str) -> None:
        session = self._session
        with session.guarded():
            if self.plot and session.do(edits.rename_plot(session.project, self.selected, plot_id)):
                self.select(plot_id)

    def delete(self) -> None:
        if self.plot:
            self._session.do(edits.delete_plot(self._session.project, self.selected))

    def _follow_project(self) -> None:
        results, background = self._session.results, self._session.background
        surveys = results.project.surveys
        if self.survey not in surveys:
            self.survey = next((s.name for s in results.crop_surveys), next(iter(surveys), ""))
        if self.plot is None:
            self.selected = ""
        files = results.survey_files(surveys[self.survey]) if self.survey else None
        if files != self._files:
            self._open(files)
        task = (
            results.plot_task(surveys[self.survey], self.plot)
            if self.summary and self.plot
            else None
        )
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

    def _drawn(self, scene: PlotScene) -> None:
        self.scene = scene
        self.changed.emit()

    def _leave(self) -> None:
        self.survey = self.selected = ""
        self._open(None)
