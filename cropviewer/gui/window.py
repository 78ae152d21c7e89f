"""The main window, which only assembles."""

from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QDialog,
    QDoubleSpinBox,
    QLineEdit,
    QMainWindow,
    QStackedWidget,
    QTextBrowser,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from cropviewer.formats.zed import HOW_TO_GET, has_sdk
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.ears.workspace import EarsWorkspace
from cropviewer.gui.field.workspace import FieldWorkspace
from cropviewer.gui.files import Files
from cropviewer.gui.models.workspace import ModelsWorkspace
from cropviewer.gui.photos.builder import Builder
from cropviewer.gui.scene3d import RepaintOnExpose, Scene
from cropviewer.gui.session import Session
from cropviewer.gui.simulation.designer import CanopyDesigner
from cropviewer.gui.simulation.flight_dialog import FlightDialog
from cropviewer.gui.simulation.trial_dialog import TrialDialog
from cropviewer.gui.status import Banner, StatusBar
from cropviewer.gui.tables_in import EXCLUSIONS, FIELD_BOOK, FIELD_MAP, LAYOUT, READINGS, SURVEYS
from cropviewer.gui.tables_out import Exporter
from cropviewer.gui.theme import icon
from cropviewer.gui.welcome import Welcome
from cropviewer.gui.widgets import button, column, row
from cropviewer.gui.workspace import Workspace
from cropviewer.project.sources import absolute
from cropviewer.workflows.doctor import Finding, diagnose
from cropviewer.workflows.imports import Inventory

_MOUSE = (
    "<h3>Mouse</h3><p><b>Photo:</b> a click includes, Shift+click or right-click excludes, and a "
    "drag draws a box.<br>"
    "<b>Map:</b> two clicks make a plot. Shift+click and Shift+drag select several."
    "<br><b>Both:</b> a click on an ear or a plot selects it, and Ctrl+click starts a new one "
    "there. The wheel zooms, and middle-drag or Space+drag pans.<br>"
    "<b>3D:</b> the left button rotates and the right pans.</p>"
)
_NO_SDK = (
    f"<h3>The ZED SDK is not installed</h3><p>{escape(HOW_TO_GET)}</p><p>Folders of pictures and "
    "depth that were exported from a ZED open without it: choose <b>File > Open captures</b>.</p>"
)
_NEED_A_PROJECT = (
    "layout",
    "exclusions",
    "field_map",
    "book",
    "readings",
    "effective",
    "cuts",
    "remove_cuts",
    "survey_table",
    "recheck",
    "export",
    "export_clouds",
    "export_layout",
)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session()
        self.files = Files(session, self)
        self.commands = Actions(self)
        self._add_commands()
        self.ears = EarsWorkspace(session, self.commands)
        self.commands.add(
            "Ears", Command("camera", "Describe this folder's camera…", self._describe)
        )
        self.field = FieldWorkspace(session, self.commands)
        self.builder = Builder(session, lambda: self.field.surveyor.survey, self)
        self.commands.add("Field", *self.builder.commands())
        self.models = ModelsWorkspace(session, self.commands)
        self.workspaces: dict[str, Workspace] = {
            "Ears": self.ears,
            "Field": self.field,
            "Models": self.models,
        }
        self.welcome = Welcome(self.files, self._simulate, self._simulate_cuts)
        self.banner, self.status = Banner(), StatusBar(session)
        self.pages = QStackedWidget()
        for page in (self.welcome, *self.workspaces.values()):
            self.pages.addWidget(page)
        self.rail = self._make_rail()
        self.setCentralWidget(column(self.banner, self.builder.notice, self.pages, grow=self.pages))
        self.setStatusBar(self.status)
        self.setWindowTitle("cropviewer")
        self.setWindowIcon(icon("corn"))
        self.setAcceptDrops(True)
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))

        session.problem.connect(self.banner.tell)
        session.edited.connect(self.banner.pass_on)
        session.opened.connect(self._opened)
        self.files.added.connect(self._show_added)
        self.files.sdk_missing.connect(partial(self._show_text, "The ZED SDK", _NO_SDK, 260))
        self.files.cameras_given.connect(self.field.photos.commands.choose)
        self.files.flights_given.connect(self.builder.offer)
        self.builder.needs_map.connect(partial(self.go_to, "Field"))
        self.builder.added.connect(self.field.surveyor.show)
        self.files.shown_survey = lambda: self.field.surveyor.survey
        tables = self.files.tables
        for signal in (tables.laid_out, tables.map_read):
            signal.connect(lambda *_: self.go_to("Field"))
        asked = self.models.lai.readings.isVisible
        tables.readings.imported.connect(lambda: self.go_to("Models" if asked() else "Field"))
        tables.map_read.connect(self.field.tools.name_plots)
        tables.joined.connect(self.field.show_book)
        tables.readings.imported.connect(self.field.show_readings)
        self.field.improving.connect(partial(self._show_form, self.models.lai.readings))
        self.field.fitting.connect(partial(self._show_form, self.models.biomass.cuts))
        tables.cuts.imported.connect(self._show_cuts)
        panes = self.field.cuts, self.models.biomass.cuts
        tables.cuts.are_awaited = lambda: any(pane.isVisible() for pane in panes)
        self.files.rechecked.connect(self.field.surveyor.retry)
        self.files.rechecked.connect(self.ears.marker.retry)
        for workspace in self.workspaces.values():
            workspace.hinted.connect(self._hint)
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._focused)
        self.go_to("")

    def go_to(self, name: str) -> None:
        """Shows a workspace or, with no name, the first screen."""
        page = self.workspaces.get(name, self.welcome)
        self.pages.setCurrentWidget(page)
        page.setFocus()
        self.rail.setVisible(bool(name))
        for menu in ("Edit", "View", "Ears", "Field"):
            self.commands.enable(menu, menu == name if menu in self.workspaces else bool(name))
        for command in _NEED_A_PROJECT:
            self.commands[command].setEnabled(bool(name))
        if name:
            self.commands[name].setChecked(True)
        self._hint()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open_paths(
            [Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()]
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc in a box takes back what was typed there."""
        box, page = self.focusWidget(), self.pages.currentWidget()
        if event.key() == Qt.Key.Key_Escape and isinstance(page, Workspace):
            if isinstance(box, QDoubleSpinBox):
                box.setValue(box.value())
            elif isinstance(box, QLineEdit):
                while box.isUndoAvailable():
                    box.undo()
                box.setModified(False)
            page.setFocus()
            page.escape()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self.setFocus()  # a box that is being typed in saves its text as it loses the focus
        self.session.close()
        for scene in self.findChildren(Scene):
            scene.shut()

    def present(self) -> None:
        """Shows the window, with each page drawn once unseen so that its first showing is quick."""
        self.show()
        RepaintOnExpose(self)
        for workspace in self.workspaces.values():
            workspace.resize(self.size())
            workspace.grab()
        for scene in self.findChildren(Scene):
            scene.warm_up()

    def _add_commands(self) -> None:
        files, add = self.files, self.commands.add
        table, export = files.choose_table, Exporter(self.session, self)
        add(
            "File",
            Command(
                "captures", "Open captures…", files.choose_captures, ("Ctrl+O",), "folder-image"
            ),
            Command(
                "surveys", "Open surveys…", files.choose_surveys, ("Ctrl+Shift+O",), "plus", "Add"
            ),
            Command("tiles", "Open a folder of tiles as one survey…", files.choose_tiles),
            Command("build", "Build a survey from photos…", files.choose_photos, icon="quadcopter"),
            Command("layout", "Import a layout…", partial(table, LAYOUT), ("Ctrl+L",)),
            Command("exclusions", "Import excluded areas…", partial(table, EXCLUSIONS)),
            Command("field_map", "Name plots from a field map…", partial(table, FIELD_MAP)),
            Command("book", "Join a field book…", partial(table, FIELD_BOOK), ("Ctrl+J",)),
            Command("readings", "Import LAI readings…", partial(table, READINGS)),
            Command(
                "effective",
                "Import effective LAI readings…",
                files.tables.readings.choose_effective,
            ),
            Command("cuts", "Import biomass cuts…", files.tables.cuts.choose),
            Command("remove_cuts", "Remove biomass cuts", files.tables.cuts.remove),
            Command("survey_table", "Import dates and tripod positions…", partial(table, SURVEYS)),
            Command("recheck", "Check files and measure again", files.check_again, ("F5",)),
        )
        needs = "" if has_sdk() else " (how to get the ZED SDK)"
        add(
            "File",
            Command("zed", f"Capture with a ZED camera{needs}…", files.open_zed, icon="camera"),
            Command("svo", f"Pick frames of a ZED recording{needs}…", files.choose_svo),
        )
        add(
            "File",
            Command("new", "New project…", files.new_project, ("Ctrl+N",)),
            Command("project", "Open a project…", files.choose_project),
            Command("demo", "Open the demo", files.open_demo),
            Command("simulate", "Simulate maize and LiDAR…", self._simulate),
            Command("simulate_cuts", "Simulate a trial with cuts…", self._simulate_cuts),
            Command("simulate_flight", "Simulate a flight of photos…", self._simulate_flight),
        )
        add(
            "File",
            Command(
                "export",
                "Export the tables…",
                export.tables,
                ("Ctrl+E",),
                "table-arrow-right",
                "Export",
            ),
            Command(
                "export_clouds",
                "Export the tables and each plot's cloud…",
                partial(export.tables, clouds=True),
            ),
            Command("export_layout", "Export the layout…", export.layout),
            Command("quit", "Quit", self.close, ("Ctrl+Q",)),
        )
        add(
            "Edit",
            Command("undo", "Undo", self._undo, ("Ctrl+Z",), "undo"),
            Command("redo", "Redo", self.session.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
        )
        views = ("Ears", "corn"), ("Field", "map-outline"), ("Models", "brain")
        for number, (name, picture) in enumerate(views, start=1):
            add(
                "View", Command(name, name, partial(self.go_to, name), (f"Ctrl+{number}",), picture)
            )
        add(
            "Help",
            Command("keys", "Mouse and keys", self._show_keys, ("F1",)),
            Command("doctor", "Check this computer", self._diagnose),
        )

    def _make_rail(self) -> QToolBar:
        rail = QToolBar(movable=False, iconSize=QSize(28, 28))
        rail.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        rail.toggleViewAction().setVisible(False)
        group = QActionGroup(self)
        for name in self.workspaces:
            group.addAction(self.commands[name]).setCheckable(True)
            rail.addAction(self.commands[name])
            rail.widgetForAction(self.commands[name]).setMinimumWidth(58)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, rail)
        return rail

    def _opened(self) -> None:
        project = self.session.project
        self.banner.hide()
        self.setWindowTitle(f"{project.folder} – cropviewer")
        self.go_to(
            "Field" if (project.surveys or project.photo_sets) and not project.captures else "Ears"
        )

    def _show_added(self, found: Inventory) -> None:
        if found.captures:
            self.go_to("Ears")
            if self.ears.marker.capture not in found.captures:
                self.ears.marker.show(next(iter(found.captures)))
        elif found.surveys:
            self.go_to("Field")
            dated = [s.name for s in self.session.results.field.surveys if s.name in found.surveys]
            self.field.surveyor.show(dated[-1])

    def _show_cuts(self) -> None:
        self.field.show_cuts()
        if not self.models.biomass.cuts.isVisible():
            self.go_to("Field")

    def _show_form(self, form: QWidget) -> None:
        self.go_to("Models")
        self.models.show_form(form)

    def _describe(self) -> None:
        project = self.session.project
        if capture := project.captures.get(self.ears.marker.capture):
            with self.session.guarded():
                self.files.describe_camera(absolute(capture.root, project.folder))

    def _simulate(self) -> None:
        CanopyDesigner(self.session, self).open()

    def _simulate_cuts(self) -> None:
        TrialDialog(self.session, self).open()

    def _simulate_flight(self) -> None:
        FlightDialog(self.session, self).open()

    def _undo(self) -> None:
        page = self.pages.currentWidget()
        if not (isinstance(page, Workspace) and page.undo_unsaved()):
            self.session.undo()

    def _hint(self) -> None:
        page = self.pages.currentWidget()
        self.status.set_hint(page.hint() if isinstance(page, Workspace) else "")

    def _focused(self, _: QWidget | None, widget: QWidget | None) -> None:
        self.commands.yield_keys(isinstance(widget, QLineEdit | QAbstractSpinBox))

    def _show_keys(self) -> None:
        self._show_text("Mouse and keys", _MOUSE + self.commands.help_html())

    def _diagnose(self) -> None:
        def show(findings: list[Finding]) -> None:
            lines = (
                f"<p><b>{f.subject}</b> ({f.verdict}): {escape(f.detail)}</p>" for f in findings
            )
            self._show_text("This computer", "".join(lines))

        self.session.background.run(None, diagnose, show, slot="doctor", label="Checking")

    def _show_text(self, title: str, html: str, height: int = 600) -> None:
        dialog, text = QDialog(self), QTextBrowser()
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(title)
        dialog.resize(560, height)
        text.setHtml(html)
        layout = QVBoxLayout(dialog)
        layout.addWidget(text)
        layout.addWidget(row(None, button("Close", dialog.close)))
        dialog.show()
