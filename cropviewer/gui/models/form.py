"""The frame of the workspace's forms: questions, what they mean, Advanced, and buttons."""

import datetime
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QSizePolicy, QVBoxLayout, QWidget

from cropviewer.gui.models.advanced import Advanced, number_box, seed_box
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, row, text_panel
from cropviewer.learning.cards import SUFFIX
from cropviewer.learning.runs import Order
from cropviewer.project.store import Project

Start = Callable[[Order], None]
# Of training, with their shares of what the shipped models had.
EFFORTS = {"Briefly, to try it": 0.05, "Moderately": 0.25, "As long as the shipped model": 1}


def new_model(project: Project, name: str) -> Path:
    return project.models / f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}{SUFFIX}"


def training_cache(project: Project) -> Path:
    return project.cache / "training"


class Form(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.about = text_panel(2)
        self.about.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.about.setMaximumHeight(1000)
        self.about.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._questions = QFormLayout()

    def _arrange(
        self,
        questions: Mapping[str, QWidget],
        advanced: Mapping[str, QWidget],
        *buttons: QWidget | None,
    ) -> None:
        for title, field in questions.items():
            self._questions.addRow(title, field)
        self.advanced = Advanced(advanced)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 8, 4, 4)
        layout.addLayout(self._questions)
        layout.addWidget(self.about, 1)
        layout.addWidget(self.advanced)
        layout.addWidget(row(*buttons))

    def _say(self, *lines: str) -> None:
        """The same words are left alone, and so stay scrolled."""
        if (text := "\n".join(filter(None, lines))) != self.about.toPlainText():
            self.about.setPlainText(text)


class TrainingForm(Form):
    """It gives the training panel an order."""

    def __init__(self, session: Session, start: Start, most_steps: int) -> None:
        super().__init__(session)
        self.train = button("Train", lambda: start(self._order()), "school")
        self.steps, self.rate = number_box(most_steps, 50), number_box(0.1, 0.0001, 5)
        self.seed = seed_box()
        self._schedule = {"Steps": self.steps, "Learning rate": self.rate, "Seed": self.seed}

    def _order(self) -> Order:
        raise NotImplementedError

    def _places(self, name: str) -> dict[str, Path]:
        project = self._session.project
        return {"out": new_model(project, name), "work": training_cache(project)}
