"""The reference balls, and what they say of each camera's scale."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from cropviewer.core.checks import BALL_MM, BallView
from cropviewer.gui.ears.check_dialog import CheckDialog
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, NumberBox, button, label, row
from cropviewer.project import check_edits
from cropviewer.workflows.check_words import camera_name, scale_verdict
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("capture", "Ball in", 150),
    Column("true_mm", "True (mm)", number=".1f"),
    Column("measured_mm", "Measured (mm)", number=".1f"),
    Column("error", "Error", 72, "+.1%"),
    Column("margin", "± (90%)", number=".1%"),
    Column("note", "Notes"),
)
_HOW = "Mark a matt ball of known size as you would an ear, and press R instead of Enter."
_PING_PONG_MM = 40


class BallDialog(CheckDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Check the camera's scale")
        self.resize(860, 280)
        self._chosen = ""
        self._of_camera: list[str] = []
        self.camera, self.verdict = Choice(self.fill, 40), label(bold=True, wrap=True)
        self.table = RowsTable(_HOW)
        self.table.chosen.connect(self._choose)
        self.remove = button("Remove the ball", self._remove)
        self.arrange((self.verdict, 0), (row(self.camera, None, self.remove), 0), (self.table, 1))

    def fill(self) -> None:
        balls, checks = self.session.results.balls, self.session.results.checks
        used = {key: checks.camera_of(b) in checks.applied_scales for key, b in balls.items()}
        self.table.fill(_COLUMNS, list(balls), lambda key: _row(balls[key], used[key]))
        if balls and self._chosen not in balls:
            self._chosen = list(balls)[-1]
        self.table.select(self._chosen)
        self.remove.setEnabled(bool(balls))
        cameras = list(checks.scales)
        self.camera.offer({str(n): f"The {camera_name(one)}" for n, one in enumerate(cameras)})
        self.camera.setVisible(bool(cameras) and len(checks.cameras) > 1)
        camera = cameras[int(self.camera.chosen)] if cameras else None
        scale = checks.scales.get(camera)
        self._of_camera = [key for key, b in balls.items() if checks.camera_of(b) == camera]
        applied = any(balls[key].applied for key in self._of_camera)
        self.verdict.setText(scale_verdict(scale) if scale else "No ball has been measured yet.")
        self.apply.setEnabled(bool(scale and scale.factor != 1) and not applied)
        self.take_back.setEnabled(applied)

    def switch(self, applied: bool) -> None:
        self.session.do(check_edits.apply_balls(self.session.project, self._of_camera, applied))

    def _choose(self, key: str) -> None:
        self._chosen = key
        self.picked.emit(self.session.results.balls[key].capture, "")

    def _remove(self) -> None:
        self.session.do(check_edits.remove_ball(self.session.project, self._chosen))


def _row(ball: BallView, used: bool) -> Row:
    row: Row = {"capture": ball.capture, "true_mm": 1000 * ball.true_m}
    if not ball.result or not ball.result.diameter_m:
        return row | {"note": ball.result.problem if ball.result else "Measuring…"}
    return row | {
        "measured_mm": 1000 * ball.result.diameter_m,
        "error": ball.result.diameter_m / ball.true_m - 1,
        "margin": ball.result.margin * ball.result.diameter_m / ball.true_m,
        "note": "In use" * used,
    }


def ask_diameter_mm(parent: QWidget, last_mm: float, ear: int | None) -> float | None:
    """None if the user cancels. `ear` is the number that the ball has had as an ear."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Reference ball")
    # With the true limits, Qt would swap a number beyond them for the last one, and accept that.
    box = NumberBox(suffix=" mm", decimals=1, maximum=99_999)
    least, most = BALL_MM
    box.setValue(last_mm or _PING_PONG_MM)
    box.selectAll()
    standard = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    box.valueChanged.connect(lambda mm: buttons.button(standard.Ok).setEnabled(least <= mm <= most))
    form = QFormLayout(dialog)
    form.addRow(f"The ball's true diameter, from {least:g} to {most:g} mm", box)
    if ear:
        form.addRow(label(f"Ear {ear} of this capture will no longer count as an ear."))
    form.addRow(buttons)
    box.setFocus()
    diameter_mm = box.value() if dialog.exec() else None
    dialog.deleteLater()
    return diameter_mm
