"""Opens a 3D view and says what draws it. `cropviewer doctor` runs this in another process."""

from PySide6 import __version__
from PySide6.QtWidgets import QApplication

from cropviewer.gui.scene3d import Scene

if __name__ == "__main__":
    application = QApplication([])
    scene = Scene(panes=1)
    scene.show()
    application.processEvents()
    lines = scene.plotter.render_window.ReportCapabilities().splitlines()
    renderers = [line.partition(":")[2].strip() for line in lines if "renderer string" in line]
    scene.shut()
    if not renderers:
        raise SystemExit("OpenGL is not available")
    print(f"Qt {__version__}, drawing with {renderers[0]}")
