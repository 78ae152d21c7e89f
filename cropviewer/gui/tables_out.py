"""The File menu's exports."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.session import Session
from cropviewer.workflows.export import CLOUDS_FOLDER, export_layout, export_project, files_of
from cropviewer.workflows.report import SUFFIX, write_report
from cropviewer.workflows.rows import Report, without_rows
from cropviewer.workflows.suggesting import write_suggestions

_LAYOUT_KINDS = {
    "Plot endpoints": ".csv",
    "GeoPackage": ".gpkg",
    "GeoJSON": ".geojson",
    "Shapefile": ".shp",
}


class Exporter:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def tables(self, clouds: bool = False) -> None:
        session = self._session
        out = dialogs.choose_folder(self._window, "Export to", session.project.folder)
        if out is None:
            return
        names = files_of(session.project) + [CLOUDS_FOLDER] * clouds
        if not dialogs.may_replace(self._window, out, names):
            return
        work = partial(without_rows, export_project, session.project.folder, out, clouds=clouds)
        session.background.run(
            None, work, partial(self._done, out), slot="export", label="Exporting"
        )

    def layout(self) -> None:
        session = self._session
        start = session.project.folder / "layout"
        if out := dialogs.choose_new_file(self._window, "Export the layout", start, _LAYOUT_KINDS):
            work = partial(export_layout, session.project.folder, out)
            session.background.run("batch", work, partial(self._done, out), slot="layout")

    def suggestions(self) -> None:
        session, project = self._session, self._session.project
        if not project.captures:
            session.news.emit("Open captures first.")
        elif out := dialogs.choose_folder(self._window, "A folder for the masks", project.folder):
            captures = [capture.files(project.folder) for capture in project.captures.values()]
            shape, own = project.settings.shape, project.settings.sam_checkpoint
            work = partial(write_suggestions, captures, out, shape, Path(own) if own else None)
            done = partial(self._done, out)
            session.background.run(None, work, done, slot="suggestions_out", label="Searching")

    def report(self) -> None:
        folder = self._session.project.folder
        start, kinds = folder / f"{folder.name}{SUFFIX}", {"Web page": SUFFIX}
        if out := dialogs.choose_new_file(self._window, "Write a report", start, kinds):
            work, done = partial(without_rows, write_report, folder, out), partial(self._offer, out)
            self._session.background.run(None, work, done, slot="report", label="Writing a report")

    def _offer(self, out: Path, report: Report) -> None:
        """It ends at any time, so the question takes no key that was meant for the work in hand."""
        self._session.news.emit(f"Wrote the report to {out}")
        buttons = QMessageBox.StandardButton
        words = f"The report is in {out}." + " It lists some problems." * bool(report.problems)
        offer = QMessageBox(self._window, text=words, textFormat=Qt.TextFormat.PlainText)
        offer.setWindowTitle("cropviewer")
        offer.setStandardButtons(buttons.Open | buttons.Close)
        offer.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offer.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        offer.setModal(False)
        offer.button(buttons.Open).clicked.connect(
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(out))
        )
        offer.show()

    def _done(self, out: Path, report: Report) -> None:
        self._session.news.emit(f"Exported to {out}")
        if report.problems:
            self._session.problem.emit(f"Exported to {out}. {' '.join(report.problems[:3])}")
