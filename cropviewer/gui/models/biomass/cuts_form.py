"""Says what fitting a model still needs, asks about the cuts, and starts it."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from cropviewer.biomass.comparing import Effort
from cropviewer.biomass.standings import ENOUGH_CUTS, FEWEST_CUTS, FEWEST_PLOTS
from cropviewer.core.biomass import METHODS, NETWORKS, NETWORKS_FROM, QUICK
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.readings import MOST_DAYS
from cropviewer.gui.actions import Actions
from cropviewer.gui.models.advanced import Ticks, seed_box, value_box
from cropviewer.gui.models.biomass.fitter import Fitter
from cropviewer.gui.models.form import Form
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice, button
from cropviewer.learning.cards import Card
from cropviewer.workflows.biomass_fitting import Wishes

TRIES = {
    "": f"The quick methods, and networks from {NETWORKS_FROM} cuts",
    "quick": "Only the quick methods (seconds)",
    "all": "The quick methods and the networks (minutes)",
}
TICKS = {method: METHODS[method] for method in QUICK + NETWORKS}
_PLACES = {"": "Inside the plots' outlines", "outside": "Outside them, so no plot has a hole"}
_LAYERS = {"": "Only in their last layers", "whole": "In every layer, which is much slower"}
_NO_CUTS = (
    "Import the cuts that you weighed in some plots: a table of plot, weight and date.\n"
    f"Cut {ENOUGH_CUTS} plots or more, from the smallest to the largest. In Field, the tab Cuts "
    f"suggests which. It takes {FEWEST_CUTS} cuts in {FEWEST_PLOTS} plots at the least."
)
_PLAN = (
    "It tests each method on plots that it did not learn from, and uses the simplest that is not "
    "clearly worse than the best."
)
_NEWEST = "newest"


class CutsForm(Form):
    started = Signal()

    def __init__(self, session: Session, fitter: Fitter, actions: Actions) -> None:
        super().__init__(session)
        self._fitter = fitter
        self._starts: dict[str, tuple[Path, ...]] = {}
        choices = [Choice(self._describe) for _ in range(5)]
        self.methods, self.place, self.keep, self.layers, self.starts = choices
        self.methods.offer(TRIES)
        self.place.offer(_PLACES)
        self.keep.offer({"": "The one that is chosen"} | METHODS)
        self.layers.offer(_LAYERS)
        self.days = value_box(0, MOST_DAYS, NEAR_DAYS, unit=" days from its survey")
        self.only, self.seed = Ticks(TICKS, across=3), seed_box()
        self.only.outrank(self.methods)
        self.add = button("Import cuts…", actions["cuts"].trigger)
        self.simulate = button("Simulate a trial…", actions["simulate_cuts"].trigger, "sprout")
        self.start = button("Fit", self.fit, "school")
        self._arrange(
            {"Try": self.methods, "Cuts were taken": self.place, "A cut may be": self.days},
            {
                "Try only these": self.only,
                "Method to keep": self.keep,
                "Networks learn": self.layers,
                "Networks start from": self.starts,
                "Seed": self.seed,
            },
            self.add, self.simulate, None, self.start,
        )  # fmt: skip
        for signal in (session.changed, fitter.changed, self.days.valueChanged):
            signal.connect(self._describe)
        session.opened.connect(self._recall)

    def showEvent(self, event: QShowEvent) -> None:
        self._describe()

    def offer_starts(self, pretrained: Mapping[Path, Card]) -> None:
        """A network starts from the first file that is for it."""
        paths = sorted(filter(Path.exists, pretrained), key=lambda path: -path.stat().st_mtime)
        several = {_NEWEST: "My newest of each network"} if len(paths) > 1 else {}
        self._starts = {_NEWEST: tuple(paths)} | {path.name: (path,) for path in paths}
        own = {path.name: pretrained[path].id for path in paths}
        self.starts.offer({"": "The shipped weights"} | several | own)

    def fit(self, method: str = "") -> None:
        """`method` is kept in place of the one that the form names."""
        with self._session.guarded():
            starts = self._starts.get(self.starts.chosen, ())
            effort = Effort(int(self.seed.value()), bool(self.layers.chosen), starts)
            wishes = Wishes(
                self.only.chosen or self.methods.chosen.split(),
                method or self.keep.chosen or None,
                int(self.days.value()),
                bool(self.place.chosen),
                effort,
            )
            self._fitter.fit(wishes)
            self.started.emit()

    def _recall(self) -> None:
        """Fitting again is not to lose cuts that the fit in use was told to take."""
        fitted = self._session.results.field.biomass.record or Wishes()
        self.days.setValue(fitted.within_days)
        self.place.offer(_PLACES, "outside" * fitted.cut_outside)

    def _describe(self) -> None:
        if not self.isVisible():
            return
        field, running = self._session.results.field, bool(self._fitter.activity)
        biomass, has_trial = field.biomass, bool(field.crops and self._session.project.plots)
        refusal = biomass.refusal.problem if biomass.refusal else ""
        self.simulate.setVisible(not biomass.files)
        self.start.setEnabled(bool(has_trial and biomass.files) and not running)
        if not has_trial:
            self._say("It needs a survey of the crop, and its plots. Open them in Field.")
        elif not biomass.files:
            self._say(refusal, _NO_CUTS)
        else:
            rows = sum(len(file.rows) for file in biomass.files.values())
            cuts = " ".join(f"{rows} {biomass.cuts_basis} cuts".split())
            near = biomass.readings_within(int(self.days.value()))
            count = f"Of the project's {cuts}, {near.used} have a plot and a survey that near."
            problem = self._fitter.problem or near.problem
            doubts = refusal, biomass.outdated_fit, self._fitter.crash
            self._say(*doubts, problem or f"{count}\n{_PLAN}")
