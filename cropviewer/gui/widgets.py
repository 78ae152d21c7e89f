"""Small pieces that the workspaces are laid out with."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cropviewer.gui.theme import icon


def row(*widgets: QWidget | None, margin: int = 0) -> QWidget:
    """None is a gap that stretches."""
    return _boxed(QHBoxLayout(), widgets, margin)


def column(*widgets: QWidget | None, grow: QWidget | None = None, margin: int = 0) -> QWidget:
    layout = QVBoxLayout()
    box = _boxed(layout, widgets, margin)
    if grow:
        layout.setStretchFactor(grow, 1)
    return box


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


def shrinking_label() -> QLabel:
    """A label whose text never widens the window."""
    made = label()
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def text_panel(lines: int) -> QPlainTextEdit:
    """Room for a few lines of text, which scrolls if there are more."""
    panel = QPlainTextEdit(readOnly=True)
    panel.setFrameShape(QPlainTextEdit.Shape.NoFrame)
    panel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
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


def _boxed(layout: QBoxLayout, widgets: tuple[QWidget | None, ...], margin: int) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return box


def metres_box(
    least: float, most: float, entered: Callable[[float], object], then: QWidget
) -> QDoubleSpinBox:
    """A length that is reported when the user changes it. Enter passes the keys on to `then`."""
    box = QDoubleSpinBox(suffix=" m", minimum=least, maximum=most, singleStep=0.05)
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
