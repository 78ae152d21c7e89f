"""How the strategies did against the user's readings, and the button that uses one."""

from dataclasses import asdict
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTextBrowser

from cropviewer.gui.models.card import bullets
from cropviewer.gui.models.charts import HeldOutChart
from cropviewer.gui.models.lai.tuner import Tuner
from cropviewer.gui.models.standings import DateChoice, known
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, column, label, row, shrinking_label, split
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
_EMPTY = "Under “Improve with my readings”, press Compare. The results appear here."
_STALE = "Out of date: readings, plots, surveys or models have changed. Compare again."


class StandingsView(QStackedWidget):
    def __init__(self, session: Session, tuner: Tuner) -> None:
        super().__init__()
        self._tuner, self._picked = tuner, ""  # until the user picks one, the winner is shown
        self.empty, self.state = label(wrap=True), shrinking_label()
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table, self.chart, self.words = RowsTable(""), HeldOutChart(".2f"), QTextBrowser()
        self.date = DateChoice(self._fill)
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
        self.date.offer_dates(standings.dates)
        if self._picked not in (*standings.estimates, *tuner.to_come):
            self._picked = ""
        rows = self._rows(standings)
        self.table.fill(_COLUMNS, list(rows), rows.__getitem__)
        self.table.select(self.strategy)
        self._draw(standings)
        self.words.setHtml(_words(tuning, self.strategy))
        self._offer()

    def _rows(self, standings: Standings) -> dict[str, Row]:
        winner = "Winner so far" if self._tuner.to_come else "Winner"
        standing = {DATE_MEAN: "The one to beat", standings.winner: winner}
        rows: dict[str, Row] = {}
        for name in standings.estimates:
            score = known(asdict(standings.score(name, self.date.date)))
            rows[name] = score | {"standing": standing.get(name)}
        rows |= {name: {"standing": "To come…"} for name in self._tuner.to_come}
        return {name: one | {"title": STRATEGIES[name].title} for name, one in rows.items()}

    def _draw(self, standings: Standings) -> None:
        """Every strategy and date has the same axes, so that they can be compared by eye."""
        self.chart.begin("Your reading (LAI)", f"{STRATEGIES[self.strategy].title} (LAI)")
        self.chart.one_to_one(0, np.max([standings.readings, *standings.estimates.values()]))
        if (estimates := standings.estimates.get(self.strategy)) is not None:
            self.chart.draw(standings.samples, estimates, self.date.date)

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


def _words(tuning: Tuning, strategy: str) -> str:
    about, left_out = STRATEGIES[strategy], tuning.left_out
    return (
        f"<p><b>{escape(tuning.standings.verdict)}</b></p>"
        f"<p><i>{about.title}.</i> {about.meaning}</p>"
        + "".join(f"<p>{escape(note)}</p>" for note in tuning.notes)
        + f"<p>Readings left out: {len(left_out) or 'none'}.</p>{bullets(left_out)}"
    )
