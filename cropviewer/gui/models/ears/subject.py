"""Ears and fruit, as a subject of the workspace."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from cropviewer.ears.recipes import RECIPES
from cropviewer.gui.ears.workspace import SHAPE_NAMES
from cropviewer.gui.models.ears.card import ear_page
from cropviewer.gui.models.ears.comparison import ComparisonForm
from cropviewer.gui.models.ears.forms import WORKFLOWS, CropForm, SimulationForm
from cropviewer.gui.models.form import Start
from cropviewer.gui.models.scoring import Scores, Scoring
from cropviewer.gui.models.subject import Subject
from cropviewer.gui.session import Session
from cropviewer.learning.cards import Card, shipped_model
from cropviewer.project import edits
from cropviewer.workflows.models import MOST_VIEWS, evaluate_ears


class EarModels(Subject):
    title = "Ears and fruit"
    hint = "Select a model to read its card. Using another one measures every ear again."
    kinds = SHAPE_NAMES
    workflows = WORKFLOWS

    def __init__(self, session: Session, start: Start) -> None:
        super().__init__(session)
        self.crop, self.simulation = CropForm(session, start), SimulationForm(session, start)
        self.comparison = ComparisonForm(session)
        self.forms = {
            "Teach it your crop": self.crop,
            "Train on simulation": self.simulation,
            "Compare networks": self.comparison,
        }
        self.reports = {"Networks": self.comparison.table}
        self.comparison.compared.connect(lambda: self.reported.emit(self.comparison.table))

    @property
    def shipped(self) -> list[Path]:
        return list(map(shipped_model, RECIPES))

    @property
    def in_use(self) -> list[Path]:
        return [self._session.results.model_path]

    @property
    def is_wanted(self) -> bool:
        return bool(self._session.project.captures)

    def use(self, card: Card, file: str) -> None:
        project, label = self._session.project, f"use {card.id if file else 'the shipped model'}"
        self._session.do(edits.change_settings(project, label, shape=card.subject, model=file))

    def follow(self, cards: Mapping[Path, Card], chosen: Path) -> None:
        self.simulation.offer_patches(cards)

    def page(self, card: Card, scores: Scores) -> str:
        return ear_page(card, scores)

    def scoring(self, path: Path, card: Card) -> Scoring:
        return Scoring(
            "Ears to simulate",
            (10, MOST_VIEWS, 500),
            lambda ears, seed: partial(evaluate_ears, path, ears=ears, seed=seed),
        )
