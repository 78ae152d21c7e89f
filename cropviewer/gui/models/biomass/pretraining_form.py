"""Asks which network to pretrain on simulated canopies, and for how long."""

from cropviewer.core.biomass import METHODS, NETWORKS, Pretraining
from cropviewer.gui.models.advanced import number_box
from cropviewer.gui.models.form import EFFORTS, Start, TrainingForm
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.learning.runs import Order

_MOST = 1_000_000
_ABOUT = (
    "Few people need this: every network is shipped pretrained. It makes the weights that a "
    "network starts from, which give no biomass until they are fitted to cuts."
)


class PretrainingForm(TrainingForm):
    def __init__(self, session: Session, start: Start) -> None:
        super().__init__(session, start, _MOST)
        self.network, self.effort = Choice(self._describe), Choice(self._describe)
        self.network.offer({name: METHODS[name] for name in NETWORKS})
        self.effort.offer({words: words for words in EFFORTS})
        self.stands = number_box(_MOST, 100)
        self._arrange(
            {"Network": self.network, "How long": self.effort},
            {"Stands": self.stands, "Steps": self.steps, "Seed": self.seed},
            None, self.train,
        )  # fmt: skip
        for box in (self.stands, self.steps):
            box.valueChanged.connect(self._describe)
        self._describe()

    def _spending(self) -> tuple[int, int]:
        share = EFFORTS[self.effort.chosen]
        return (
            int(self.stands.value()) or round(Pretraining.stands * share),
            int(self.steps.value()) or round(Pretraining.steps * share),
        )

    def _describe(self) -> None:
        self._say("{:,} simulated stands and {:,} steps.".format(*self._spending()), _ABOUT)

    def _order(self) -> Order:
        network, (stands, steps) = self.network.chosen, self._spending()
        return Order(
            "pretrain_biomass",
            f"Pretraining {METHODS[network]} on simulated canopies",
            {"network": network, "stands": stands, "steps": steps, "seed": int(self.seed.value())},
            self._places(f"my-{network}"),
        )
