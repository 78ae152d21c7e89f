"""One table widget for captures, surveys, results and models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from cropviewer.core.flags import FLAGS
from cropviewer.formats.csv_out import Cell
from cropviewer.project.tables import natural
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS
from cropviewer.workflows.plot_rows import PLOT_COLUMNS
from cropviewer.workflows.rows import EAR_COLUMNS, TRUTH_COLUMNS, Row

Index = QModelIndex | QPersistentModelIndex
_MEANINGS = SUMMARY_COLUMNS | EAR_COLUMNS | PLOT_COLUMNS | TRUTH_COLUMNS
_ROOT = QModelIndex()
_WIDEST_PX = 260


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    width: int = 0  # or else the title's
    number: str = ""  # the format of a number
    meaning: str = ""  # if it is no column of an exported table


def notes(row: Row) -> str:
    """A row's flags, spelled out."""
    if "flags" not in row:
        return "Not measured yet."
    return " ".join(FLAGS[flag] for flag in str(row["flags"]).split(";") if flag)


def with_truth(columns: Sequence[Column], known: Sequence[str]) -> list[Column]:
    """The columns, less those of true sizes that the project does not have."""
    return [c for c in columns if c.name not in TRUTH_COLUMNS or c.name in known]


class _Rows(QAbstractTableModel):
    """Rows are made when they come into view, so a long table costs no more than a short one."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.keys: list[Any] = []
        self.make: Callable[[Any], Row] = dict
        self.made: dict[Any, Row] = {}

    def row(self, key: Any) -> Row:
        if key not in self.made:
            self.made[key] = self.make(key)
        return self.made[key]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in _ROLES:
            return None
        column = self.columns[index.column()]
        if role == _ALIGNMENT:
            return _RIGHT if column.number else None
        row = self.row(self.keys[index.row()])
        value = notes(row) if column.name == "flags" else row.get(column.name)
        if column.name == "flags" and column.width and role == _DISPLAY and "flags" in row:
            value = str(row["flags"]).replace("_", " ").replace(";", ", ")  # no room for sentences
        text = "" if value is None else format(value, column.number)
        # A tooltip would take a user's text for markup.
        return f" {text} " if role == _DISPLAY else text and f"<p>{escape(text)}</p>"

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == _ALIGNMENT:
            return _RIGHT if column.number else _LEFT
        meaning = column.meaning or _MEANINGS.get(column.name)
        return {_DISPLAY: f" {column.title} ", _TOOLTIP: meaning}.get(role)


_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_ROLES = {_DISPLAY, _TOOLTIP, _ALIGNMENT}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowsTable(QTableView):
    chosen = Signal(object)  # the key of the row that the user selected
    chosen_many = Signal(object)  # the keys of all that are selected, that one last

    def __init__(self, when_empty: str, stretch: int = -1, many: bool = False) -> None:
        super().__init__()
        self._when_empty, self._stretch = when_empty, stretch
        self._rows = _Rows()
        self._order: list[Any] = []
        self._places: dict[Any, int] = {}
        self._selected: list[Any] = []
        self._values: Callable[[str], Mapping[Any, Cell] | None] | None = None
        self._quiet = False
        self._needed_px: dict[int, int] = {}
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        modes = QTableView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if many else modes.SingleSelection)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._arrange)

    @property
    def rows(self) -> list[Row]:
        return [self._rows.row(key) for key in self._rows.keys]

    @property
    def keys(self) -> list[Any]:
        """In the order shown."""
        return list(self._rows.keys)

    def sort_downward(self, name: str) -> None:
        section = [column.name for column in self._rows.columns].index(name)
        self.horizontalHeader().setSortIndicator(section, Qt.SortOrder.DescendingOrder)

    def fill(
        self,
        columns: Sequence[Column],
        keys: Sequence[Any],
        make: Callable[[Any], Row],
        values: Callable[[str], Mapping[Any, Cell] | None] | None = None,
    ) -> None:
        """`values` gives a column to sort by, sooner than its rows could. None is "not yet"."""
        self._values = values
        self._rows.make, self._rows.made, self._order = make, {}, list(keys)
        if list(columns) != list(self._rows.columns):
            header, places = self.horizontalHeader(), {c.name: n for n, c in enumerate(columns)}
            moved = {n: places.get(c.name, -1) for n, c in enumerate(self._rows.columns)}
            section = moved.get(header.sortIndicatorSection(), -1)
            self._rows.beginResetModel()
            self._rows.columns, self._rows.keys, self._places = columns, [], {}
            self._rows.endResetModel()
            header.setSortIndicator(section, header.sortIndicatorOrder())
            self._size_columns()
        self._arrange()

    def select(self, key: Any) -> None:
        self.select_many([key])

    def select_many(self, keys: Sequence[Any]) -> None:
        """Selects the keys' rows without announcing it. If the last is new, it is scrolled to."""
        moved, self._selected = list(keys[-1:]) != self._selected[-1:], list(keys)
        rows = [self._places[key] for key in keys if key in self._places]
        if set(rows) == {index.row() for index in self._selected_rows()}:
            return
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for _, run in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]):
            block = [row for _, row in run]
            selection.select(self._rows.index(block[0], 0), self._rows.index(block[-1], 0))
        self._quiet = True
        self.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)
        if rows:
            self.setAutoScroll(moved)
            self.selectionModel().setCurrentIndex(self._rows.index(rows[-1], 0), flags.NoUpdate)
            self.setAutoScroll(True)
        self._quiet = False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        keys = [self._rows.keys[index.row()] for index in self._selected_rows()]
        if keys and not self._quiet and set(keys) != set(self._selected):
            self._selected = keys
            self.chosen.emit(keys[-1])
            self.chosen_many.emit(keys)

    def _selected_rows(self) -> list[QModelIndex]:
        selection = self.selectionModel().selection()
        spans = (selection.at(index) for index in range(selection.count()))
        return [
            self._rows.index(row, 0)
            for span in spans
            for row in range(span.top(), span.bottom() + 1)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._rows.keys and self._stretch == -1:
            self._widen_columns()
        super().paintEvent(event)
        if not self._rows.keys:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(9, 0, -9, 0), flags, self._when_empty
                )

    def _arrange(self) -> None:
        header, rows, keys = self.horizontalHeader(), self._rows, self._order
        if 0 <= (section := header.sortIndicatorSection()) < len(rows.columns):
            backward = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            keys = self._sorted(rows.columns[section].name, backward)
        if keys != rows.keys:
            scrolled = self.verticalScrollBar().value()
            rows.beginResetModel()
            rows.keys, self._places = keys, {key: place for place, key in enumerate(keys)}
            rows.endResetModel()
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)
            self.select_many(self._selected)
        self.viewport().update()

    def _sorted(self, name: str, backward: bool) -> list[Any]:
        keys, shown = self._order, self._rows.keys
        found = (
            self._values(name) if self._values else {k: self._rows.row(k).get(name) for k in keys}
        )
        if found is None:
            return shown if set(shown) == set(keys) else keys
        known: dict[Any, Any] = {key: one for key in keys if (one := found.get(key)) is not None}
        if any(isinstance(one, str) for one in known.values()):
            known = {key: natural(one) for key, one in known.items()}
        ordered = sorted(known, key=known.__getitem__, reverse=backward)
        return ordered + [key for key in keys if key not in known]

    def _widen_columns(self) -> None:
        """To fit the names and numbers in view. Each width is asked for once, so that the user
        can narrow a column again."""
        rows, metrics = self._rows, self.fontMetrics()
        top, count = max(self.rowAt(0), 0), self.viewport().height() // self.rowHeight(0) + 1
        in_view = range(len(rows.keys))[top : top + count]
        for index, column in enumerate(rows.columns):
            is_prose = column.name == "flags" or not (column.width or column.number)
            if is_prose or not 0 <= self.columnViewportPosition(index) < self.width():
                continue
            texts = (rows.data(rows.index(row, index)) for row in in_view)
            needed = min(max(map(metrics.horizontalAdvance, texts), default=0) + 8, _WIDEST_PX)
            if needed > max(self._needed_px.get(index, 0), self.columnWidth(index)):
                self.setColumnWidth(index, needed)
            self._needed_px[index] = max(self._needed_px.get(index, 0), needed)

    def _size_columns(self) -> None:
        header, columns = self.horizontalHeader(), self._rows.columns
        self._needed_px = {}
        for index, column in enumerate(columns):
            fitted = self.fontMetrics().horizontalAdvance(column.title) + 22
            header.setSectionResizeMode(index, QHeaderView.ResizeMode.Interactive)
            header.resizeSection(index, max(column.width, fitted))
        if self._stretch == -1:  # unlike a stretched one, the last keeps its width among many
            header.setStretchLastSection(True)
        else:
            header.setSectionResizeMode(self._stretch, QHeaderView.ResizeMode.Stretch)
