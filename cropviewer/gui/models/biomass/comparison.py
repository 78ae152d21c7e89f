"""Asks on which simulated trials the biomass methods are to be compared."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cropviewer.core.biomass import METHODS
from cropviewer.gui.models.advanced import Ticks, value_box
from cropviewer.gui.models.biomass.cuts_form import TICKS, TRIES
from cropviewer.gui.models.form import training_cache
from cropviewer.gui.models.study import StudyForm, Tables
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.workflows.biomass_comparison import MOST_TRIALS, compare_biomass
from cropviewer.workflows.biomass_simulation import CROPS

_SENSORS = {"lidar photos": "LiDAR, and photos", "lidar": "LiDAR", "photos": "Photos"}
_ABOUT = (
    "It simulates a trial, compares the methods on its cuts, and tests the chosen one on plots "
    "that were not cut. A trial takes minutes. It saves two tables in a folder."
)
_HEADINGS = {
    "methods": "Out of fold, against the cuts (g/m²)",
    "uncut_plots": "The chosen method, on plots that were not cut",
}
_TITLES = {
    "mae": "MAE",
    "mare": "MARE",
    "spearman_within_dates": "Rank within dates",
    "worst_mare": "Worst MARE",
    "times_chosen": "Times chosen",
    "mare_of_cuts": "MARE against cuts",
    "cuts_covered": "Cuts in interval",
    "mare_of_truth": "MARE against truth",
    "truth_covered": "Truth in interval",
    "half_interval": "Half an interval",
}
_SHARES = "mare", "covered", "interval"


class ComparisonForm(StudyForm):
    headings, titles = _HEADINGS, _TITLES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.crop, self.sensors, self.methods = (Choice(lambda: None) for _ in range(3))
        self.crop.offer({crop: crop.title() for crop in CROPS})
        self.sensors.offer(_SENSORS)
        self.methods.offer(TRIES)
        self.trials, self.only = value_box(1, MOST_TRIALS), Ticks(TICKS, across=3)
        self.only.outrank(self.methods)
        self._arrange(
            {"Crop": self.crop, "Surveys": self.sensors, "Try": self.methods},
            {"Try only these": self.only, "Trials": self.trials, "Seed": self.seed},
            None, self.start,
        )  # fmt: skip
        self._say(_ABOUT)

    def _work(self, out: Path) -> Callable[..., Tables]:
        return partial(
            compare_biomass, out, crop=self.crop.chosen, sensors=self.sensors.chosen.split(),
            methods=self.only.chosen or self.methods.chosen.split(),
            trials=int(self.trials.value()), seed=int(self.seed.value()),
            work=training_cache(self._session.project),
        )  # fmt: skip

    def _cell(self, name: str, value: object) -> str:
        if name == "method":
            return METHODS.get(str(value), "The chosen one").replace(" ", "\N{NO-BREAK SPACE}")
        if name == "crop":
            return str(value).removeprefix("simulated ")  # the page says so
        if name in ("mae", "rmse"):
            return f"{value:,.0f}"
        return f"{value:.1%}" if any(w in name for w in _SHARES) else super()._cell(name, value)
