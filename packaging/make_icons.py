"""Makes the PNG, and Windows' and macOS' icons, from the SVG: python packaging/make_icons.py"""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

DRAWING = Path(__file__).parents[1] / "cropviewer/resources/icons/cropviewer.svg"


def drawn(side_px: int) -> Image.Image:
    canvas = QImage(side_px, side_px, QImage.Format.Format_RGBA8888)
    canvas.fill(Qt.GlobalColor.transparent)
    with QPainter(canvas) as painter:
        QSvgRenderer(str(DRAWING)).render(painter)
    return Image.frombytes("RGBA", (side_px, side_px), bytes(canvas.constBits()))


def main() -> None:
    drawn(256).save(DRAWING.with_suffix(".png"), optimize=True)
    small = [drawn(side_px) for side_px in (16, 24, 32, 48, 64, 128)]
    drawn(256).save(DRAWING.with_suffix(".ico"), append_images=small)
    large = [drawn(side_px) for side_px in (32, 64, 128, 256, 512)]
    drawn(1024).save(DRAWING.with_suffix(".icns"), append_images=large)


if __name__ == "__main__":
    main()
