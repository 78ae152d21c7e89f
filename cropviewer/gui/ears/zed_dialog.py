"""Takes captures from a ZED's live view, or picks them from its recording."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QInputDialog, QVBoxLayout, QWidget

from cropviewer.core.ears import Tie
from cropviewer.formats.zed import NoFrameError
from cropviewer.gui.ears.zed_link import ZedLink
from cropviewer.gui.ears.zed_view import IdBox, Timeline, ZedView
from cropviewer.gui.session import Session
from cropviewer.gui.status import Banner
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import (
    button,
    column,
    enlarged,
    label,
    row,
    shrinking_label,
    size_window,
)
from cropviewer.workflows.rows import Row
from cropviewer.workflows.viewfinder import Preview, Shot

# A scanner may type any character, a space included, so no key that prints may capture.
_CAPTURE_KEYS = Qt.Key.Key_F9, Qt.Key.Key_PageDown
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_STRIDE = 15
_COLUMNS = (
    Column("capture", "Capture"),
    Column("plot_id", "Plot", 90),
    Column("plant_id", "Plant", 60),
    Column("gravity", "Gravity"),
)
_EVERY = "Capture every Nth frame…"


class ZedDialog(QDialog):
    """Modal, and only the boxes for IDs take the focus: a scan can reach no other shortcut."""

    def __init__(
        self, session: Session, link: ZedLink, recording: Path | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._link, self._recording = session, link, recording
        self._tie, self._closing = Tie(""), False
        self._shots: dict[str, Shot] = {}
        self._earlier_edits = len(session.history.done)
        self.setWindowTitle(f"Pick frames of {recording.name}" if recording else "ZED camera")
        self.view, self.banner, self.warning = ZedView(), Banner(), label(wrap=True)
        self.slider = Timeline()
        self.position, self.news = label(), label(wrap=True)
        self.box, self.plot = IdBox("Type or scan a plot ID, then Enter"), shrinking_label()
        self.plant_box = IdBox("Plant (F8)")
        self.plant_box.setToolTip("Captures of one plant are views of the same ears.")
        self.plant_box.setFixedWidth(7 * self.fontMetrics().height())
        enlarged(self.plot, 1.8)
        self.table = RowsTable("Captures appear here.", stretch=0)
        self.table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.no_plot = button("No plot", lambda: self._set_plot(""))
        self.capture = button("Capture (F9)", self._capture, "camera")
        self.capture.setMinimumHeight(44)
        self.every = button(_EVERY, self._capture_many)
        self.take_back = button("Take back", self._take_back, "undo")
        self.again = button("Try again", self._start, "refresh")
        self._arrange()
        self.box.entered.connect(self._set_plot)
        self.plant_box.entered.connect(self._set_plant)
        self.slider.valueChanged.connect(self._seek)
        link.opened.connect(self._opened)
        link.seen.connect(self._seen)
        link.shot.connect(self._shot)
        link.missed.connect(self._missed)
        link.lost.connect(self._lost)
        session.leaving.connect(self.deleteLater)
        self._set_plot("")
        self._start()

    @property
    def captures(self) -> list[str]:
        return [name for name in self._shots if name in self._session.project.captures]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _CAPTURE_KEYS and not event.isAutoRepeat():
            self.capture.click()
        elif event.key() == Qt.Key.Key_F8:
            self.box.finish()
            self.plant_box.setFocus()
        elif event.key() in _STEPS and self.slider.isEnabled():
            stride = _STRIDE if Qt.KeyboardModifier.ShiftModifier in event.modifiers() else 1
            self.slider.setValue(self.slider.value() + stride * _STEPS[event.key()])
        elif event.key() == Qt.Key.Key_Escape:
            self.reject()

    def reject(self) -> None:
        """Captures that were asked for are saved first. Asking twice cuts a series short."""
        if self._closing:
            self._link.skip_waiting()
        self._closing = True
        self._refresh()

    def _arrange(self) -> None:
        keys = label(f"Left and Right step one frame; with Shift, {_STRIDE}.")
        timeline = column(self.slider, row(self.position, None, keys))
        side = column(
            row(self.plot, self.no_plot, grow=self.plot),
            row(self.box, self.plant_box, grow=self.box),
            *(self.again, self.capture, self.every, self.news, self.table),
            row(self.take_back, None, button("Close", self.reject)),
            grow=self.table,
        )
        side.setFixedWidth(380)
        layout = QVBoxLayout(self)
        layout.addWidget(self.banner)
        picture = column(self.view, self.warning, timeline, grow=self.view)
        layout.addWidget(row(picture, side, grow=picture), 1)
        for widget in (timeline, self.every):
            widget.setVisible(self._recording is not None)
        for widget in self.findChildren(QWidget):
            if not isinstance(widget, IdBox):
                widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.box.setFocus()
        size_window(self, 1240, 660)

    def _start(self) -> None:
        self._offer(working=False)
        self.again.hide()
        self.warning.hide()
        self.view.say("Starting. The first time, the ZED SDK may take several minutes to prepare.")
        self._link.start(self._recording)

    def _offer(self, working: bool) -> None:
        for widget in (self.capture, self.every, self.slider):
            widget.setEnabled(working)
        self._refresh()

    def _opened(self, frames: int) -> None:
        self.slider.setMaximum(max(frames - 1, 0))
        self._offer(working=True)
        self._seek()

    def _seek(self) -> None:
        self.position.setText(f"Frame {self.slider.value()} (0 to {self.slider.maximum()})")
        self._link.look(self.slider.value())

    def _seen(self, sight: Preview | NoFrameError) -> None:
        if isinstance(sight, Preview):
            self.view.present(sight)
            self.warning.setText(sight.warning)
            self.warning.setVisible(bool(sight.warning))
        else:
            self.view.say(str(sight))

    def _lost(self, cause: str) -> None:
        self._closing = False
        self.view.say(cause)
        self.again.show()
        self._offer(working=False)

    def _set_plot(self, plot: str) -> None:
        """The last plot's plant is not this one's."""
        self._show_tie(Tie(plot))

    def _set_plant(self, plant: str) -> None:
        if self._tie.plot_id:
            self._show_tie(Tie(self._tie.plot_id, plant))
        else:
            self.banner.tell("Enter the plot first, and then its plant.")

    def _show_tie(self, tie: Tie) -> None:
        self._tie, plant = tie, f", plant {tie.plant_id}" * bool(tie.plant_id)
        self.plot.setText(f"Plot {tie.plot_id}{plant}" if tie.plot_id else "No plot yet")
        self.no_plot.setVisible(bool(tie.plot_id))
        self.box.setFocus()  # the next scan is likelier a plot's

    def _typed_tie(self) -> Tie:
        """With whatever was typed and never entered."""
        self.box.finish()
        self.plant_box.finish()
        return self._tie

    def _capture(self) -> None:
        self.banner.hide()
        self._link.shoot([self.slider.value()], self._typed_tie())
        self._refresh()

    def _capture_many(self) -> None:
        if self._link.waiting:
            self._link.skip_waiting()
        else:
            start, end = self.slider.value(), self.slider.maximum() + 1
            question = f"From frame {start} to the end, capture one frame in"
            every, agreed = QInputDialog.getInt(self, "cropviewer", question, 2 * _STRIDE, 1)
            if agreed and self.every.isEnabled():
                self._link.shoot(range(start, end, every), self._typed_tie())
        self._refresh()

    def _shot(self, shot: Shot, is_new: bool) -> None:
        name = shot.record.name
        self._shots[name] = shot
        self._refresh(f"Saved {name}." if is_new else f"{name} is a capture already.")

    def _missed(self, why: str) -> None:
        self._closing = False  # or nobody would read it
        self.banner.tell(why)
        self._refresh()

    def _take_back(self) -> None:
        label = self._session.history.done[-1].label
        self._session.undo()
        self._refresh(f"Undone: {label}.")

    def _refresh(self, news: str = "") -> None:
        waiting = len(self._link.waiting)
        self.table.fill(_COLUMNS, self.captures[::-1], self._row)
        self.news.setText(f"Saving: {waiting} to go…" if waiting else news)
        self.every.setText("Stop" if waiting > 1 else _EVERY)
        edits = self._session.history.done[self._earlier_edits :]
        self.take_back.setEnabled(bool(edits) and not waiting)
        if self._closing and not waiting:
            self._link.stop()
            super().reject()

    def _row(self, name: str) -> Row:
        tie = self._session.project.ties.get(name)
        gravity = "yes" if self._shots[name].has_gravity else "no"
        return {"capture": name, **(vars(tie) if tie else {}), "gravity": gravity}
