"""The 3D view whose camera the new view follows. It shows one of the plot's meshes."""

from typing import Any

import numpy as np
import pyvista
from PySide6.QtCore import Signal

from cropviewer.core.arrays import Floats
from cropviewer.core.geometry import unit
from cropviewer.core.plots import Plot
from cropviewer.gui.scene3d import BOX_EDGES, Scene
from cropviewer.workflows.plot_views_shown import ShownMesh, Viewpoint

_TOWARD, _UP = unit(np.array([0.25, 0.45, -1.0])), np.array([0.0, 0.0, 1.0])
_CLAY = 205


class SolidView(Scene):
    turned = Signal()

    def __init__(self) -> None:
        super().__init__(panes=1)
        sample = ShownMesh(BOX_EDGES, np.array([[0, 1, 2]]), np.zeros(BOX_EDGES.shape, np.uint8))
        self._mesh = self.layer(_shape(sample, True), 0, scalars="colors", rgb=True, ambient=0.25)
        self.plotter.camera.AddObserver("ModifiedEvent", lambda *_: self.turned.emit())

    def show_mesh(self, mesh: ShownMesh | None, colored: bool) -> None:
        if mesh:
            self._mesh.copy_from(_shape(mesh, colored))
        self.present(mesh is not None)

    def frame(self, plot: Plot, heights_m: Floats) -> None:
        """Looks steeply down on the plot, as its photos did."""
        low_m, high_m = np.percentile(heights_m, (1, 99))
        sides = plot.length_m, plot.width_m, high_m - low_m
        box, right = (
            (BOX_EDGES + (0.5, 0, 0.5)) * sides + (0, 0, low_m),
            unit(np.cross(_TOWARD, _UP)),
        )
        spans_m = (np.ptp(box @ way) for way in (right, np.cross(right, _TOWARD)))
        self.look(box.mean(axis=0), _TOWARD, _UP, *spans_m)

    def viewpoint(self, longest_px: int) -> Viewpoint:
        camera, scale = self.plotter.camera, longest_px / max(self.width(), self.height())
        width, height = (max(round(scale * side), 1) for side in (self.width(), self.height()))
        pose = camera.focal_point, camera.direction, camera.up
        return Viewpoint(*pose, 2 * camera.parallel_scale, width, height)


def _shape(mesh: ShownMesh, colored: bool) -> pyvista.PolyData:
    faces: Any = np.insert(mesh.triangles, 0, 3, axis=1)
    shape = pyvista.PolyData(np.asarray(mesh.vertices, np.float32), faces)
    shape["colors"] = mesh.colors if colored else np.full_like(mesh.colors, _CLAY)
    return shape
