"""A line of words on a tinted band, with buttons that act on them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from cropviewer.gui.theme import INFERRED, MEASURED, tinted
from cropviewer.gui.widgets import label

_ALPHA, _EDGE_PX = 60, 4  # a tint, unlike a colour, suits both the light theme and the dark
WARNING_STYLE = f"background-color: {tinted(INFERRED, _ALPHA).name(QColor.NameFormat.HexArgb)}"


class Ribbon(QWidget):
    def __init__(self, *buttons: QPushButton, bold: bool = False) -> None:
        super().__init__()
        self._color = MEASURED
        self.text = label(bold=bold, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(_EDGE_PX + 7, 4, 5, 4)
        layout.addWidget(self.text, 1)
        for one in buttons:
            one.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(one)

    def say(self, words: str, warning: bool = False) -> None:
        self.text.setText(words)
        self._color = INFERRED if warning else MEASURED
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), tinted(self._color, _ALPHA))
            painter.fillRect(0, 0, _EDGE_PX, self.height(), QColor(self._color))
