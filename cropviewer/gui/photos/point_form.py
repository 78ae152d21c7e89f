"""Types, imports and removes control points."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from cropviewer.core.control import Control
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.photos.spots import ControlSpots
from cropviewer.gui.widgets import button, label, row, typed_number
from cropviewer.project import mark_edits
from cropviewer.project.edits import note_import
from cropviewer.workflows.photo_marking import open_control

IMPORTING = "control points"  # the slot of its work


class PointForm(QWidget):
    chosen = Signal(str)  # a point that was just typed

    def __init__(self, spots: ControlSpots, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._spots, self._session, self._tell = spots, spots.session, tell
        self._point = ""
        self._shown: object = None
        self.name, self.east, self.north, self.up = (QLineEdit() for _ in range(4))
        zone = spots.guide.fixes[0].name
        self.crs = QLineEdit(placeholderText=f"{zone}, as the photos" if zone else "your own, in m")
        self.crs.setToolTip("Of all the points. Type EPSG:4326 for longitude and latitude.")
        self.crs.editingFinished.connect(self._set_frame)
        self.add, self.change = button("Add", self._add), button("Change", self._change)
        self.remove = button("Remove", self._remove)
        self.load = button("Import…", self._import)
        self.load.setToolTip("A table of point, x, y and z, or OpenDroneMap's gcp_list.txt")
        self._axes = label(), label()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Name", self.name)
        form.addRow(self._axes[0], self.east)
        form.addRow(self._axes[1], self.north)
        form.addRow("Elevation", self.up)
        form.addRow(row(self.add, self.change, self.remove))
        form.addRow("System", self.crs)
        for box in self.name, self.east, self.north:
            box.returnPressed.connect(box.focusNextChild)
        self.up.returnPressed.connect(self._entered)

    def show_point(self, name: str) -> None:
        """What is being typed stays, unless the point or its coordinates have changed."""
        point, frame = self._spots.points.get(name), self._spots.control.frame
        self._point = name
        axes = ("Longitude", "Latitude") if frame.in_degrees else ("Easting", "Northing")
        for title, axis in zip(self._axes, axes, strict=True):
            title.setText(axis)
        if not self.crs.isModified():
            self.crs.setText(frame.name)
        self.change.setEnabled(bool(point))
        self.remove.setEnabled(bool(point))
        texts = [name, *(f"{value:.12g}" for value in point.position)] if point else [""] * 4
        if texts != self._shown:
            self._shown = texts
            for box, text in zip((self.name, self.east, self.north, self.up), texts, strict=True):
                box.setText(text)

    def _entered(self) -> None:
        self._put(self._point if self.name.text().strip() == self._point else "")

    def _add(self) -> None:
        self._put("")

    def _change(self) -> None:
        self._put(self._point)

    def _put(self, was: str) -> None:
        name, boxes = self.name.text().strip(), (self.east, self.north, self.up)
        try:
            if not all(box.text().strip() for box in boxes):
                raise InputError("Type the point's name and its three coordinates.")
            x, y, z = (typed_number(box.text()) for box in boxes)
            edit = mark_edits.put_point(
                self._session.project, self._spots.key, name, (x, y, z), was
            )
        except InputError as error:
            self._tell(str(error))
        else:
            if self._session.do(edit):
                self.chosen.emit(name)

    def _remove(self) -> None:
        session = self._session
        session.do(mark_edits.remove_point(session.project, self._spots.key, self._point))

    def _set_frame(self) -> None:
        if not self.crs.isModified():
            return
        self.crs.setModified(False)
        text = self.crs.text().strip()
        try:
            frame = Frame.of(f"EPSG:{text}" if text.isdecimal() else text) if text else Frame()
        except InputError as error:
            self._tell(str(error))
            self.show_point(self._point)
        else:
            self._session.do(mark_edits.set_frame(self._session.project, self._spots.key, frame))

    def _import(self) -> None:
        if path := dialogs.choose_file(self, "Choose the control points", TABLE_SUFFIXES):
            self._session.background.run(
                "photos",
                partial(open_control, path, self._spots.guide.roll),
                partial(self._imported, path),
                lambda failure: self._tell(failure.message),
                slot=IMPORTING,
            )

    def _imported(self, path: Path, control: Control) -> None:
        project = self._session.project
        edit = mark_edits.import_points(project, self._spots.key, control)
        self._session.do(edit, also=[note_import(project, path)])
