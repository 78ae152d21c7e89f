"""Asks what a completion model should learn from."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from cropviewer.ears.recipes import RECIPES
from cropviewer.gui import dialogs
from cropviewer.gui.ears.workspace import SHAPE_NAMES
from cropviewer.gui.models.advanced import number_box, value_box
from cropviewer.gui.models.form import Start, TrainingForm
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.learning.cards import Card, shipped_model
from cropviewer.learning.runs import Order
from cropviewer.workflows import models
from cropviewer.workflows.own_ears import (
    FEWEST_EARS,
    SCAN_UNITS,
    choose_ears,
    doubted_ears,
    look_at_depth,
)

WORKFLOWS: dict[str, Callable[..., Card]] = {
    "tune_ears": models.tune_ears,
    "train_ears": models.train_ears,
}

_BRIEFLY = 0.04  # of a full run's ears and steps
_PRESETS = {"": "As shipped", "compact": "SCPAN alone", "paper": "The paper's size"}


class _Form(TrainingForm):
    def __init__(self, session: Session, start: Start) -> None:
        super().__init__(session, start, models.MOST_STEPS)
        self.views = number_box(models.MOST_VIEWS, 1000)

    def _ask(self, questions: dict[str, QWidget], advanced: dict[str, QWidget]) -> None:
        every = {"Hidden views": self.views, **advanced, **self._schedule}
        self._arrange(questions, every, None, self.train)


class CropForm(_Form):
    def __init__(self, session: Session, start: Start) -> None:
        super().__init__(session, start)
        self._scans: Path | None = None
        self._clear: dict[str, bool] = {}
        self.source, self.unit = Choice(self._choose_source), Choice(self._describe)
        self.beginning = Choice(self._describe)
        self.unit.offer({"": "Choose…"} | {key: u.capitalize() for key, u in SCAN_UNITS.items()})
        self.beginning.offer(
            {"": "The model in use (minutes)", "nothing": "Nothing (hours without a GPU)"}
        )
        least, most, usual = (100 * share for share in (*models.SHARES, models.SIMULATED_SHARE))
        self.share = value_box(least, most, usual, step=10, unit="% of the views")
        self._ask(
            {
                "Learn from": self.source,
                "Their unit": self.unit,
                "Start from": self.beginning,
            },
            {"Simulated ears": self.share},
        )
        self._offer_sources("")
        session.changed.connect(lambda: self._describe() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        self._describe()

    def _choose_source(self) -> None:
        chosen = self.source.chosen
        if chosen == "choose":
            self._scans = (
                dialogs.choose_folder(self, "A folder of scans", self._scans) or self._scans
            )
            self.unit.setCurrentIndex(0)  # the last folder's unit says nothing of this one's
            chosen = "scans"
        self._offer_sources(chosen)
        self._describe()

    def _offer_sources(self, chosen: str) -> None:
        scans = {"scans": f"The scans in {self._scans.name}"} if self._scans else {}
        sources = {"": "This project's unhidden ears", **scans, "choose": "A folder of scans…"}
        self.source.offer(sources, chosen)

    def _describe(self) -> None:
        self._questions.setRowVisible(self.unit, bool(self.source.chosen))
        if self.source.chosen:
            kind = SHAPE_NAMES[self._session.project.settings.shape].lower()
            ready = bool(self.unit.chosen)
            lines = [
                f"Scans of {kind}: one in each file, whole or from one side, with nothing else. "
                "The new model's card will list any that were left out.",
                *["Choose their unit to go on."] * (not ready),
            ]
        elif self._looking():
            ready, lines = False, ["Looking for unhidden ears…"]
        else:
            choice = choose_ears(self._session.results, self._clear)
            ready, count = len(choice.usable) >= FEWEST_EARS, len(choice.usable)
            advice = "With 15 or more, the new model can be tested." * (count < 15)
            if not ready:
                advice = f"It needs {FEWEST_EARS}: mark more ears that nothing hides."
            lines = [f"Unhidden ears to learn from: {count}. {advice}", *choice.notes]
        self._say(*lines)
        self.train.setEnabled(ready)

    def _looking(self) -> bool:
        """Has the depth read around any doubted ear that is new. False once there is none."""

        def found(clear: dict[str, bool]) -> None:
            self._clear |= clear
            self._describe()

        background = self._session.background
        tasks = [
            task for task in doubted_ears(self._session.results) if task.key not in self._clear
        ]
        if tasks and not background.is_running("unhidden"):
            background.run("batch", partial(look_at_depth, tasks), found, slot="unhidden")
        return bool(tasks)

    def _order(self) -> Order:
        session, scans = self._session, self._scans if self.source.chosen else None
        shape = session.project.settings.shape
        paths = {"source": scans or session.project.folder, **self._places(f"my-{shape}")}
        paths["model"] = session.results.model_path  # another may be in use by the time it resumes
        options = {
            "unit": self.unit.chosen if scans else None,
            "shape": shape,
            "from_scratch": bool(self.beginning.chosen),
            "views": int(self.views.value()) or None,
            "steps": int(self.steps.value()) or None,
            "simulated_share": self.share.value() / 100,
            "learning_rate": self.rate.value() or None,
            "seed": int(self.seed.value()),
        }
        source = f"the scans in {scans.name}" if scans else "this project's ears"
        return Order("tune_ears", f"Learning from {source}", options, paths)


class SimulationForm(_Form):
    def __init__(self, session: Session, start: Start) -> None:
        super().__init__(session, start)
        self._cards: Mapping[Path, Card] = {}
        self._patchless: dict[str, Path] = {}
        self.shape = Choice(lambda: self.offer_patches(self._cards))
        self.effort, self.preset = Choice(lambda: None), Choice(self._describe)
        self.shape.offer(SHAPE_NAMES)
        self.effort.offer({"briefly": "Briefly (minutes)", "full": "Fully (hours without a GPU)"})
        self._ask({"For": self.shape, "How long": self.effort}, {"Network": self.preset})
        self.offer_patches({})

    def offer_patches(self, cards: Mapping[Path, Card]) -> None:
        """A model that is SCPAN alone, and learned from simulation, can get a patch network."""
        self._cards = cards
        self._patchless = {
            path.name: path
            for path, card in cards.items()
            if card.subject == self.shape.chosen and models.can_be_patched(card)
        }
        patches = {n: f"Add patches to {cards[path].id}" for n, path in self._patchless.items()}
        self.preset.offer(_PRESETS | patches)
        self._describe()

    def _describe(self) -> None:
        if self.preset.chosen in self._patchless:
            self._say("Keeps that model as it is, and trains only a patch network for a copy.")
        else:
            self._say("Starts from nothing, and needs no captures.")

    def _order(self) -> Order:
        session, recipe = self._session, RECIPES[self.shape.chosen]
        in_use = recipe.shape == session.project.settings.shape
        current = session.results.model_path if in_use else shipped_model(recipe.shape)
        share = _BRIEFLY if self.effort.chosen == "briefly" else 1
        patchless = self._patchless.get(self.preset.chosen)
        options = {
            "shape": recipe.shape,
            "preset": None if patchless else self.preset.chosen or None,
            "ears": int(self.views.value()) or round(recipe.ears * share),
            "steps": int(self.steps.value()) or round(recipe.steps * share),
            "learning_rate": self.rate.value() or None,
            "seed": int(self.seed.value()),
        }
        title = f"Learning from simulated {SHAPE_NAMES[recipe.shape].lower()}"
        paths = {"against": current, **self._places(recipe.shape)}
        paths |= {"patch_for": patchless} if patchless else {}
        return Order("train_ears", title, options, paths)
