"""Runs and shows the training of any network: curves, time left, stop, cancel and resume."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.models.charts import LossChart
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, label, row, shrinking_label
from cropviewer.jobs.worker import Failed
from cropviewer.learning.cards import Card
from cropviewer.learning.runs import Order, Run

_SLOT = "train"


class TrainingPanel(QWidget):
    """Each of `workflows` takes `run`, `progress` and `watch`, and writes a model to `out`."""

    trained = Signal(Path)

    def __init__(self, session: Session, workflows: Mapping[str, Callable[..., Card]]) -> None:
        super().__init__()
        self._session, self._workflows = session, workflows
        self._stopping = False
        self.title, self.state, self.chart = label(bold=True), shrinking_label(), LossChart()
        self.stop = button("Stop and keep the best", self._stop, "flag-checkered")
        self.cancel = button("Cancel", self._cancel)
        self.resume = button("Resume", self._resume, "play")
        self.discard = button("Discard", self._discard)
        controls = self.stop, self.cancel, self.resume, self.discard
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.addWidget(self.title)
        layout.addWidget(self.chart, 1)
        layout.addWidget(row(self.state, *controls, grow=self.state))
        self.hide()
        session.opened.connect(self._opened)
        session.background.activities_changed.connect(
            self._show_activity, Qt.ConnectionType.QueuedConnection
        )

    @property
    def _run(self) -> Run:
        return Run(self._session.project.models / "unfinished")

    def start(self, order: Order) -> None:
        session, folder = self._session, self._session.project.folder
        if session.background.is_running(_SLOT):
            session.news.emit("A model is already being trained.")
        elif not self._run.curves or dialogs.agrees(self, "Discard the unfinished training?"):
            paths = {
                name: path.relative_to(folder) if path.is_relative_to(folder) else path
                for name, path in order.paths.items()
            }
            with session.guarded():
                self._run.begin(replace(order, paths=paths))
                self._resume()

    def _opened(self) -> None:
        self._show_run()
        if not self.isHidden():
            self._session.news.emit("A training run is unfinished. Resume it in Models.")

    def _resume(self) -> None:
        with self._session.guarded():
            self._carry_out(self._run.order)
        self._show_run()

    def _carry_out(self, order: Order | None) -> None:
        if order and (workflow := self._workflows.get(order.workflow)):
            arguments = order.arguments(self._session.project.folder)
            self._stopping = False
            self._session.background.run(
                None,
                partial(workflow, **arguments, run=self._run.folder),
                lambda card: self._finished(arguments["out"]),
                self._failed,
                slot=_SLOT,
                label="Getting ready to train",
            )

    def _stop(self) -> None:
        self._stopping = True
        self._session.background.wrap_up(_SLOT)
        self._show_activity()

    def _cancel(self) -> None:
        if activity := self._session.background.activity(_SLOT):
            activity.cancel()

    def _discard(self) -> None:
        with self._session.guarded():
            self._run.discard()
        self._show_run()

    def _finished(self, model: Path) -> None:
        self._discard()
        self.trained.emit(model)

    def _failed(self, failure: Failed) -> None:
        self._session.background.tell(failure)
        if self._run.curves:
            self._show_run()
        else:
            self._discard()

    def _show_run(self) -> None:
        order, curves = self._run.order, self._run.curves
        running = self._session.background.is_running(_SLOT)
        self.setVisible(order is not None)
        self.title.setText(order.title if order else "")
        for control in (self.stop, self.cancel, self.resume, self.discard):
            control.setVisible(running == (control in (self.stop, self.cancel)))
        self.chart.draw(curves)
        reached = f" at step {curves.step:,} of {curves.steps:,}" if curves else ""
        self.state.setText(f"It was interrupted{reached}.")
        self._show_activity()

    def _show_activity(self) -> None:
        if not (activity := self._session.background.activity(_SLOT)):
            return
        curves, words = activity.curves, activity.doing
        learning = curves is not None and curves.step < curves.steps and not self._stopping
        if curves and learning:
            words = f"Step {curves.step:,} of {curves.steps:,}"
        if curves and curves.checks != self.chart.checks:
            self.chart.draw(curves)
        self.state.setText(", ".join(filter(None, [words, activity.time_left])))
        self.stop.setEnabled(bool(learning and curves and curves.step))
