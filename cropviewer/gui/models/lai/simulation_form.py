"""Asks what simulated maize an LAI model should learn from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cropviewer.core.lai import SCANNER_KINDS
from cropviewer.formats.plants import read_plants
from cropviewer.formats.tables import TABLE_SUFFIXES
from cropviewer.gui import dialogs
from cropviewer.gui.field.tools.sensor import SENSOR_NAMES
from cropviewer.gui.models.advanced import number_box
from cropviewer.gui.models.form import EFFORTS, Start, TrainingForm
from cropviewer.gui.models.lai.costs import duration
from cropviewer.gui.session import Session
from cropviewer.gui.simulation.designer import CanopyDesigner
from cropviewer.gui.widgets import Choice, button
from cropviewer.lai.recipes import MOST_SCENES, MOST_STEPS, NETWORKS, RECIPES
from cropviewer.learning.runs import Order

_ABOUT = "Starts from nothing, and needs no survey. Its card compares it with the model in use."
_NARROW = "It will know only plants like those, so measure every stage that you will scan."


class SimulationForm(TrainingForm):
    def __init__(self, session: Session, start: Start, in_use: Callable[[str], Path]) -> None:
        """`in_use` gives the project's model for a scanner."""
        super().__init__(session, start, MOST_STEPS)
        self._in_use = in_use
        self._plants: Path | None = None
        self.scanner, self.effort = Choice(self._describe), Choice(self._describe)
        self.plants, self.network = Choice(self._choose_plants), Choice(lambda: None)
        self.scanner.offer({kind: SENSOR_NAMES[kind] for kind in SCANNER_KINDS})
        self.effort.offer({words: words for words in EFFORTS})
        self.network.offer({name: name for name in NETWORKS})
        self.scenes = number_box(MOST_SCENES, 100)
        self.design = button("Simulate maize…", self._design, "sprout")
        self.design.setToolTip("See a canopy in 3D, scan it, or make a trial to practise on")
        self._arrange(
            {"For": self.scanner, "Plants": self.plants, "How long": self.effort},
            {"Scenes": self.scenes, "Network": self.network, **self._schedule},
            self.design, None, self.train,
        )  # fmt: skip
        for box in (self.scenes, self.steps):
            box.valueChanged.connect(self._describe)
        self._keep_to(None)

    def _design(self) -> None:
        CanopyDesigner(self._session, self).open()

    def _choose_plants(self) -> None:
        asked = self.plants.chosen
        self._keep_to(self._plants if asked else None)
        if asked == "choose" and (
            path := dialogs.choose_file(self, "A table of measured plants", TABLE_SUFFIXES)
        ):
            work = partial(read_plants, path)
            self._session.background.run(
                "batch", work, lambda _: self._keep_to(path), slot="plants", label="Reading plants"
            )

    def _keep_to(self, plants: Path | None) -> None:
        self._plants = plants
        own = {"own": f"Like those of {plants.name}"} if plants else {}
        choose = {"choose": "Like a table of measured plants…"}
        self.plants.offer({"": "Maize of every kind"} | own | choose, "own")
        self._describe()

    def _spending(self) -> tuple[int, int]:
        shipped, share = RECIPES[self.scanner.chosen], EFFORTS[self.effort.chosen]
        return (
            int(self.scenes.value()) or round(shipped.scenes * share),
            int(self.steps.value()) or round(shipped.steps * share),
        )

    def _describe(self) -> None:
        scenes, steps = self._spending()
        cost = f"{scenes:,} scenes and {steps:,} steps: {duration(scenes, steps)} on two cores."
        self._say(cost, _ABOUT, _NARROW if self._plants else "")

    def _order(self) -> Order:
        scanner, (scenes, steps) = self.scanner.chosen, self._spending()
        options: dict[str, bool | int | float | str | None] = {
            "scanner": scanner,
            "network": self.network.chosen,
            "scenes": scenes,
            "steps": steps,
            "learning_rate": self.rate.value() or None,
            "seed": int(self.seed.value()),
        }
        paths = {"against": self._in_use(scanner), **self._places(f"my-{scanner}")}
        paths |= {"plants": self._plants} if self._plants else {}
        return Order("train_lai", f"Learning LAI from simulated {scanner} scans", options, paths)
