"""Small pieces that the workspaces are laid out with."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cropviewer.core.errors import InputError
from cropviewer.gui.icons import icon

_FRAME = QSize(0, 32)  # room for a title bar


def row(*widgets: QWidget | None, grow: QWidget | None = None, margin: int = 0) -> QWidget:
    """None is a gap that stretches."""
    return _boxed(QHBoxLayout(), widgets, grow, margin)


def column(*widgets: QWidget | None, grow: QWidget | None = None, margin: int = 0) -> QWidget:
    return _boxed(QVBoxLayout(), widgets, grow, margin)


def size_window(window: QWidget, width: int, height: int) -> None:
    """As large as that, or as the screen has room for."""
    window.resize(QSize(width, height).boundedTo(window.screen().availableSize() - _FRAME))


def tabs(pages: Mapping[str, QWidget]) -> QTabWidget:
    made = QTabWidget(documentMode=True)
    made.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
    for title, page in pages.items():
        made.addTab(page, title)
    return made


class Choice(QComboBox):
    """A list to choose from, which leaves the keys to the map and never widens the window."""

    def __init__(self, on_choice: Callable[[], object], letters: int = 10) -> None:
        super().__init__(minimumContentsLength=letters)
        self._options: dict[str, str] = {}
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMaxVisibleItems(24)
        self.activated.connect(lambda: on_choice())

    @property
    def chosen(self) -> str:
        return self.currentData() or ""

    def offer(self, options: Mapping[str, str], chosen: str | None = None) -> None:
        """Each option's key and words. With none `chosen`, the user's choice is kept."""
        chosen = self.chosen if chosen is None else chosen
        if list(options.items()) != list(self._options.items()):
            self._options = dict(options)
            self.clear()
            for key, words in options.items():
                self.addItem(words, key)
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 20)
        self.setCurrentIndex(max(self.findData(chosen), 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Words that do not fit end in "…". Qt would cut them in the middle of a letter."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        room = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room.width()
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def split(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Panes with their starting sizes. The largest takes any room that is added."""
    splitter = QSplitter(orientation, childrenCollapsible=False)
    sizes = [size for _, size in parts]
    for index, (widget, size) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, 3 if size == max(sizes) else int(size > 300))
    splitter.setSizes(sizes)
    return splitter


def label(text: str = "", bold: bool = False, wrap: bool = False) -> QLabel:
    """Plain text, so that nothing a user typed is taken for markup."""
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    font = made.font()
    font.setBold(bold)
    made.setFont(font)
    return made


def enlarged(words: QLabel, times: float) -> QLabel:
    font = words.font()
    font.setPointSizeF(font.pointSizeF() * times)
    words.setFont(font)
    return words


class _ShrinkingLabel(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect().adjusted(max(self.indent(), 0), 0, 0, 0)
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, room.width()
        )
        self.setToolTip("" if shown == self.text() else f"<p>{escape(self.text())}</p>")
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), shown)


def shrinking_label() -> QLabel:
    """A line that never widens the window. If it is cut short, its tooltip has it whole."""
    made = _ShrinkingLabel(textFormat=Qt.TextFormat.PlainText)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def text_panel(lines: int) -> QPlainTextEdit:
    """Room for a few lines of text, which scrolls if there are more."""
    panel = QPlainTextEdit(readOnly=True)
    panel.setFrameShape(QPlainTextEdit.Shape.NoFrame)
    panel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    panel.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    panel.viewport().setAutoFillBackground(False)
    panel.document().setDocumentMargin(0)
    panel.setFixedHeight(lines * (panel.fontMetrics().lineSpacing() + 1) + 2)
    return panel


def button(text: str, pressed: Callable[[], object], icon_name: str = "") -> QPushButton:
    made = QPushButton(text)
    if icon_name:
        made.setIcon(icon(icon_name))
    made.clicked.connect(lambda: pressed())
    return made


def tool_button(action: QAction, text: bool = True) -> QToolButton:
    made = QToolButton(autoRaise=True)
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def _boxed(
    layout: QBoxLayout, widgets: tuple[QWidget | None, ...], grow: QWidget | None, margin: int
) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget, int(widget is grow))
    return box


class NumberBox(QDoubleSpinBox):
    """Takes a decimal point or a decimal comma. Qt would read 3,5 as 35."""

    def validate(self, text: str, position: int) -> Any:
        return super().validate(re.sub("[.,]", self.locale().decimalPoint(), text), position)


def typed_number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)", text.strip()):
        raise InputError(f"'{text}' is not a number. Type digits, with no thousands separator.")
    return float(text.replace(",", "."))


def metres_box(
    least: float, most: float, entered: Callable[[float], object], then: QWidget
) -> QDoubleSpinBox:
    """A length that is reported when the user changes it. Enter passes the keys on to `then`."""
    box = NumberBox(suffix=" m", minimum=least, maximum=most, singleStep=0.05)
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    box.valueChanged.connect(entered)
    box.lineEdit().returnPressed.connect(then.setFocus)
    return box


def show_value(box: QDoubleSpinBox, value: float) -> None:
    """Sets the box without reporting it, unless the user is typing there."""
    if not box.hasFocus():
        with QSignalBlocker(box):
            box.setValue(value)
