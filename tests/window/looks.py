"""Finds what is too large, cut off or too faint on a screen. A test and a benchmark share it."""

import numpy as np
from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QIcon, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QRadioButton,
    QScrollArea,
    QTabBar,
    QTableView,
    QTextBrowser,
    QWidget,
)

SMALLEST_ROOM = QSize(1280, 640)  # 1920 x 1080 at 150%, less a task bar and a title bar
_LEAST_CONTRAST = {True: 4.5, False: 3}  # WCAG's for text; what is disabled need only be legible
_CONTROLS = QLabel, QAbstractButton, QComboBox, QAbstractSpinBox, QLineEdit, QTabBar


def switch_theme(dark):
    """As Qt announces it when the system's theme changes."""
    scheme = Qt.ColorScheme.Dark if dark else Qt.ColorScheme.Light
    QApplication.styleHints().colorSchemeChanged.emit(scheme)
    QApplication.processEvents()


def misfits(window, room):
    found = []
    size = window.size().expandedTo(window.minimumSizeHint())
    if size.boundedTo(room) != size:
        found.append(f"the window takes {size.width()} x {size.height()}")
    for widget in _shown(window):
        if isinstance(widget, _CONTROLS) and _is_cut(widget):
            found.append(f"cut off: {_name(widget)}")
    return found


def shortened(window):
    """What can be read in full only by scrolling, or in a tooltip."""
    found = []
    for widget in _shown(window):
        if isinstance(widget, QLabel) and _may_elide(widget):
            short = widget.sizeHint().width() > widget.width()
        elif isinstance(widget, QComboBox):
            short = _advance(widget, widget.currentText()) > widget.width() - 24
        elif isinstance(widget, QTableView):
            found += [f"elided: column {title}" for title in _narrow_columns(widget)]
            continue
        else:
            scrolls = isinstance(widget, QPlainTextEdit | QScrollArea)
            short = scrolls and widget.verticalScrollBar().isVisible()
        if short:
            found.append(f"elided or scrolled: {_name(widget)}")
    return found


def faint(window, picture):
    """Measured in the window's picture, so that it does not matter where a colour came from."""
    pixels, ratio, found = _pixels(picture), picture.width() / window.width(), []
    for widget in (window, *_shown(window)):
        for name, area, enabled in _writings(widget):
            if not widget.visibleRegion().boundingRect().contains(area):
                continue
            left, top, right, bottom = area.translated(widget.mapTo(window, QPoint())).getCoords()
            rows, columns = np.round(ratio * np.array([(top, bottom), (left, right)])).astype(int)
            part = _luminance(pixels[slice(*rows), slice(*columns), :3]) + 0.05
            if part.size == 0:
                continue
            behind = np.median(part)
            contrast = max(part.max() / behind, behind / part.min())
            for ink in _ink_of_icon(widget):
                contrast = min(contrast, max(ink / behind, behind / ink))
            if contrast < _LEAST_CONTRAST[enabled and widget.isEnabled()]:
                found.append(f"contrast of {contrast:.1f}: {name}")
    return found


def _shown(window):
    return [w for w in window.findChildren(QWidget) if w.isVisible() and w.window() is window]


def _is_cut(widget):
    if isinstance(widget.parent(), QAbstractSpinBox | QComboBox | QTabBar) or not _words(widget):
        return False
    wanted = widget.sizeHint() if isinstance(widget, QTabBar) else widget.minimumSizeHint()
    if isinstance(widget, QLabel) and widget.wordWrap():
        wanted = QSize(0, widget.heightForWidth(widget.width()))
    elif _may_elide(widget) or isinstance(widget, QAbstractSpinBox | QComboBox):
        wanted.setWidth(0)
    seen = widget.size() if _scrolls(widget) else widget.visibleRegion().boundingRect().size()
    return seen.width() < wanted.width() - 2 or seen.height() < wanted.height() - 2


def _may_elide(widget):
    policy = widget.sizePolicy().horizontalPolicy()
    return policy == policy.Ignored


def _scrolls(widget):
    return widget is not None and (
        isinstance(widget, QScrollArea) or _scrolls(widget.parentWidget())
    )


def _narrow_columns(table):
    model = table.model()
    for column in range(model.columnCount()):
        cells = (model.index(row, column).data() for row in range(min(model.rowCount(), 30)))
        if (
            max((_advance(table, cell) for cell in cells), default=0)
            > table.columnWidth(column) - 5
        ):
            yield model.headerData(column, Qt.Horizontal).strip()


def _writings(widget):
    """Each piece of text: its name, its area within any rim, and whether it is enabled."""
    inner = widget.rect().adjusted(4, 4, -4, -4)
    if isinstance(widget, QMenu):
        for action in (action for action in widget.actions() if action.text()):
            yield action.text(), widget.actionGeometry(action), action.isEnabled()
    elif isinstance(widget, QTabBar):
        for tab in filter(widget.isTabVisible, range(widget.count())):
            yield widget.tabText(tab), widget.tabRect(tab).adjusted(5, 5, -5, -4), True
    elif isinstance(widget, QTableView):
        for index in widget.selectedIndexes()[:1]:
            area = widget.visualRect(index).translated(widget.viewport().pos())
            if index.data().strip() and widget.viewport().geometry().contains(area):
                yield f"the selected row, {index.data()}", area, True
    elif isinstance(widget, QCheckBox | QRadioButton):
        yield _name(widget), widget.rect().adjusted(20, 0, 0, 0), True
    elif isinstance(widget, (*_CONTROLS, QPlainTextEdit, QTextBrowser)) and _words(widget):
        yield _name(widget), widget.rect() if isinstance(widget, QLabel) else inner, True


def _ink_of_icon(widget):
    """The platform's own icons, on OK and Cancel, are not ours to judge."""
    if isinstance(widget, QAbstractButton) and not isinstance(widget.parent(), QDialogButtonBox):
        mode = QIcon.Normal if widget.isEnabled() else QIcon.Disabled
        if not (drawn := widget.icon().pixmap(32, mode)).isNull():
            pixels = _pixels(drawn).reshape(-1, 4)
            yield _luminance(pixels[pixels[:, 3].argmax(), :3]) + 0.05


def _pixels(picture):
    image = picture.toImage().convertToFormat(QImage.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).copy()


def _words(widget):
    if isinstance(widget, QTabBar):
        return ", ".join(map(widget.tabText, range(widget.count())))
    for asked in ("text", "currentText", "toPlainText", "placeholderText"):
        if hasattr(widget, asked) and (words := getattr(widget, asked)().strip()):
            return words
    return ""


def _name(widget):
    return f"{type(widget).__name__} {_words(widget)[:60]!r}"


def _advance(widget, text):
    return widget.fontMetrics().horizontalAdvance(text)


def _luminance(pixels):
    levels = np.arange(256, dtype=np.float32) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return linear[pixels] @ np.float32([0.2126, 0.7152, 0.0722])
