"""Shows what a survey's files hold, as `cloud info` prints it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from cropviewer.gui.field.tools.tool import Desk
from cropviewer.gui.widgets import button, label, row
from cropviewer.project.sources import absolute
from cropviewer.workflows.clouds import CloudInfo, cloud_info


def tell_of_survey(desk: Desk) -> None:
    session, survey = desk.session, desk.surveyor.record
    if survey is None:
        session.problem.emit("Open a survey first.")
        return
    path = absolute(survey.place, session.project.folder)
    work = partial(cloud_info, path, survey.coordinates.units)
    show = partial(_show, survey.name, str(path), desk.map.window())
    session.background.run("batch", work, show, slot="about", label=f"Reading {survey.name}")


def _show(name: str, path: str, parent: QWidget, found: CloudInfo) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(f"About {name}")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    form = QFormLayout(dialog)
    form.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)
    for title, text in ("File", path), *found.lines:
        words = label(text, wrap=True)
        words.setFixedWidth(28 * dialog.fontMetrics().height())
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        form.addRow(label(title, bold=True), words)
    form.addRow(row(None, button("Close", dialog.reject)))
    dialog.open()
