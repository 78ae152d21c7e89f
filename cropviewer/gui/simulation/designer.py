"""The canopy designer's dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QWidget,
)

from cropviewer.core.errors import InputError
from cropviewer.formats.plants import Limits, read_plants
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.scene3d import RepaintOnExpose
from cropviewer.gui.session import Session
from cropviewer.gui.simulation.maize_form import FormBox, MaizeForm
from cropviewer.gui.simulation.mesh_dialog import MeshDialog
from cropviewer.gui.simulation.scanner_form import ScannerForm
from cropviewer.gui.simulation.view import CanopyView
from cropviewer.gui.status import Banner
from cropviewer.gui.widgets import button, column, label, row, size_window, text_panel
from cropviewer.jobs.worker import Failed
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.maize.design import SETTINGS
from cropviewer.simulate.maize.season import MOST_PLOTS
from cropviewer.workflows import simulation
from cropviewer.workflows.canopy_preview import Preview, preview_canopy
from cropviewer.workflows.demo import projects_folder
from cropviewer.workflows.simulated_project import make_trial_project

PREVIEW, JOB = "canopy", "simulate"  # the slots of its work
_PLOTS = 24


class CanopyDesigner(QDialog):
    """Make one and `open` it. It deletes itself when it is closed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._background = session, session.background
        self.maize, self.scanner, self.view = MaizeForm(), ScannerForm(), CanopyView()
        self.load = button("Measured plants…", self._load, "ruler")
        self.load.setToolTip("A table with a stage, and columns such as height_cm, for each plant")
        self.forget = button("Forget them", partial(self._keep_to, None, {}))
        self.forget.hide()
        self.export = button("Export the mesh…", self._export)
        self.scan = button("Scan it to a folder…", self._scan)
        self.trial = button("Simulate and open in Field", self._simulate_trial, "map-outline")
        self.own = button("Scan your own OBJ…", self._choose_mesh)
        self.plots = FormBox(2, MOST_PLOTS, 4, 0, " plots")
        self.plots.setValue(_PLOTS)
        self.season = label(wrap=True)
        self.banner, self.news = Banner(), text_panel(3)
        self.bar = QProgressBar(maximum=1000)
        self.stop = button("Stop", self._stop)
        self._job = row(self.bar, self.stop, grow=self.bar)
        self._arrange()
        self.setWindowTitle("Canopy designer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        size_window(self, 1240, 660)
        self.maize.changed.connect(self._grow)
        self._background.activities_changed.connect(self._follow_job)
        self._follow_job()
        self._grow()

    def open(self) -> None:
        super().open()
        RepaintOnExpose(self)

    def done(self, result: int) -> None:
        for slot in PREVIEW, JOB:
            self._background.drop(slot)
        self.view.scene.shut()
        super().done(result)

    def _arrange(self) -> None:
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.maize)
        scroll.setFixedWidth(self.maize.widest + scroll.verticalScrollBar().sizeHint().width() + 8)
        title = row(label("Maize", bold=True), None, self.maize.reset)
        left = column(title, row(self.load, self.forget), scroll, grow=scroll)
        right = column(
            label("LiDAR", bold=True), self.scanner, None,
            label("This field", bold=True), self.export, self.scan, None,
            label("A trial like it", bold=True), self.season, self.plots, self.trial, None,
            label("Another plant or scene", bold=True), self.own, None,
            self._job, row(None, button("Close", self.reject)),
        )  # fmt: skip
        right.setFixedWidth(17 * self.fontMetrics().height())
        kept = self._job.sizePolicy()
        kept.setRetainSizeWhenHidden(True)
        self._job.setSizePolicy(kept)
        layout = QHBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(left)
        layout.addWidget(column(self.banner, self.view, self.news, grow=self.view), 1)
        layout.addWidget(right)
        for pushed in self.findChildren(QPushButton):  # Enter only finishes a number
            pushed.setAutoDefault(False)

    def _grow(self) -> None:
        stages = ", ".join(self.maize.trial(_PLOTS).stages)
        self.season.setText(f"A new project, scanned at {stages}.")
        self.view.set_stale(True)
        work = partial(preview_canopy, self.maize.field)
        self._background.run("photos", work, self._show, self._failed, slot=PREVIEW)

    def _show(self, preview: Preview) -> None:
        self.view.draw(preview)
        self.view.set_stale(False)

    def _load(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of measured plants", TABLE_SUFFIXES):
            work, done = partial(read_plants, path), partial(self._keep_to, path)
            self._start(work, done, f"Reading {path.name}", lane="photos")

    def _keep_to(self, path: Path | None, limits: Limits) -> None:
        self.maize.keep_to(limits)
        self.forget.setVisible(bool(limits))
        names = {name for spans in limits.values() for name in spans}
        measured = [setting.label.lower() for name, setting in SETTINGS.items() if name in names]
        told = f" gives, at {', '.join(limits)}: {', '.join(measured)}."
        self.news.setPlainText(path.name + told if path else "")

    def _export(self) -> None:
        field = self.maize.field
        name = Path(f"maize_{field.stages[-1]}.obj")
        if out := dialogs.choose_new_file(self, "Export the mesh", name, {"OBJ mesh": ".obj"}):
            work = partial(simulation.export_canopy, out, field)
            self._start(work, lambda _: self._tell(f"Wrote {out}, in metres with z up."))

    def _scan(self) -> None:
        title = "Folder for the scan, its mesh and its exact LAI"
        if (preset := self._preset()) and (out := dialogs.choose_folder(self, title)):
            work = partial(simulation.simulate_lai, out, self.maize.field, preset)
            self._start(work, lambda made: self._tell(f"{made}\nIt is in {out}."))

    def _simulate_trial(self) -> None:
        if preset := self._preset():
            trial = self.maize.trial(int(self.plots.value()))
            self._start(partial(make_trial_project, projects_folder(), trial, preset), self._open)

    def _preset(self) -> Preset | None:
        try:
            return self.scanner.preset
        except InputError as error:
            self.banner.tell(str(error))
            return None

    def _open(self, project: Path) -> None:
        self.accept()
        self._session.wanted.emit([project])

    def _choose_mesh(self) -> None:
        if self._preset() and (mesh := dialogs.choose_file(self, "Choose a mesh", (".obj",))):
            asked = MeshDialog(mesh, self)
            asked.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            asked.accepted.connect(partial(self._scan_mesh, mesh, asked))
            asked.open()

    def _scan_mesh(self, mesh: Path, asked: MeshDialog) -> None:
        options = asked.unit.chosen, asked.up.chosen, self.scanner.preset, asked.soil.isChecked()
        start = mesh.with_suffix(".laz")
        if out := dialogs.choose_new_file(self, "Save the scan", start, {"Point cloud": ".laz"}):
            work = partial(simulation.scan_mesh, mesh, out, *options, int(asked.seed.value()))
            self._start(work, lambda scanned: self._tell(f"{scanned} Wrote {out}."))

    def _start(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        doing: str = "Starting",
        lane: str | None = None,
    ) -> None:
        self.banner.hide()
        self._tell("")
        self._background.run(lane, work, done, self._failed, slot=JOB, label=doing)

    def _tell(self, news: str) -> None:
        self.news.setPlainText(news)

    def _stop(self) -> None:
        self._background.drop(JOB)
        self._tell("Stopped.")

    def _failed(self, failure: Failed) -> None:
        self._tell("")
        if not failure.cancelled:
            self.banner.tell(failure.message)

    def _follow_job(self) -> None:
        activity = self._background.activity(JOB)
        self._job.setVisible(activity is not None)
        for starter in self.load, self.export, self.scan, self.trial, self.own:
            starter.setEnabled(activity is None)
        if activity:
            self.bar.setValue(round(1000 * activity.share))
            self._tell(f"{activity.doing}… {activity.time_left}")
