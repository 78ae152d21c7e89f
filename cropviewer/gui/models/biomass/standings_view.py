"""How the methods did against the user's cuts: as they finish, and for any model fitted here."""

from dataclasses import asdict
from html import escape
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTextBrowser

from cropviewer.biomass.standings import Standings
from cropviewer.core.biomass import DATE_MEAN, METHODS
from cropviewer.formats.files import check_output
from cropviewer.gui import dialogs
from cropviewer.gui.models.biomass.fitter import Fitter
from cropviewer.gui.models.card import bullets
from cropviewer.gui.models.charts import HeldOutChart, LossChart
from cropviewer.gui.models.standings import DateChoice, known
from cropviewer.gui.ribbon import Ribbon
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, column, label, row, shrinking_label, split
from cropviewer.workflows.biomass import FIT_TABLES, write_fit_tables
from cropviewer.workflows.biomass_fitting import Fit
from cropviewer.workflows.biomass_project import read_fit
from cropviewer.workflows.biomass_records import read_record
from cropviewer.workflows.rows import Row
from cropviewer.workflows.snapshots import inputs_of

_COLUMNS = (
    Column("title", "Method", 120),
    Column("standing", "", 112),
    Column("mae", "MAE", 56, ",.0f", "The mean error in g/m², on plots that it never saw."),
    Column("mare", "MARE", 56, ".1%", "The mean error as a share of the cut. Zeros are left out."),
    Column("rmse", "RMSE", 56, ",.0f", "The root of the mean squared error, in g/m²."),
    Column("r2", "R²", 50, "z.2f", "With several dates, the crop's growth alone makes it high."),
    Column("spearman", "Rank", 50, "z.2f", "Spearman's rank correlation."),
    Column("r2_within_dates", "R² in dates", 0, "z.2f", "Over 0, it tells a date's plots apart."),
    Column("spearman_within_dates", "Rank in dates", 0, "z.2f", "The same, within each date."),
    Column("n", "n", 40, "d", "Cuts: plots, once for each survey."),
)
_EMPTY = "Under “Fit to my cuts”, press Fit. The results appear here."
_ELSEWHERE = "This model was not fitted in this project, so only its card tells how it did."
_STALE = "{} since this comparison. Fit again."


class StandingsView(QStackedWidget):
    refit_wanted = Signal(str)  # and a method to keep

    def __init__(self, session: Session, fitter: Fitter) -> None:
        super().__init__()
        self._session, self._fitter = session, fitter
        self._model, self._picked = Path(), ""  # until the user picks a method, the model's shows
        self._fit: Fit | None = None
        self.empty, self.verdict = label(wrap=True), Ribbon(bold=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table, self.words = RowsTable(""), QTextBrowser()
        self.chart, self.losses = HeldOutChart(",.0f"), LossChart()
        self.date, self.state = DateChoice(self._fill), shrinking_label()
        self.use = button("", self._use, "check")
        self.export = button("Export the comparison…", self._export, "table-arrow-right")
        self.stop = button("Stop and keep what is done", fitter.stop, "flag-checkered")
        self.cancel = button("Cancel", fitter.cancel)
        for only_while_fitting in (self.stop, self.cancel):
            only_while_fitting.hide()
        self._arrange()
        self.table.chosen.connect(self._pick)
        fitter.changed.connect(self._fill)
        fitter.passed_over.connect(self._tell)
        session.changed.connect(self._offer)
        session.background.activities_changed.connect(
            self._show_activity, Qt.ConnectionType.QueuedConnection
        )

    @property
    def standings(self) -> Standings | None:
        if self._fitter.activity:
            return self._fitter.so_far
        return self._fit.standings if self._fit else None

    @property
    def method(self) -> str:
        """The one that is selected."""
        standings, saved = self.standings, self._saved
        if not standings or self._picked in standings.estimates:
            return self._picked
        return saved.method if saved else standings.chosen

    def show_model(self, model: Path) -> None:
        if model != self._model:
            self._model, self._picked, self._fit = model, "", None
            with self._session.guarded():
                self._fit = read_fit(model) if model.name else None
            self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    @property
    def _saved(self) -> Fit | None:
        """The fit that is shown, unless a new one is under way."""
        return None if self._fitter.activity else self._fit

    def _arrange(self) -> None:
        buttons = self.use, self.export, self.stop, self.cancel
        controls = row(self.date, self.state, *buttons, grow=self.state)
        scores = column(self.verdict, self.table, controls, grow=self.table)
        beside = column(self.losses, self.words)
        details = split(Qt.Orientation.Horizontal, (self.chart, 420), (beside, 340))
        self._results = split(Qt.Orientation.Vertical, (scores, 318), (details, 360))
        self.addWidget(self.empty)
        self.addWidget(self._results)

    def _pick(self, method: str) -> None:
        self._picked = method
        self._fill()

    def _fill(self) -> None:
        standings, saved = self.standings, self._saved
        self.setCurrentWidget(self._results if standings else self.empty)
        if standings and self.isVisible():
            self.date.offer_dates(standings.dates)
            rows = self._rows(standings)
            self.table.fill(_COLUMNS, list(rows), rows.__getitem__)
            self.table.select(self.method)
            self._draw(standings)
            self.words.setHtml(_words(saved) if saved else "")
            self.words.setVisible(bool(saved))
            self.losses.setVisible(not saved)
        self.losses.draw(None)
        self.empty.setText(self._fitter.problem or (_ELSEWHERE if self._model.name else _EMPTY))
        self._offer()
        self._show_activity()

    def _rows(self, standings: Standings) -> dict[str, Row]:
        chosen, rows = standings.chosen, {}
        for name in standings.estimates:
            standing = "" if standings.has_skill(name) else "No clear skill"
            if name == DATE_MEAN:
                standing = "The one to beat"
            elif name == chosen:
                standing = "Chosen so far" if self._fitter.to_come else "Chosen"
            score = known(asdict(standings.score(name, self.date.date)))
            rows[name] = score | {"standing": standing}
        rows |= {name: {"standing": "To come…"} for name in self._fitter.to_come}
        return {name: one | {"title": METHODS[name]} for name, one in rows.items()}

    def _draw(self, standings: Standings) -> None:
        """Every method has the same axes, so that they can be compared by eye."""
        method, date = self.method, self.date.date
        shown = [date in (None, own) for own in standings.dates]
        values = np.array([standings.cuts, *standings.estimates.values()])[:, shown]
        self.chart.begin("Your cut (g/m²)", "Estimate on unseen plots (g/m²)")
        self.chart.one_to_one(0 if date is None else np.nanmin(values), np.nanmax(values))
        self.chart.draw(standings.samples, standings.estimates[method], date)

    def _judge(self, standings: Standings, change: str) -> None:
        doubtful = standings.chosen == DATE_MEAN or standings.are_few or bool(change)
        verdict = "So far: " * bool(self._fitter.to_come) + standings.verdict
        self.verdict.say(_STALE.format(change) if change else verdict, doubtful)

    def _offer(self) -> None:
        if not self.isVisible():
            return
        saved, biomass = self._saved, self._session.results.field.biomass
        record = read_record(self._model) if saved else None
        change = biomass.change_since(record) if record else ""
        if standings := self.standings:
            self._judge(standings, change)
        for control in (self.stop, self.cancel):
            control.setVisible(not saved)
        self.stop.setEnabled(bool(self._fitter.to_come))
        self.export.setVisible(bool(saved))
        if not saved:
            self.use.hide()
            return
        in_use = self._model == biomass.model_path
        method, title = self.method, METHODS[self.method]
        skilled = saved.standings.has_skill(method)  # or else a fit does not put it in use
        again = f"Fit{' and use' * skilled} “{title}”"
        self.use.setText(f"Use it{' anyway' * (not skilled)}" if method == saved.method else again)
        self.use.setVisible(not change and not (in_use and method == saved.method))
        used = f"“{METHODS[saved.method]}” is {'in' if in_use else 'not in'} use."
        used += " It has no clear skill." * (not saved.standings.has_skill(saved.method))
        self.state.setText(used)

    def _show_activity(self) -> None:
        if activity := self._fitter.activity:
            words = ", ".join(filter(None, [activity.doing, activity.time_left])) + "…"
            self.empty.setText(words)
            self.state.setText(words)
            if activity.curves and activity.curves.checks != self.losses.checks:
                self.losses.draw(activity.curves)

    def _tell(self, words: str) -> None:
        """While this is seen, it says so itself."""
        if not self.isVisible():
            self._session.problem.emit(f"{words} See Models.")

    def _use(self) -> None:
        if self._fit and self.method == self._fit.method:
            self._fitter.use(self._model.name)
        else:
            self.refit_wanted.emit(self.method)

    def _export(self) -> None:
        session, fit = self._session, self._fit
        out = dialogs.choose_folder(self, "Export the comparison to", session.project.folder)
        if fit and out and dialogs.may_replace(self, out, FIT_TABLES):
            with session.guarded():
                for name in FIT_TABLES:
                    check_output(out / name, inputs_of(session.project))
                write_fit_tables(out, fit)
                session.news.emit(f"Exported to {out}")


def _words(fit: Fit) -> str:
    notes = "".join(f"<p>{escape(note)}</p>" for note in fit.notes)
    count = f"<p><b>Rows of cuts left out: {len(fit.left_out) or 'none'}.</b></p>"
    return f"{notes}{count}{bullets(fit.left_out)}"
