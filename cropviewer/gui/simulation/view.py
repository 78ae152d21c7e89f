"""A patch of the canopy in 3D, coloured by organ, with the field's exact LAI."""

from typing import Any

import numpy as np
import pyvista
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from cropviewer.core.geometry import unit
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.gui import theme
from cropviewer.gui.scene3d import BOX_EDGES, Scene
from cropviewer.gui.widgets import label, row, shrinking_label
from cropviewer.workflows.canopy_preview import Preview

_LOOKS = {
    Organ.SOIL: ("soil", "#6f5844"),
    Organ.BLADE: ("leaf", theme.CANOPY),
    Organ.DRY_BLADE: ("dry leaf", theme.INFERRED),
    Organ.STEM: ("stem", theme.MEASURED),
    Organ.TASSEL: ("tassel", theme.SELECTED),
    Organ.EAR: ("ear", theme.EXCLUDED),
    Organ.WEED: ("weed", "#cc79a7"),
}
_COLORS = np.array([QColor(_LOOKS[organ][1]).getRgb() for organ in Organ], np.uint8)[:, :3]
_TOWARD, _UP = unit(np.array([0.35, 1.0, -0.45])), np.array([0.0, 0.0, 1.0])


class CanopyView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: Preview | None = None
        self.scene = Scene(panes=1)
        sample = Mesh(BOX_EDGES[:3], np.array([[0, 1, 2]]), np.zeros(1, int))
        self._surface = self.scene.layer(
            _colored(sample), 0, scalars="color", rgb=True, ambient=0.3, diffuse=0.75
        )
        self.figures, self.about, self.key = (
            label("Growing…", bold=True),
            shrinking_label(),
            QLabel(),
        )
        self._framed = np.zeros(3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(self.figures, self.about, grow=self.about))
        layout.addWidget(self.scene, 1)
        layout.addWidget(self.key)

    def draw(self, preview: Preview) -> None:
        first, self.shown, patch = self.shown is None, preview, preview.patch
        self._surface.copy_from(_colored(patch))
        self.figures.setText(f"LAI {preview.lai:.2f}, plants {preview.height_m:.2f} m high")
        self.about.setText(
            "in the field of {:g} × {:g} m. A patch is shown.".format(*preview.size_m)
        )
        looks = (_LOOKS[Organ(organ)] for organ in np.unique(patch.organs))
        self.key.setText(" ".join(f"<font color='{c}'>●</font> {name}" for name, c in looks))
        self._frame(patch, first)
        self.scene.present(True)

    def set_stale(self, stale: bool) -> None:
        """Greys the figures while they are not those of the settings."""
        self.figures.setEnabled(not stale)

    def _frame(self, patch: Mesh, first: bool) -> None:
        """The camera stays put for a small change, which would otherwise not show as one."""
        low, size = patch.vertices.min(axis=0), np.ptp(patch.vertices, axis=0)
        if (np.abs(size - self._framed) > 0.2 * self._framed.max()).any():
            self._framed, camera = size, self.scene.plotter.camera
            toward, up = (_TOWARD, _UP) if first else map(np.array, (camera.direction, camera.up))
            box, right = BOX_EDGES * size, unit(np.cross(toward, up))
            across, high = (float(np.ptp(box @ way)) for way in (right, np.cross(right, toward)))
            self.scene.look(low + size / 2, toward, up, 0.9 * across, 0.9 * high)


def _colored(mesh: Mesh) -> pyvista.PolyData:
    arrays: Any = mesh.vertices, mesh.triangles  # pyvista's types allow only Python's numbers
    surface = pyvista.PolyData.from_regular_faces(*arrays)
    surface.cell_data["color"] = _COLORS[mesh.organs]
    return surface
