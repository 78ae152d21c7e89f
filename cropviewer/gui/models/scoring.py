"""Asks on how many simulated cases a model is to be scored."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from cropviewer.gui.asking import Asking
from cropviewer.gui.models.advanced import seed_box, value_box

Scores = dict[str, float]
_ABOUT = (
    "It simulates cases that no training has seen, and shows the model's scores on them in its "
    "card. More cases take longer, and give surer scores."
)


@dataclass(frozen=True)
class Scoring:
    cases: str  # in words
    counts: tuple[int, int, int]  # the fewest, the most and the usual
    work: Callable[[int, int], Callable[..., Scores]]  # given a count and a seed


class ScoringDialog(Asking):
    def __init__(self, model: str, scoring: Scoring, parent: QWidget) -> None:
        super().__init__(parent, f"Score {model}", "Score")
        self._scoring = scoring
        self.count, self.seed = value_box(*scoring.counts, step=100), seed_box()
        self.seed.setValue(1)  # the card's own scores are of seed 0
        self._arrange(_ABOUT, {scoring.cases: self.count}, {"Seed": self.seed})

    @property
    def work(self) -> Callable[..., Scores]:
        return self._scoring.work(int(self.count.value()), int(self.seed.value()))
