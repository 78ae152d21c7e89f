"""A trait against the user's own readings in the field."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from cropviewer.core.arrays import Floats
from cropviewer.formats.id_columns import is_design
from cropviewer.gui.chart import Chart
from cropviewer.gui.field.columns import traits
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.trait_box import TraitBox
from cropviewer.gui.session import Session
from cropviewer.gui.theme import INFERRED, MEASURED, SELECTED
from cropviewer.gui.widgets import Choice, label, row
from cropviewer.plots.season import agreement

_NO_BOOK = "Drop a field book with your own readings, such as ruler heights."
_NO_LAI = "Drop your own readings: a table of plot_id, lai and date."
_OWN = {"lai_measured": "your LAI", "cut_g_m2": "your cuts (g/m²)"}
_ESTIMATES_OF = {"lai_measured": ("lai", "lai_beer_lambert"), "cut_g_m2": ("biomass_g_m2",)}


class Comparison(Pane):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(session, surveyor)
        self.reading, self.chart, self.note = Choice(self.fill), Chart(), label(wrap=True)
        self._trait = ""  # when it becomes an estimate, the user's own values of it are chosen
        self.pooled = QCheckBox("All dates together, which flatters the fit")
        self.pooled.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.pooled.toggled.connect(self.fill)
        trait = TraitBox(session, surveyor)
        choices = row(trait, label("against"), self.reading, grow=self.reading)
        self.arrange(choices, self.chart, self.pooled, self.note, grow=self.chart)

    def fill(self) -> None:
        results, surveyor = self.session.results, self.surveyor
        readings = sorted(results.field.joined.numeric, key=is_design)  # blocks and rows go last
        own = {name: _OWN[name] for name in results.field.estimated_traits if name in _OWN}
        alike = [name for name in own if surveyor.trait in _ESTIMATES_OF[name]]
        follow, self._trait = alike and surveyor.trait != self._trait, surveyor.trait
        self.reading.offer(own | {name: name for name in readings}, alike[0] if follow else None)
        self.pooled.setVisible(len(results.field.crops) > 1)
        reading, trait = self.reading.chosen, traits(results).get(surveyor.trait)
        self.chart.begin(own.get(reading, reading), trait.title if trait else "")
        shown = None if self.pooled.isChecked() else [surveyor.survey]
        seasons = self.seasons(*[reading, surveyor.trait] * bool(reading), within=shown)
        if not seasons:
            self.note.setText(_NO_LAI if surveyor.trait.startswith("lai") else _NO_BOOK)
            return
        theirs, ours = seasons
        known = np.isfinite(theirs.values + ours.values)
        x, y, plots = (
            theirs.values[known],
            ours.values[known],
            np.array(ours.plots)[known.nonzero()[0]],
        )
        self.chart.dots(x, y, MEASURED, 7, data=plots).sigClicked.connect(self._pick)
        chosen = np.isin(plots, surveyor.selection)
        self.chart.dots(x[chosen], y[chosen], SELECTED, 10)
        equals = [one for one in results.field.estimates if one.names.measured == reading]
        if trait and reading in alike and equals[0].is_comparable and len(x):
            self._draw_equality(x, y, trait.number, equals[0].noun)
        elif fit := agreement(x, y):
            ends = np.array([x.min(), x.max()])
            self.chart.line(ends, fit.slope * ends + fit.intercept, INFERRED, 1.5)
            self.note.setText(
                f"r = {fit.r:.2f}, R² = {fit.r**2:.2f}, n = {fit.count}; "
                f"RMSE about the line {fit.rmse:.3g}. Click a dot to see its plot."
            )
        else:
            self.note.setText(
                "Too few plots have both. A reading must be within 7 days of the survey."
            )

    def _draw_equality(self, x: Floats, y: Floats, form: str, noun: str) -> None:
        """A fitted line would hide an estimate that is high or low throughout."""
        ends = np.array([min(x.min(), y.min()), max(x.max(), y.max())])
        self.chart.line(ends, ends, INFERRED, 1.5)
        self.note.setText(
            f"About the 1:1 line: RMSE {np.sqrt(np.mean((y - x) ** 2)):{form}}, bias "
            f"{np.mean(y - x):+{form}}, n = {len(x)}. Learning from these {noun} flatters both."
        )

    def _pick(self, _: object, dots: Any) -> None:
        self.surveyor.select([str(dots[0].data())])
