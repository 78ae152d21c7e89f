"""The main window, which only assembles."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QDoubleSpinBox,
    QLineEdit,
    QMainWindow,
    QStackedWidget,
    QToolBar,
    QWidget,
)

from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.computer import Computer
from cropviewer.gui.ears.workspace import EarsWorkspace
from cropviewer.gui.field.workspace import FieldWorkspace
from cropviewer.gui.file_menu import fill_file_menu
from cropviewer.gui.files import Files
from cropviewer.gui.help import Help
from cropviewer.gui.models.workspace import ModelsWorkspace
from cropviewer.gui.palettes import SystemTheme
from cropviewer.gui.photos.builder import Builder
from cropviewer.gui.scene3d import RepaintOnExpose, Scene
from cropviewer.gui.session import Session
from cropviewer.gui.status import Banner, StatusBar
from cropviewer.gui.welcome import Welcome
from cropviewer.gui.widgets import column, size_window
from cropviewer.gui.workspace import Workspace
from cropviewer.project.sources import absolute
from cropviewer.workflows.imports import Inventory

_VIEWS = {"Ears": "corn", "Field": "map-outline", "Models": "brain"}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        SystemTheme(self)
        self.session = session = Session()
        self.files = Files(session, self)
        self.commands = Actions(self)
        fill_file_menu(self.commands, session, self.files, self)
        self._add_commands()
        self.help = Help(session, self.commands, self)
        self.computer = Computer(session, self.commands, self)
        self.ears = EarsWorkspace(session, self.commands)
        describe = Command("camera", "Describe this folder's camera…", self._describe)
        self.commands.add("Ears > Captures", describe)
        self.field = FieldWorkspace(session, self.commands)
        self.builder = Builder(session, lambda: self.field.surveyor.survey, self)
        self.commands.add("Field > Photos", *self.builder.commands())
        self.models = ModelsWorkspace(session, self.commands)
        self.workspaces: dict[str, Workspace] = {
            "Ears": self.ears,
            "Field": self.field,
            "Models": self.models,
        }
        self.welcome = Welcome(self.files, self.commands)
        self.banner, self.status = Banner(), StatusBar(session)
        self.pages = QStackedWidget()
        for page in (self.welcome, *self.workspaces.values()):
            self.pages.addWidget(page)
        self.rail = self._make_rail()
        self.setCentralWidget(column(self.banner, self.builder.notice, self.pages, grow=self.pages))
        self.setStatusBar(self.status)
        self.setWindowTitle("cropviewer")
        self.setAcceptDrops(True)
        size_window(self, 1366, 768)
        self._connect()
        self.go_to("")

    def _connect(self) -> None:
        session = self.session
        session.problem.connect(self.banner.tell)
        session.edited.connect(self.banner.pass_on)
        session.opened.connect(self._opened)
        self.welcome.lai_wanted.connect(self.field.want_lai)
        self.welcome.biomass_wanted.connect(self.field.show_cuts)
        self.files.added.connect(self._show_added)
        self.computer.sam_fetched.connect(self.banner.hide)
        self.computer.sam_fetched.connect(self.ears.marker.sam.retry)
        self.files.sdk_missing.connect(self.help.explain_missing_sdk)
        self.files.cameras_given.connect(self.field.photos.commands.choose)
        self.files.flights_given.connect(self.builder.offer)
        self.files.model_given.connect(lambda _: self.go_to("Models"))
        self.files.model_given.connect(self.models.add_file)
        self.builder.needs_map.connect(partial(self.go_to, "Field"))
        self.builder.added.connect(self.field.surveyor.show)
        self.files.shown_survey = lambda: self.field.surveyor.survey
        tables = self.files.tables
        for signal in (tables.laid_out, tables.map_read):
            signal.connect(lambda *_: self.go_to("Field"))
        asked = self.models.lai.readings.isVisible
        tables.readings.imported.connect(lambda: self.go_to("Models" if asked() else "Field"))
        tables.map_read.connect(self.field.tools.name_plots)
        tables.marks.imported.connect(lambda *_: self.go_to("Ears"))
        tables.marks.imported.connect(self.ears.marker.show)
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

    def go_to(self, name: str) -> None:
        """Shows a workspace or, with no name, the first screen."""
        page = self.workspaces.get(name, self.welcome)
        self.pages.setCurrentWidget(page)
        page.setFocus()
        self.rail.setVisible(bool(name))
        self.commands.enable_for(name)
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
        add = self.commands.add
        add(
            "Edit",
            Command("undo", "Undo", self._undo, ("Ctrl+Z",), "undo"),
            Command("redo", "Redo", self.session.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
        )
        views = (
            Command(name, name, partial(self.go_to, name), (f"Ctrl+{number}",), picture)
            for number, (name, picture) in enumerate(_VIEWS.items(), start=1)
        )
        add("View", *views)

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

    def _undo(self) -> None:
        page = self.pages.currentWidget()
        if not (isinstance(page, Workspace) and page.undo_unsaved()):
            self.session.undo()

    def _hint(self) -> None:
        page = self.pages.currentWidget()
        self.status.set_hint(page.hint() if isinstance(page, Workspace) else "")

    def _focused(self, _: QWidget | None, widget: QWidget | None) -> None:
        self.commands.yield_keys(isinstance(widget, QLineEdit | QAbstractSpinBox))
