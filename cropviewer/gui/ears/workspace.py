"""Assembles the Ears workspace."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup

from cropviewer.core.ears import HUSKS
from cropviewer.gui import dialogs
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.ears.captures import CapturesPanel
from cropviewer.gui.ears.checking import Checking
from cropviewer.gui.ears.ear_panel import EarPanel
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.ears.photo import PhotoView
from cropviewer.gui.ears.review import Review
from cropviewer.gui.ears.suggestions import Suggestions
from cropviewer.gui.ears.tie_dialog import TieDialog
from cropviewer.gui.session import Session
from cropviewer.gui.tool_row import ToolRow
from cropviewer.gui.widgets import Choice, column, label, row, tool_button
from cropviewer.gui.workspace import Workspace
from cropviewer.project import edits

SHAPE_NAMES = {"maize": "Maize ears", "round": "Round fruit"}


class EarsWorkspace(Workspace):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.marker = Marker(session)
        self.photo = PhotoView(session, self.marker)
        self._add_commands()
        self.suggestions = Suggestions(session, self.marker, self.photo, actions)
        self.suggestions.changed.connect(self.hinted)
        self.captures = CapturesPanel(session, self.marker, actions, then=self.photo)
        self.panel = EarPanel()
        review = Review(session, self.marker, actions)
        self.table, self.by_plot, self.tables = review.table, review.by_plot, review.tabs
        self.checking = Checking(session, self.marker, actions, self)
        self.count = label()
        self.shape: Choice = Choice(self._choose_shape)
        self.shape.setToolTip("What this project measures. Changing it measures every ear again.")

        tools = "click", "brush", "eraser", "option", "suggest", "accept", "reject"
        buttons = ToolRow((actions[name] for name in tools), self.shape, plain_first=True)
        middle = column(buttons, self.photo, grow=self.photo)
        names = "doubtful", "correct", "delete_ear", "calipers", "export"
        others = (tool_button(actions[name]) for name in names)
        self.husk = Choice(
            lambda: self._set("say whether new ears are husked", husk=self.husk.chosen), 13
        )
        self.husk.setToolTip("For the ears accepted from now on. H changes the selected ear.")
        self._husk_row = row(label("   New ears"), self.husk)
        self.tables.setCornerWidget(row(self.count, self._husk_row, *others))
        self.arrange(self.captures, middle, self.panel, self.tables)
        self.setFocusProxy(self.photo)
        session.changed.connect(self._fill)
        self.marker.changed.connect(self._follow_marker)

    def hint(self) -> str:
        marker, marking = self.marker, self.marker.marking
        if marker.problem or not marker.capture:
            return marker.problem or "Open a folder of captures to begin."
        if suggested := self.suggestions.hint():
            return suggested
        if self.photo.tool != "click":
            verb = "paint the ear" if self.photo.tool == "brush" else "erase"
            return f"Drag to {verb}. [ and ] change the size. Enter accepts."
        if marker.sam.unavailable:
            return "SAM is not available. Paint the ear with the brush (B), or click to try again."
        if not marking.marks:
            return "Click an ear, or drag a box around it. N goes to the next unreviewed capture."
        if marking.waits_for_sam and not marker.sam.is_ready(marker.capture):
            return "The mask will appear when SAM has read this photo. Enter accepts it now."
        other = f" M: mask {marking.choice + 1} of {len(marking.options)}." * (
            len(marking.options) > 1
        )
        return f"Click each other piece; right-click excludes. Enter accepts.{other}"

    def undo_unsaved(self) -> bool:
        return self.marker.take_back_unaccepted()

    def _add_commands(self) -> None:
        marker, add = self.marker, partial(self._actions.add, "Ears")
        add(
            Command(
                "previous",
                "Previous capture",
                partial(marker.step, -1),
                ("A", "Left"),
                "chevron-left",
            ),
            Command(
                "next", "Next capture", partial(marker.step, 1), ("D", "Right"), "chevron-right"
            ),
            Command("unreviewed", "Next unreviewed capture", marker.next_unreviewed, ("N",)),
            Command("pass", "No ear in this capture", self._pass, ("X",)),
        )
        self._actions.add(
            "Ears > Tools",
            Command("click", "Click", partial(self._use, "click"), ("C",), "cursor-default-click"),
            Command("brush", "Brush", partial(self._use, "brush"), ("B",), "brush"),
            Command("eraser", "Eraser", partial(self._use, "eraser"), ("E",), "eraser"),
            Command("smaller", "Smaller brush", partial(self.photo.resize_brush, 0.8), ("[",)),
            Command("larger", "Larger brush", partial(self.photo.resize_brush, 1.25), ("]",)),
            Command("fit_photo", "Whole photo", self.photo.fit, ("F",)),
        )
        add(
            Command(
                "option",
                "SAM's next mask",
                marker.next_option,
                ("M",),
                "layers-outline",
                "Other mask",
            ),
            Command("take_back", "Take back the last mark", marker.take_back, ("Backspace",)),
            Command("clear", "Clear the marks", marker.clear, ("Esc",)),
            Command(
                "accept", "Accept the ear", marker.accept, ("Return", "Enter"), "check", "Accept"
            ),
            Command(
                "correct", "Correct the selected ear", marker.correct, ("F2",), "pencil", "Correct"
            ),
            Command(
                "delete_ear", "Delete the selected ear", self._delete, ("Del",), "delete", "Delete"
            ),
        )
        self._actions.add(
            "Ears > Husk",
            Command("husk", "Switch the ear between husked and in husk", self._switch_husk, ("H",)),
            Command("husks", "Give the new ears' husk to all that have none", self._fill_husks),
        )
        self._actions.add(
            "Ears > Captures",
            Command("tie", "Tie captures to plots…", self._tie, ("T",), "link-variant"),
            Command(
                "remove_captures", "Remove this folder's captures from the project", self._remove
            ),
        )
        self._actions.add(
            "Ears > SAM",
            Command("checkpoint", "Use an original SAM checkpoint…", self._choose_checkpoint),
            Command("sam2", "Use SAM 2.1", partial(self._set, "use SAM 2.1", sam_checkpoint="")),
        )
        tools = QActionGroup(self)
        for name in ("click", "brush", "eraser"):
            tools.addAction(self._actions[name]).setCheckable(True)
        self._actions["click"].setChecked(True)

    def _fill(self) -> None:
        results, ears = self._session.results, self._session.project.ears
        known = results.truth_columns(of_ears=True)
        self.husk.offer(HUSKS, results.settings.husk)
        self._husk_row.setVisible(results.settings.shape == "maize" or bool(results.settings.husk))
        words = [f"{len(ears)} accepted"]
        if waiting := len(results.project.waiting):
            words.append(f"{waiting} waiting for SAM")
        self.count.setText(", ".join(words) + " (simulated captures)" * bool(known))
        self.shape.offer(SHAPE_NAMES, results.settings.shape)

    def _follow_marker(self) -> None:
        marker, results = self.marker, self._session.results
        ear = None if marker.marking.marks else results.project.ears.get(marker.selected)
        number = ear.number if ear else marker.marking.number
        scene = marker.scene
        corrected = results.corrected(scene.result, marker.capture, number) if scene else None
        busy = marker.marking.mask or marker.marking.prompt or marker.selected
        waiting = "Measuring…" if busy else "Click an ear to see it completed in 3D."
        self.panel.present(scene, corrected, marker.problem or waiting)
        self.hinted.emit()

    def _use(self, tool: str) -> None:
        self.photo.tool = tool
        self.photo.update()
        self.hinted.emit()

    def _pass(self) -> None:
        session, marker = self._session, self.marker
        if marker.ears:
            session.news.emit("This capture has ears. Delete them first.")
        elif marker.capture and session.do(edits.pass_capture(session.project, marker.capture)):
            marker.next_unreviewed()

    def _delete(self) -> None:
        if self.marker.selected:
            self._session.do(edits.delete_ear(self._session.project, self.marker.selected))

    def _switch_husk(self) -> None:
        project = self._session.project
        if ear := project.ears.get(self.marker.selected):
            husk = "in_husk" if ear.husk == "husked" else "husked"
            self._session.do(edits.set_husk(project, [self.marker.selected], husk))

    def _fill_husks(self) -> None:
        project = self._session.project
        keys = [key for key, ear in project.ears.items() if not ear.husk]
        self._session.do(edits.set_husk(project, keys, project.settings.husk))

    def _remove(self) -> None:
        project = self._session.project
        if self.marker.capture:
            self._session.do(
                edits.remove_captures(project, project.captures[self.marker.capture].root)
            )
            self._session.news.emit(
                "The captures left the project; their files are untouched. Ctrl+Z undoes it."
            )

    def _tie(self) -> None:
        dialog = TieDialog(self._session, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _choose_shape(self) -> None:
        shape = self.shape.chosen
        if shape != self._session.results.settings.shape:
            self._set(f"measure {SHAPE_NAMES[shape].lower()}", shape=shape, model="")

    def _choose_checkpoint(self) -> None:
        if path := dialogs.choose_file(self, "Choose a SAM checkpoint", (".pth", ".pt")):
            self._set(f"use {path.name}", sam_checkpoint=str(path))

    def _set(self, what: str, **values: str) -> None:
        self._session.do(edits.change_settings(self._session.project, what, **values))
