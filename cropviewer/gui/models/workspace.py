"""The Models workspace: the cards of the completion models, and training new ones."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextBrowser

from cropviewer.core.errors import InputError
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.files import whole_file
from cropviewer.gui import dialogs
from cropviewer.gui.ears.workspace import SHAPE_NAMES
from cropviewer.gui.models.card import card_html
from cropviewer.gui.models.comparison import ComparisonForm
from cropviewer.gui.models.ear_forms import WORKFLOWS, CropForm, SimulationForm
from cropviewer.gui.models.training import TrainingPanel
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, column, label, row, split, tabs
from cropviewer.gui.workspace import Workspace
from cropviewer.learning.cards import SHIPPED, SUFFIX, Card, read_card, shipped_model
from cropviewer.project import edits
from cropviewer.workflows.models import evaluate_ears
from cropviewer.workflows.rows import Row

_COLUMNS = (
    Column("name", "Model"),
    Column("subject", "For", 100),
    Column("origin", "From", 100),
    Column("used", "In use"),
)


class ModelsWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._cards: dict[Path, Card] = {}
        self._chosen = shipped_model("maize")
        self.table, self.card = RowsTable("No models.", stretch=0), QTextBrowser()
        self.table.chosen.connect(self._choose)
        self.training = TrainingPanel(session, WORKFLOWS)
        self.training.trained.connect(self._trained)
        self.crop = CropForm(session, self.training.start)
        self.simulation = SimulationForm(session, self.training.start)
        self.train = self.simulation.train
        self.comparison = ComparisonForm(session)
        self.forms = tabs(
            {
                "Teach it your crop": self.crop,
                "Train on simulation": self.simulation,
                "Compare networks": self.comparison,
            }
        )
        self.use = button("Use in this project", self._use, "check")
        listed = column(
            label("Models that complete ears and fruit", bold=True),
            self.table,
            row(
                self.use,
                button("Add a model file…", self._add),
                button("Score afresh", self._score),
            ),
            grow=self.table,
        )
        left = split(Qt.Orientation.Vertical, (listed, 250), (self.forms, 430))
        right = split(Qt.Orientation.Vertical, (self.training, 340), (self.card, 340))
        self.fill_with(split(Qt.Orientation.Horizontal, (left, 520), (right, 760)))
        session.opened.connect(self._list)
        session.changed.connect(self._fill)

    def hint(self) -> str:
        return "Select a model to read its card. Using another one measures every ear again."

    def _list(self) -> None:
        self._cards = {}
        for path in [
            *map(shipped_model, RECIPES),
            *sorted(self._session.project.models.glob(f"[!.]*{SUFFIX}")),
        ]:
            with self._session.guarded():
                self._cards[path] = read_card(path)
        self._fill()
        self._choose(self._chosen if self._chosen in self._cards else shipped_model("maize"))

    def _fill(self) -> None:
        self.table.fill(_COLUMNS, list(self._cards), self._row)

    def _row(self, path: Path) -> Row:
        card = self._cards[path]
        return {
            "name": card.id,
            "subject": SHAPE_NAMES.get(card.subject, card.subject),
            "origin": "cropviewer" if path.parent == SHIPPED else "this project",
            "used": "✓" if path == self._session.results.model_path else "",
        }

    def _choose(self, path: Path) -> None:
        self._chosen = path
        self.table.select(path)
        if card := self._cards.get(path):
            self.card.setHtml(card_html(card, card.scores))

    def _use(self) -> None:
        card, project = self._cards[self._chosen], self._session.project
        own = "" if self._chosen.parent == SHIPPED else self._chosen.name
        if card.subject in RECIPES:
            self._session.do(
                edits.change_settings(project, f"use {card.id}", shape=card.subject, model=own)
            )

    def _add(self) -> None:
        if path := dialogs.choose_file(self, "Add a model", (SUFFIX,)):
            with self._session.guarded():
                card = read_card(path)
                if card.subject not in RECIPES:
                    raise InputError(f"{path.name} is not a model that completes ears.")
                self._chosen = (
                    self._session.project.models
                    / f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}{SUFFIX}"
                )
                with whole_file(self._chosen) as draft:
                    shutil.copyfile(path, draft)
                self._list()

    def _score(self) -> None:
        card, path = self._cards[self._chosen], self._chosen

        def show(scores: dict[str, float]) -> None:
            self._choose(path)
            self.card.setHtml(card_html(card, scores))

        work = partial(evaluate_ears, path, ears=500, seed=1)
        self._session.background.run(None, work, show, slot="score", label=f"Scoring {card.id}")

    def _trained(self, path: Path) -> None:
        self._chosen = path
        self._list()
        self._session.news.emit("The new model is ready. Read its card before you use it.")
