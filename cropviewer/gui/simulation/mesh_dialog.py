"""Asks what an OBJ does not say."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QWidget

from cropviewer.core.frames import METRES_IN, unit_in_words
from cropviewer.gui.models.advanced import seed_box
from cropviewer.gui.widgets import Choice, button, label, row


class MeshDialog(QDialog):
    def __init__(self, mesh: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scan your own mesh")
        self.unit, self.up = Choice(self._check), Choice(self._check)
        self.unit.offer({"": "Choose…"} | {key: unit_in_words(m) for key, m in METRES_IN.items()})
        self.up.offer({"": "Choose…", "z": "Z, as in surveys", "y": "Y, as Blender exports"})
        self.soil = QCheckBox("Stand it on level soil, if it has none")
        self.soil.setChecked(True)
        self.seed = seed_box()
        self.scan = button("Scan…", self.accept)
        form = QFormLayout(self)
        form.addRow(label(f"{mesh.name} does not say its unit, or which way is up."))
        form.addRow("Its unit", self.unit)
        form.addRow("Up is", self.up)
        form.addRow("Seed", self.seed)
        form.addRow(self.soil)
        form.addRow(row(None, self.scan, button("Cancel", self.reject)))
        self._check()

    def _check(self) -> None:
        self.scan.setEnabled(bool(self.unit.chosen and self.up.chosen))
