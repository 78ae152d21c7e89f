"""Shows what a folder of photos holds, and asks how to build it."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from cropviewer.core.builds import BuildPlan, Quality
from cropviewer.core.errors import InputError
from cropviewer.formats.dates import parse_date
from cropviewer.gui.photos.scale_form import ScaleForm
from cropviewer.gui.session import Session
from cropviewer.gui.status import Banner
from cropviewer.gui.widgets import Choice, button, label, row, text_panel
from cropviewer.jobs.worker import Failed
from cropviewer.project.photo_sets import BuildOrder
from cropviewer.workflows.photo_build_report import plan_lines
from cropviewer.workflows.photo_project import (
    Found,
    begin_build,
    look_at,
    note_photos,
    plan_order,
    propose_name,
    survey_of,
)
from cropviewer.workflows.photo_rebuilds import carries_plots

LOOKING = "look at photos"  # the slot of its work
_QUALITIES = {"full": "Full, to measure plots", "quick": "Quick, for a first look"}
_PLOTS = {
    "": "Choose what they follow…",
    "move": "were drawn on this survey, and move with it",
    "stay": "have surveyed coordinates, and stay where they are",
}
_ANSWERS = {None: "", True: "move", False: "stay"}


class BuildDialog(QDialog):
    """Make one and `open` it. It deletes itself when it is closed."""

    ordered = Signal(str)  # the key of a flight, whose latest order is new

    def __init__(self, session: Session, photos: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._photos, self._key = session, photos, ""
        self._plans: dict[str, BuildPlan] = {}
        self.banner, self.found = Banner(), text_panel(4)
        self.name, self.date = QLineEdit(), QLineEdit(placeholderText="YYYY-MM-DD")
        self.clock, self.cost = label(), label()
        self.quality = Choice(self._show_cost, 22)
        self.quality.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.quality.offer(_QUALITIES)
        self.scale = ScaleForm(session, self.banner)
        self.plots = Choice(lambda: None, 50)
        self.plots.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.build = button("Build", self._check)
        self._questions = QWidget()
        self._arrange()
        self.finished.connect(lambda: session.background.drop(LOOKING))
        self._say(f"Reading the photos in {photos}…")
        self._set_ready(False)
        work = partial(look_at, session.project.folder, photos)
        session.background.run(
            "photos", work, self._show, self._unusable, slot=LOOKING, label="Reading the photos"
        )

    def _arrange(self) -> None:
        self.setWindowTitle("Build a survey from photos")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._form = form = QFormLayout(self._questions)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Name", self.name)
        form.addRow("Date", row(self.date, self.clock, grow=self.clock))
        form.addRow("Quality", row(self.quality, self.cost, grow=self.cost))
        form.addRow(self.scale)
        form.addRow("The plots", self.plots)
        form.setRowVisible(self.plots, False)
        layout = QVBoxLayout(self)
        for widget in self.found, self._questions, self.banner:
            layout.addWidget(widget)
        layout.addWidget(row(None, self.build, button("Cancel", self.reject)))
        layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)  # it grows by the banner
        for wide in self.found, self.banner:
            wide.setFixedWidth(47 * self.fontMetrics().height())
        for pushed in self.findChildren(QPushButton):  # Enter only finishes a number
            pushed.setAutoDefault(False)

    def _show(self, found: Found) -> None:
        project, plan = self._session.project, found.plans["full"]
        self._key, noted = note_photos(project, found)
        if not self._session.store(noted):
            self.reject()
            return
        self._plans = found.plans
        self._say(*_found_lines(plan))
        last = next(reversed(project.photo_sets[self._key].orders), None)
        old = survey_of(project, self._key)
        date = (old or last or plan).date
        self.name.setText(old.name if old else last.name if last else propose_name(project, found))
        self.date.setText(str(date or ""))
        if date and date == plan.date:
            self.clock.setText(" By the camera's clock, which may be wrong.")
        self.quality.offer(_QUALITIES, last.options.quality if last else None)
        self.scale.fill(self._key, found, last)
        self._show_cost()
        self._set_ready(True)
        if old:
            self.name.setEnabled(False)
            self.build.setText("Build, and replace the survey")
        if old and carries_plots(project, old):
            self._form.setRowVisible(self.plots, True)
            self.plots.offer(_PLOTS, _ANSWERS[last.moves_plots if last else None])

    def _unusable(self, failure: Failed) -> None:
        self._say(failure.message)

    def _show_cost(self) -> None:
        self.cost.setText(" " + plan_lines(self._plans[self.quality.chosen])[1])

    def _check(self) -> None:
        """What can be refused is refused here, while it is easy to put right."""
        session = self._session
        self.banner.hide()
        try:
            order = self._order()
            begin_build(session.project, self._key, order)
        except InputError as error:
            self.banner.tell(str(error))
            return
        work = partial(plan_order, session.project.folder, self._key, self._photos, order.options)
        self._set_ready(False)
        session.background.run(
            "photos", work, partial(self._begin, order), self._refused, slot=LOOKING
        )

    def _order(self) -> BuildOrder:
        date = parse_date(self.date.text()) if self.date.text().strip() else None
        options = self.scale.options(cast(Quality, self.quality.chosen))
        if self.plots.count() and not self.plots.chosen:
            raise InputError("A new build may lie metres from the last. Say what the plots follow.")
        name, moves = (
            self.name.text().strip(),
            self.plots.chosen == "move" if self.plots.count() else None,
        )
        return BuildOrder(name, date, options, self.scale.calibration_file, moves)

    def _begin(self, order: BuildOrder, plan: BuildPlan) -> None:
        if plan.refusal:
            self._refused(Failed(plan.refusal))
        elif self._session.store([begin_build(self._session.project, self._key, order)]):
            self.accept()
            self.ordered.emit(self._key)
        else:
            self.reject()

    def _refused(self, failure: Failed) -> None:
        self.banner.tell(failure.message)
        self._set_ready(True)

    def _set_ready(self, ready: bool) -> None:
        self._questions.setEnabled(ready)
        self.build.setEnabled(ready)

    def _say(self, *lines: str) -> None:
        self.found.setPlainText("\n".join(lines))


def _found_lines(plan: BuildPlan) -> list[str]:
    unusable = [f"    {one.photo}: {one.why}." for one in plan.left_out]
    heading = [f"{len(unusable)} more cannot be used:"] * bool(unusable)
    return [plan_lines(plan)[0], *plan.notes, *heading, *unusable]
