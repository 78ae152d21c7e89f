"""What each thing that a user does costs the real window's thread, in a large project."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.stage import window
from cropviewer.gui.ears.sam import SamService
from cropviewer.gui.table import RowsTable
from cropviewer.project.edits import change_settings
from cropviewer.workflows.biomass_tasks import peer_ids
from tests.window.driver import LEFT, MIDDLE, App

Figures = dict[str, tuple[float, float]]  # the whole and the longest stall, in CPU seconds
_IDLE_S = 0.002  # a turn of the event loop that takes less only moved a progress bar
_REPEATS, _CHUNKS = 5, 10


class Meter:
    """Counts CPU time, which other programs on the machine hardly change."""

    def __init__(self, app: App) -> None:
        self.app, self.figures = app, Figures()
        self._turns: list[float] = []
        app.turn = partial(self._turn, QApplication.processEvents)

    def time(
        self,
        name: str,
        action: Callable[[], object],
        repeats: int = _REPEATS,
        until: Callable[[], object] | None = None,
    ) -> None:
        """The action and all that follows from it, until the window and its workers are still."""
        found = []
        for _ in range(repeats):
            self._turns = []
            self._turn(action)
            (until or self.app.settle)()
            found.append((sum(self._turns), max(self._turns, default=0)))
        self.figures[name] = median(whole for whole, _ in found), median(one for _, one in found)
        print(f"  {name}: {self.figures[name][0]:.3f} s, {self.figures[name][1]:.3f} s", flush=True)

    def _turn(self, work: Callable[[], object]) -> None:
        started = time.thread_time()
        work()
        if (spent := time.thread_time() - started) > _IDLE_S:
            self._turns.append(spent)


def measure_window(project: Path) -> Figures:
    """SAM is left out: its work is for the capture on screen, whatever the project's size."""
    with mock.patch.object(SamService, "want"), window() as (app, scratch):
        app.wait = partial(app.wait, seconds=3600)
        meter = Meter(app)
        opening = partial(app.window.files.open_paths, [project])
        meter.time("Open, until it can be used", opening, 1, app.turn)
        meter.time("Then find what is due", tuple, 1)
        _ears(meter)
        app.press("Ctrl+2")
        _map(meter)
        _tables(meter)
        _edits(meter)
        meter.figures["Memory of the window (GB)"] = psutil.Process().memory_info().rss / 1e9, 0
        _import(meter, project.parent, scratch)
        assert not app.problem, app.problem
    return meter.figures


def _ears(meter: Meter) -> None:
    app, space = meter.app, meter.app.window.ears
    meter.time("Next capture", partial(app.press, "D"))
    meter.time("Scroll the ears by a page", partial(_scroll, space.table))
    app.paint((40, 60), (50, 120))
    app.settle()
    meter.time("Accept an ear", partial(app.press, "Return"), 1)
    meter.time("Undo it", partial(app.press, "Ctrl+Z"), 1)
    meter.time("Sort the ears by doubt", partial(app.press, "U"), 1)
    meter.time("Next doubtful ear", partial(app.press, "U"))
    space.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
    app.marker.show("1")
    app.settle()


def _map(meter: Meter) -> None:
    app, space = meter.app, meter.app.window.field
    app.settle()
    view, plots = space.map, iter(space.map.outlines.plots[500:])
    meter.time("Select a plot", lambda: app.click(view, next(plots).middle))
    rows = iter(range(len(app.project.surveys)))
    meter.time("Next survey, with a heat map", lambda: _click(space.surveys.table, next(rows)), 2)
    meter.time("Heat map of another trait", partial(space.surveyor.choose_trait, "height_m"), 1)

    def pan() -> None:
        start = np.array(view.place(view.rect().center().toPointF()))
        app.drag(view, tuple(start), tuple(start + 8 / view.scale), button=MIDDLE)

    meter.time("A frame of panning the whole trial", pan)
    meter.time(
        "A step of zooming", lambda: app.zoom(view, next(plots).middle, 1), 3, partial(_drawn, app)
    )
    view.fit()
    _drawn(app)


def _tables(meter: Meter) -> None:
    app, space = meter.app, meter.app.window.field
    view, plots, header = (
        space.map,
        iter(space.map.outlines.plots[600:]),
        space.table.horizontalHeader(),
    )
    meter.time("Scroll the plots by a page", partial(_scroll, space.table))
    at = QPoint(header.sectionViewportPosition(1) + 20, 8)
    sort = partial(QTest.mouseClick, header.viewport(), LEFT, Qt.KeyboardModifier.NoModifier, at)
    meter.time("Sort the plots", sort, 1)
    space.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
    growth = partial(space.panel.views.setCurrentWidget, space.panel.growth)
    meter.time("First growth chart of a trait", growth, 1, partial(_drawn, app))
    select = lambda: app.click(view, next(plots).middle)  # noqa: E731
    meter.time("Select a plot, with that chart", select, until=partial(_drawn, app))
    outliers = partial(space.tables.setCurrentWidget, space.outliers)
    meter.time("Outliers of the season", outliers, 1, partial(_drawn, app))
    space.tables.setCurrentWidget(space.table)
    space.panel.views.setCurrentIndex(0)


def _edits(meter: Meter) -> None:
    app, space, session = meter.app, meter.app.window.field, meter.app.window.session
    # Moving one of the peers, which tell how far a survey's crop has come, would redo all biomass.
    peers = {*peer_ids(app.project.plots)}
    app.click_map(next(p for p in space.map.outlines.plots[700:] if p.id not in peers).middle)
    meter.time("Move a plot, and measure it in each survey", partial(app.press, "Right"), 1)
    meter.time("Undo that", partial(app.press, "Ctrl+Z"), 1)

    edit = change_settings(app.project, "change the ground cut", ground_cut_m=0.06)
    meter.time(
        "Change the ground cut, and find what is due",
        partial(session.do, edit),
        1,
        partial(_read, app),
    )
    goal = len(session.results.field.pending_plots()) - 100 * _CHUNKS
    streamed = partial(app.wait, lambda: len(session.results.field.pending_plots()) <= goal)
    meter.time(f"Store {_CHUNKS} chunks of 100 results as they come", tuple, 1, streamed)
    session.undo()
    app.settle()


def _import(meter: Meter, files: Path, scratch: Path) -> None:
    app, drop = meter.app, meter.app.window.files.open_paths
    app.window.session.open(scratch / "new", create=True)
    app.settle()
    meter.time("Import the captures", partial(drop, [files / "captures"]), 1)
    app.drop(max(files.glob("*.laz")))
    layout = partial(drop, [files / "layout.csv"])
    meter.time("Import the layout, and measure one survey", layout, 1)
    meter.time("Join the field book", partial(drop, [files / "book.csv"]), 1)
    assert not app.window.session.results.field.pending_plots()


def _scroll(table: RowsTable) -> None:
    bar = table.verticalScrollBar()
    bar.setValue(bar.value() + bar.pageStep())


def _click(table: RowsTable, row: int) -> None:
    index = table.model().index(row, 0)
    table.scrollTo(index)
    at = table.visualRect(index).center()
    QTest.mouseClick(table.viewport(), LEFT, Qt.KeyboardModifier.NoModifier, at)


def _read(app: App) -> None:
    app.turn()
    app.wait(lambda: not app.is_reading())


def _drawn(app: App) -> None:
    """A pane waits a moment before it is filled."""
    app.settle()
    app.pause(0.15)
    app.settle()
