"""How the strategies did against the user's readings, and the button that uses one."""

import math
from dataclasses import asdict
from html import escape
from itertools import product

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTextBrowser

from cropviewer.gui.chart import Chart
from cropviewer.gui.models.card import bullets
from cropviewer.gui.models.lai.tuner import Tuner
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.theme import GROUPS
from cropviewer.gui.widgets import Choice, button, column, label, row, shrinking_label, split
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import AS_IT_IS, DATE_MEAN, STRATEGIES
from cropviewer.workflows.lai_transfer import Tuning
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("title", "Strategy", 130),
    Column("rmse", "RMSE", 60, ".2f", "The typical error, on plots that it did not learn from."),
    Column("r2", "R²", 60, "z.2f", "With several dates, the crop's growth alone makes it high."),
    Column("r2_within_dates", "R² within dates", 0, "z.2f", "Over 0, it tells plots apart."),
    Column("bias", "Bias", 60, "+z.2f", "The mean of estimate less reading."),
    Column("n", "n", 44, "d", "Samples: plots, once for each survey."),
    Column("standing", ""),
)
_ALL = "all"
_MARKS = list(product("ostd", GROUPS))  # the colours run out first
_EMPTY = "Under “Improve with my readings”, press Compare. The results appear here."
_STALE = "Out of date: readings, plots, surveys or models have changed. Compare again."


class StandingsView(QStackedWidget):
    def __init__(self, session: Session, tuner: Tuner) -> None:
        super().__init__()
        self._tuner, self._picked = tuner, ""  # until the user picks one, the winner is shown
        self.empty, self.state = label(wrap=True), shrinking_label()
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table, self.chart, self.words = RowsTable(""), Chart(), QTextBrowser()
        self.chart.add_legend(left=True)
        self.date = Choice(self._fill)
        self.use = button("", lambda: tuner.use(self.strategy), "check")
        scores = column(self.table, row(self.date, self.state, self.use, grow=self.state))
        details = split(Qt.Orientation.Horizontal, (self.chart, 420), (self.words, 340))
        self._results = split(Qt.Orientation.Vertical, (scores, 210), (details, 440))
        self.addWidget(self.empty)
        self.addWidget(self._results)
        self.table.chosen.connect(self._pick)
        tuner.changed.connect(self._fill)
        session.changed.connect(self._offer)

    @property
    def strategy(self) -> str:
        """The one that is selected."""
        tuning = self._tuner.tuning
        return self._picked or (tuning.standings.winner if tuning else "")

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _pick(self, strategy: str) -> None:
        self._picked = strategy
        self._fill()

    def _fill(self) -> None:
        tuner = self._tuner
        self.setCurrentWidget(self._results if tuner.tuning else self.empty)
        if not (tuning := tuner.tuning):
            self._picked = ""
            self.date.setCurrentIndex(0)
            self.empty.setText("Comparing…" if tuner.is_running else tuner.problem or _EMPTY)
            return
        standings = tuning.standings
        dates = sorted(set(standings.dates))
        self.date.offer({_ALL: "All dates"} | {date: date or "No date" for date in dates})
        self.date.setVisible(len(dates) > 1)
        if self._picked not in (*standings.estimates, *tuner.to_come):
            self._picked = ""
        rows = self._rows(standings)
        self.table.fill(_COLUMNS, list(rows), rows.__getitem__)
        self.table.select(self.strategy)
        self._draw(standings)
        self.words.setHtml(_words(tuning, self.strategy))
        self._offer()

    @property
    def _date(self) -> str | None:
        return None if self.date.chosen == _ALL else self.date.chosen

    def _rows(self, standings: Standings) -> dict[str, Row]:
        winner = "Winner so far" if self._tuner.to_come else "Winner"
        standing = {DATE_MEAN: "The one to beat", standings.winner: winner}
        rows: dict[str, Row] = {}
        for name in standings.estimates:
            score = asdict(standings.score(name, self._date))
            known = {k: v for k, v in score.items() if not (isinstance(v, float) and math.isnan(v))}
            rows[name] = known | {"standing": standing.get(name)}
        rows |= {name: {"standing": "To come…"} for name in self._tuner.to_come}
        return {name: one | {"title": STRATEGIES[name].title} for name, one in rows.items()}

    def _draw(self, standings: Standings) -> None:
        """Every strategy and date has the same axes, so that they can be compared by eye."""
        self.chart.begin("Your reading (LAI)", f"{STRATEGIES[self.strategy].title} (LAI)")
        readings, dates = standings.readings, np.array(standings.dates)
        self.chart.one_to_one(0, np.max([readings, *standings.estimates.values()]))
        if (estimates := standings.estimates.get(self.strategy)) is None:
            return
        plots = np.array([sample.plot_id for sample in standings.samples])
        for number, date in enumerate(sorted(set(standings.dates))):
            if self._date in (None, date):
                own, (symbol, color) = dates == date, _MARKS[number % len(_MARKS)]
                self.chart.dots(
                    readings[own], estimates[own], color, 8, symbol=symbol, name=date or None,
                    data=plots[own], hoverable=True, tip=_tip,
                )  # fmt: skip

    def _offer(self) -> None:
        tuner = self._tuner
        if not (tuner.tuning and self.isVisible()):
            return
        strategy, used, current = self.strategy, tuner.strategy_in_use, tuner.is_current
        saving = tuner.is_running and not tuner.to_come
        self.use.setEnabled(current and not saving and strategy in tuner.tuning.standings.models)
        self.use.setText(
            "Keep it, with intervals from my readings"
            if strategy == AS_IT_IS
            else f"Use “{STRATEGIES[strategy].title}”"
        )
        self.use.setVisible(current)
        if used:
            self.state.setText(f"“{STRATEGIES[used].title}” is in use. Undo it to choose another.")
        else:
            self.state.setText("" if current else _STALE)


def _tip(x: float, y: float, data: str) -> str:
    return f"<p>Plot {escape(data)}: read {x:.2f}, estimated {y:.2f}</p>"


def _words(tuning: Tuning, strategy: str) -> str:
    about, left_out = STRATEGIES[strategy], tuning.left_out
    return (
        f"<p><b>{escape(tuning.standings.verdict)}</b></p>"
        f"<p><i>{about.title}.</i> {about.meaning}</p>"
        + "".join(f"<p>{escape(note)}</p>" for note in tuning.notes)
        + f"<p>Readings left out: {len(left_out) or 'none'}.</p>{bullets(left_out)}"
    )
