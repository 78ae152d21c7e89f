"""Marks spots in a flight's photos. Each click is saved as a step that can be undone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QPushButton, QVBoxLayout, QWidget

from cropviewer.core.control import Mark
from cropviewer.core.errors import CropviewerError, explain
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.photos.marking_view import READING, MarkingView
from cropviewer.gui.photos.point_form import IMPORTING, PointForm
from cropviewer.gui.photos.spots import ControlSpots, DistanceSpots, Spots
from cropviewer.gui.session import Session
from cropviewer.gui.status import Banner
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, column, label, row, shrinking_label, size_window, split
from cropviewer.project import mark_edits
from cropviewer.project.edits import Edit, note_import
from cropviewer.workflows.photo_marking import Lead, open_ends
from cropviewer.workflows.rows import Row

_PHOTOS = (
    Column("photo", "Photo"),
    Column("away_m", "Away (m)", number=",.0f", meaning="From the camera, along the ground."),
    Column("state", "Mark", 72),
)
_KEYS = "The wheel zooms, a drag pans, A and D change photo, and a right-click takes the mark away."


class MarkingDialog(QDialog):
    """Make one and `open` it. It deletes itself when it is closed."""

    def __init__(self, session: Session, spots: Spots, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._spots = session, spots
        self.spot = self.photo = ""
        self._leads: dict[str, Lead] = {}
        self.banner, self.hint = Banner(), shrinking_label()
        self.spots = RowsTable("Type a point below, or import a table of them.", stretch=0)
        self.photos = RowsTable("", stretch=0)
        self.photos.setTextElideMode(Qt.TextElideMode.ElideLeft)  # their names end in a count
        self.view = MarkingView(session.background)
        self.form = PointForm(spots, self.banner.tell) if isinstance(spots, ControlSpots) else None
        self.unmark = button("Remove the mark", self._unmark)
        self.export, self.finish = button("Export…", self._export), button("Done", self.accept)
        self.export.setToolTip("As the command line takes them")
        self._arrange()
        self._add_keys()
        self.spots.chosen.connect(self._choose_spot)
        self.photos.chosen.connect(self._choose_photo)
        self.view.marked.connect(self._mark)
        self.view.unmarked.connect(self._unmark)
        if self.form:
            self.form.chosen.connect(self._choose_spot)
        session.changed.connect(self._follow)
        session.edited.connect(self.banner.hide)
        session.problem.connect(self.banner.tell)
        self._choose_spot(next(iter(spots.marks), ""))

    def done(self, result: int) -> None:
        for slot in READING, IMPORTING:
            self._session.background.drop(slot)
        self._session.changed.disconnect(self._follow)
        super().done(result)

    def _arrange(self) -> None:
        self.setWindowTitle(self._spots.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        size_window(self, 1320, 680)
        if self.form:
            below: list[QWidget] = [self.form, row(self.form.load, self.export)]
        else:
            self.camera = button("It is where this photo was taken", self._use_camera)
            self.load = button("Import…", self._import_ends)
            self.load.setToolTip("A table of point, photo, pixel_x and pixel_y")
            below = [self.camera, row(self.load, self.export)]
        left = column(self.spots, *below, grow=self.spots)
        right = column(self.photos, row(self.unmark, button("Whole photo", self.view.fit)))
        panes = split(Qt.Orientation.Horizontal, (left, 296), (self.view, 720), (right, 290))
        layout = QVBoxLayout(self)
        layout.addWidget(self.banner)
        layout.addWidget(self.hint)
        layout.addWidget(panes, 1)
        layout.addWidget(row(label(_KEYS), None, self.finish))
        for pushed in self.findChildren(QPushButton):  # Enter only finishes a number
            pushed.setAutoDefault(False)

    def _add_keys(self) -> None:
        session = self._session
        keys: dict[str, Callable[[], None]] = {
            "A": partial(self._step, -1),
            "D": partial(self._step, 1),
            "F": self.view.fit,
            "Del": self._unmark,
            "Ctrl+Z": lambda: self._retrace(session.history.done, session.undo),
            "Ctrl+Y": lambda: self._retrace(session.history.undone, session.redo),
        }
        for key, act in (*keys.items(), ("Ctrl+Shift+Z", keys["Ctrl+Y"])):
            QShortcut(QKeySequence(key), self).activated.connect(act)

    def _choose_spot(self, name: str) -> None:
        self.spot, self._leads = name, {}
        self._fill()
        self._choose_photo(next(iter(self._leads)))
        (self.form.name if self.form and not name else self.view).setFocus()

    def _choose_photo(self, photo: str) -> None:
        roll, self.photo = self._spots.guide.roll, photo
        self.view.show_photo(roll.folder / photo, roll.tags[photo].size)
        self._fill()
        self.view.look_for_spot()

    def _step(self, by: int) -> None:
        photos = self.photos.keys
        self._choose_photo(photos[(photos.index(self.photo) + by) % len(photos)])

    def _follow(self) -> None:
        if self.spot in (names := self._spots.marks) or not (self.spot or names):
            self._fill()
        else:
            self._choose_spot(next(iter(names), ""))

    def _fill(self) -> None:
        spots, marks = self._spots, self._spots.marks
        leads = spots.leads(self.spot) if self.spot else spots.guide.leads_to_marks(())
        self._leads = {lead.photo: lead for lead in leads}
        self.spots.fill(spots.columns, list(marks), spots.row)
        self.spots.select(self.spot)
        self.photos.fill(_PHOTOS, list(self._leads), self._photo_row)
        self.photos.select(self.photo)
        here = {n: (m.x, m.y) for n, some in marks.items() for m in some if m.photo == self.photo}
        lead = self._leads.get(self.photo)
        self.view.show_marks(here, self.spot, lead.expected if lead else None)
        self.unmark.setEnabled(self.spot in here)
        self.export.setEnabled(bool(marks))
        self.hint.setText(self._hint(len(marks.get(self.spot, ()))))
        if self.form:
            self.form.show_point(self.spot)

    def _hint(self, count: int) -> str:
        if not self.spot:
            return "Type or import the points' names and coordinates first."
        if camera := self._spots.row(self.spot).get("camera"):
            return f"{self.spot} is where {camera} was taken. To mark a spot instead, click it."
        more = ("It needs two photos", "It needs one more photo", "A third photo is better")
        advice = more[count] if count < len(more) else f"It is marked in {count} photos"
        lacking = [name for name in self._spots.marks if self._lacks_marks(name)]
        then = f" Then select {lacking[0]} on the left." if lacking and count > 1 else ""
        return f"{self.spot}: zoom in, and click it in {self.photo}. {advice}.{then}"

    def _lacks_marks(self, name: str) -> bool:
        return len(self._spots.marks[name]) < 2 and "camera" not in self._spots.row(name)

    def _photo_row(self, photo: str) -> Row:
        lead = self._leads[photo]
        marked = any(mark.photo == photo for mark in self._spots.marks.get(self.spot, ()))
        state = "marked" if marked else "in view" * bool(lead.expected)
        return {"photo": photo, "away_m": lead.away_m, "state": state}

    def _elsewhere(self) -> tuple[Mark, ...]:
        return tuple(mark for mark in self._spots.marks[self.spot] if mark.photo != self.photo)

    def _mark(self, x: float, y: float) -> None:
        if self.spot:
            self._spots.put(self.spot, (*self._elsewhere(), Mark(self.photo, x, y)))

    def _unmark(self) -> None:
        if self.unmark.isEnabled():
            self._spots.put(self.spot, self._elsewhere())

    def _use_camera(self) -> None:
        if isinstance(self._spots, DistanceSpots):
            self._spots.put(self.spot, self.photo)

    def _import_ends(self) -> None:
        session, spots = self._session, self._spots
        if path := dialogs.choose_file(self, "Choose the marks of the ends", TABLE_SUFFIXES):

            def store(ends: list[tuple[Mark, ...]]) -> None:
                edit = mark_edits.import_ends(session.project, spots.key, *ends)
                session.do(edit, [note_import(session.project, path)])

            work = partial(open_ends, path, spots.guide.roll)
            session.background.run("photos", work, store, slot=IMPORTING)

    def _retrace(self, edits: list[Edit], step: Callable[[], None]) -> None:
        """Only steps of marking, since any other would change what this dialog hides."""
        ours = self._session.project.photo_marks, self._spots.key
        if edits and any((change.table, change.key) == ours for change in edits[-1].changes):
            step()

    def _export(self) -> None:
        start = self._session.project.folder / self._spots.file_name
        if out := dialogs.choose_new_file(self, "Export the marks", start, {"Table": ".csv"}):
            try:
                self._spots.write(out)
            except (CropviewerError, OSError) as error:
                self.banner.tell(explain(error))
