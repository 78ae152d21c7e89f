"""3D views. Their actors are made once, and only their points change."""

from typing import Any

import numpy as np
import pyvista
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget
from pyvistaqt import QtInteractor

from cropviewer.core.arrays import Floats
from cropviewer.gui.theme import BACKDROP

# The corners of a unit box, in an order whose consecutive pairs are its twelve edges.
BOX_EDGES = np.array(
    [
        np.roll([end, a, b], way)
        for way in range(3)
        for a in (-0.5, 0.5)
        for b in (-0.5, 0.5)
        for end in (-0.5, 0.5)
    ]
)


class RepaintOnExpose(QObject):
    """With a native 3D view inside, Qt leaves the picture of a closed dialog or menu on a window
    that has no compositor, and that of the page before on the view itself."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Expose:
            self._window.update()
        return False


class Scene(QWidget):
    """Side by side panes that share one camera. Left rotates and right pans."""

    def __init__(self, panes: int) -> None:
        super().__init__()
        self.plotter: Any = QtInteractor(
            self, shape=(1, panes), border=False, auto_update=False, multi_samples=0
        )
        if QGuiApplication.platformName() == "xcb":
            # Otherwise every repaint of the window goes through OpenGL, which is slow with no GPU.
            self.plotter.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
            self.plotter.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # VTK's one-letter keys stay off
        self.plotter.set_background(BACKDROP)
        self.plotter.link_views()
        self.plotter.enable_parallel_projection()
        self.plotter.enable_custom_trackball_style(left="rotate", right="pan", middle="pan")
        self._actors: list[tuple[Any, float, float]] = []  # with their dots' and lines' sizes
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.plotter)
        self.setMinimumSize(260, 160)

    def showEvent(self, event: QShowEvent) -> None:
        if self.plotter.windowHandle() and not self.plotter.findChild(RepaintOnExpose):
            RepaintOnExpose(self.plotter)

    def layer(self, sample: pyvista.PolyData, *panes: int, **style: Any) -> pyvista.PolyData:
        """Data to draw in the panes. Give it new content with `copy_from`."""
        for pane in panes:
            self.plotter.subplot(0, pane)
            actor = self.plotter.add_mesh(sample, render=False, reset_camera=False, **style)
            actor.visibility = False
            self._actors.append((actor, actor.prop.point_size, actor.prop.line_width))
        return sample

    def present(self, visible: bool) -> None:
        ratio = self.devicePixelRatioF()  # VTK counts the screen's own pixels
        for actor, dot_px, line_px in self._actors:
            actor.visibility = visible
            actor.prop.point_size, actor.prop.line_width = ratio * dot_px, ratio * line_px
        for renderer in self.plotter.renderers:
            renderer.ResetCameraClippingRange()
        self.plotter.update()

    def look(self, at: Floats, toward: Floats, up: Floats, across_m: float, high_m: float) -> None:
        """Aims the camera so that a pane takes in that much across and that much in height."""
        camera = self.plotter.camera
        camera.position, camera.focal_point = at - 3 * max(across_m, high_m) * toward, at
        camera.up = up
        aspect = self.width() / len(self.plotter.renderers) / max(self.height(), 1)
        camera.parallel_scale = 0.55 * max(high_m, across_m / aspect)

    def warm_up(self) -> None:
        """Draws the layers once, unseen. Compiling their shaders later would stall the window."""
        self.present(True)
        self.plotter.reset_camera()
        self.plotter.grabFramebuffer()
        self.present(False)

    def shut(self) -> None:
        self.plotter.close()


def dots(points: Floats) -> pyvista.PolyData:
    return pyvista.PolyData(np.asarray(points, np.float32))


def lines(pairs: Floats) -> pyvista.PolyData:
    """A line between each two consecutive points."""
    return pyvista.line_segments_from_points(pairs.tolist())
