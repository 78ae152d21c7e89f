"""A row of tool buttons that never widens the window."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from cropviewer.gui.widgets import tool_button

_Style = Qt.ToolButtonStyle


class ToolRow(QWidget):
    """Where room is short, buttons keep only their icons, starting with the plainest."""

    def __init__(self, actions: Iterable[QAction], *at_the_end: QWidget, plain_first: bool) -> None:
        super().__init__()
        self._buttons = [tool_button(action) for action in actions]
        self._layout = layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for one in self._buttons:
            layout.addWidget(one)
        layout.addStretch()
        for widget in at_the_end:
            layout.addWidget(widget)
        if plain_first:
            self._buttons.reverse()
        self._words_px = [_words_px(one) for one in self._buttons]

    def minimumSizeHint(self) -> QSize:
        return QSize(self._bare_px(), self._layout.minimumSize().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare_px = self.width() - self._bare_px()
        for one, words_px in zip(self._buttons, self._words_px, strict=True):
            spare_px -= words_px
            fits = spare_px >= 0
            one.setToolButtonStyle(
                _Style.ToolButtonTextBesideIcon if fits else _Style.ToolButtonIconOnly
            )

    def _bare_px(self) -> int:
        """The width with icons alone."""
        worded = (one.toolButtonStyle() != _Style.ToolButtonIconOnly for one in self._buttons)
        shown_px = sum(px for px, shown in zip(self._words_px, worded, strict=True) if shown)
        return self._layout.minimumSize().width() - shown_px


def _words_px(button: QToolButton) -> int:
    button.setToolButtonStyle(_Style.ToolButtonIconOnly)
    bare_px = button.sizeHint().width()
    button.setToolButtonStyle(_Style.ToolButtonTextBesideIcon)
    return button.sizeHint().width() - bare_px
