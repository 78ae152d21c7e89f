"""Asks how thoroughly LAI's methods are to be compared on simulation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cropviewer.gui.models.form import training_cache
from cropviewer.gui.models.study import StudyForm, Tables
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.lai.recipes import BRIEF, Study
from cropviewer.lai.transfer.strategies import STRATEGIES
from cropviewer.workflows.lai_comparison import compare_lai

STUDIES = {"briefly": BRIEF, "full": Study()}
_EFFORTS = {"briefly": "Briefly (minutes)", "full": "Fully (an hour or two without a GPU)"}
_ABOUT = (
    "On simulated maize, it compares the shipped networks with PointNet, a random forest, "
    "Beer-Lambert and a height line; the ways of learning from readings; and scanners, scan angles "
    "and stem widths. It saves three tables in a folder."
)
_BRIEFLY = "Briefly, PointNet and the forest learn far less than the shipped networks did."
_HEADINGS = {
    "methods": "Methods",
    "strategies": "Learning from the readings of a different simulated field",
    "conditions": "Scanner, scan angle and stem width",
}
_TITLES = {"interval_covers_pct": "In interval (%)"}


class ComparisonForm(StudyForm):
    headings, titles = _HEADINGS, _TITLES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.effort = Choice(self._describe)
        self.effort.offer(_EFFORTS)
        self._arrange({"How long": self.effort}, {"Seed": self.seed}, None, self.start)
        self._describe()

    def _describe(self) -> None:
        self._say(_ABOUT, self._caveat())

    def _caveat(self) -> str:
        return _BRIEFLY if self.effort.chosen == "briefly" else ""

    def _work(self, out: Path) -> Callable[..., Tables]:
        study = replace(STUDIES[self.effort.chosen], seed=int(self.seed.value()))
        return partial(compare_lai, out, study=study, work=training_cache(self._session.project))

    def _cell(self, name: str, value: object) -> str:
        if name == "strategy":
            return STRATEGIES[str(value)].title
        return f"{value:.0f}" if name.endswith("_pct") else super()._cell(name, value)
