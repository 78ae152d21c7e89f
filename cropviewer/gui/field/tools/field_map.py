"""Names plots from a field map, showing the names in place first."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QCheckBox

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.gui.canvas import Place
from cropviewer.gui.field.tools.editing import Editing
from cropviewer.gui.field.tools.tool import Desk, FormTool
from cropviewer.plots.naming import Naming, Orientation, name_from_map
from cropviewer.project import edits, field_edits
from cropviewer.project.edits import Edit


class FieldMapTool(FormTool):
    title = "Name plots from a field map"
    advice = (
        "The map's first line is taken as north, and its first column as west. Check a plot that "
        "you know. To name only some plots, select them with Shift+drag."
    )

    def __init__(self, desk: Desk, editing: Editing, path: Path, lines: list[list[str]]) -> None:
        super().__init__(desk)
        self._editing, self._path, self._lines = editing, path, lines
        self._naming = Naming({}, [])
        self.from_south = self.ask("", QCheckBox("Flip north and south"))
        self.from_east = self.ask("", QCheckBox("Flip east and west"))
        self.turned = self.ask("", QCheckBox("Turn the map: its lines run north to south"))
        self.only = self.ask("", QCheckBox("Delete the plots that it does not name"))

    def propose(self, points: Sequence[Place]) -> Sequence[Plot]:
        self.hidden, plots = (), self.session.project.plots
        if not plots:
            raise InputError("There are no plots yet.")
        way = Orientation(
            *(box.isChecked() for box in (self.turned, self.from_south, self.from_east))
        )
        self._naming = name_from_map(self.surveyor.plots_or_all, self._lines, way)
        ids = self._naming.ids
        self.hidden = set(plots) if self.only.isChecked() else set(ids)
        return [replace(plots[old], id=new) for old, new in ids.items()]

    def edit(self, plots: Sequence[Plot]) -> Edit:
        project, label = self.session.project, f"name {len(plots)} plots from {self._path.name}"
        ids, taken = self._naming.ids, {plot.id for plot in plots}
        # Guard rows that were counted along with the rest give up their numbers.
        guards = {old: f"unnamed {old}" for old in taken - {*self.hidden} if old in project.plots}
        edit = field_edits.rename_plots(project, ids | guards, label, {*self.hidden} - {*ids})
        return Edit(label, (*edit.changes, edits.note_import(project, self._path)))

    def summary(self, plots: Sequence[Plot]) -> str:
        unplaced, left = self._naming.unplaced, len(self.session.project.plots) - len(plots)
        corner = max(plots, key=lambda plot: plot.middle[1] - plot.middle[0])
        words = f"{len(plots)} plots get a name. The north-west one is {corner.id}."
        words += f" {left} get none." * bool(left)
        return words + f" No plot lies at {', '.join(unplaced[:8])}." * bool(unplaced)

    def clicked(self, place: Place, alternate: bool, anew: bool) -> None:
        if alternate:
            self._editing.clicked(place, alternate, anew)
        else:
            self.surveyor.select([])

    def dragged(self, start: Place, place: Place) -> bool:
        return self.map.shift_held and self._editing.dragged(start, place)

    def dropped(self) -> None:
        self._editing.dropped()

    def draw(self, painter: QPainter) -> None:
        self._editing.draw_selection(painter, without=self.hidden)
        super().draw(painter)
