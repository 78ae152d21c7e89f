"""How a build went: its warnings first, then its figures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

from cropviewer.core.builds import REPORT, BuildReport
from cropviewer.core.errors import InputError
from cropviewer.gui.ribbon import WARNING_STYLE
from cropviewer.gui.widgets import button, row
from cropviewer.workflows.photo_build_report import read_report, report_lines

_RESIDUALS = "Point", "Photos", "East (m)", "North (m)", "Up (m)"


class ReportDialog(QDialog):
    """Of the build in `folder`. It deletes itself when it is closed."""

    def __init__(
        self,
        name: str,
        folder: Path,
        notes: Sequence[str],
        again: Callable[[], None] | None,
        parent: QWidget,
    ) -> None:
        if not (folder / REPORT).is_file():
            raise InputError(f"{name} has no report. Select a survey that was built from photos.")
        html = _html(read_report(folder), notes)
        super().__init__(parent)
        self.setWindowTitle(f"The build of {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # A build ends at any time, and the user's next key is meant for the work in hand.
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.resize(680, 420)
        self.text = QTextBrowser()
        self.text.setHtml(html)
        self.again, self.dismiss = button("Build again…", self.accept), button("Close", self.reject)
        self.again.setToolTip("With control points, a calibration or another quality")
        if again:
            self.accepted.connect(again)
        else:
            self.again.hide()
        files = button(
            "Show its files", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
        )
        files.setToolTip("The cloud, the orthophoto, the surface model and the cameras")
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(row(files, self.again, None, self.dismiss))
        self.dismiss.setDefault(True)


def _html(report: BuildReport, notes: Sequence[str]) -> str:
    headline = report_lines(report)[0]
    figures = report_lines(replace(report, left_out=(), control=(), date=None))[1:]
    parts = [f"<h3>{escape(headline)}</h3>"]
    for note in (*notes, *report.notes):
        parts.append(f"<p style='{WARNING_STYLE}'>{escape(note)}</p>")
    parts.append(f"<p>{'<br>'.join(map(escape, figures))}</p>")
    if report.control:
        rows = (
            (one.name, str(one.marks), *(f"{m:+z.3f}" for m in (one.east_m, one.north_m, one.up_m)))
            for one in report.control
        )
        parts += ["<h4>How far the photos put each control point from its coordinates</h4>"]
        parts += [_table([_RESIDUALS, *rows], "right")]
    if report.left_out:
        parts += [
            "<h4>Not placed</h4>",
            _table(((o.photo, o.why) for o in report.left_out), "left"),
        ]
    return "".join(parts)


def _table(rows: Iterable[Sequence[str]], align: str) -> str:
    def line(cells: Sequence[str]) -> str:
        rest = "".join(f"<td align={align}>&nbsp;&nbsp;{escape(cell)}</td>" for cell in cells[1:])
        return f"<tr><td>{escape(cells[0])}</td>{rest}</tr>"

    return f"<table>{''.join(map(line, rows))}</table>"
