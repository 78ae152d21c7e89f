"""Asks how thoroughly LAI's methods are to be compared on simulation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cropviewer.gui.models.advanced import Ticks, number_box, with_given
from cropviewer.gui.models.form import training_cache
from cropviewer.gui.models.study import StudyForm, Tables
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.lai.recipes import BRIEF, MOST_SCENES, MOST_STEPS, Study
from cropviewer.lai.transfer.strategies import STRATEGIES
from cropviewer.workflows.lai_comparison import TABLES, compare_lai

_STUDIES = {"briefly": BRIEF, "full": Study()}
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
_ONLY = {"methods": "Methods", "strategies": "Readings", "conditions": "Scanning"}
_TITLES = {"interval_covers_pct": "In interval (%)"}


class ComparisonForm(StudyForm):
    headings, titles = _HEADINGS, _TITLES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.effort = Choice(self._describe)
        self.effort.offer(_EFFORTS)
        self.only = Ticks(_ONLY, across=3)
        self.scenes, self.test_scenes = number_box(MOST_SCENES, 100), number_box(MOST_SCENES, 10)
        self.steps, self.tuning_steps = number_box(MOST_STEPS, 50), number_box(MOST_STEPS, 10)
        self._arrange(
            {"How long": self.effort},
            {
                "Only these tables": self.only,
                "Scenes to learn from": self.scenes,
                "Scenes to test on": self.test_scenes,
                "Steps of PointNet": self.steps,
                "Steps of a slow way": self.tuning_steps,
                "Seed": self.seed,
            },
            None, self.start,
        )  # fmt: skip
        self._describe()

    def _describe(self) -> None:
        self._say(_ABOUT, self._caveat())

    def _caveat(self) -> str:
        return _BRIEFLY if self.effort.chosen == "briefly" else ""

    def _work(self, out: Path) -> Callable[..., Tables]:
        study = with_given(
            _STUDIES[self.effort.chosen], scenes=self.scenes, steps=self.steps,
            test_scenes=self.test_scenes, tuning_steps=self.tuning_steps, seed=self.seed,
        )  # fmt: skip
        tables, work = self.only.chosen or TABLES, training_cache(self._session.project)
        return partial(compare_lai, out, tables=tables, study=study, work=work)

    def _cell(self, name: str, value: object) -> str:
        if name == "strategy":
            return STRATEGIES[str(value)].title
        return f"{value:.0f}" if name.endswith("_pct") else super()._cell(name, value)
