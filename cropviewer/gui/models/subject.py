"""What the workspace needs to know of one kind of model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cropviewer.gui.models.scoring import Scores, Scoring
from cropviewer.gui.session import Session
from cropviewer.learning.cards import Card


class Subject(QObject):
    """Its models' cards name one of `kinds` as their subject, and no other subject's do."""

    made = Signal(Path)  # a model, by other means than the training panel
    reported = Signal(QWidget)  # one of `reports` asks to be seen

    title: ClassVar[str]
    hint: ClassVar[str]
    kinds: ClassVar[Mapping[str, str]]  # with their words
    workflows: ClassVar[Mapping[str, Callable[..., Card]]]  # that its forms may order
    when_empty: ClassVar[str] = ""  # the page in place of a card

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.forms: dict[str, QWidget] = {}  # by title, under the list
        self.reports: dict[str, QWidget] = {}  # by title, beside the card

    @property
    def shipped(self) -> list[Path]:
        raise NotImplementedError

    @property
    def in_use(self) -> list[Path]:
        raise NotImplementedError

    @property
    def is_wanted(self) -> bool:
        """Whether the project has work for its models."""
        raise NotImplementedError

    def can_use(self, card: Card) -> bool:
        return True

    def follow(self, cards: Mapping[Path, Card], chosen: Path) -> None:
        """Told of its models, and of the one that is selected."""

    def use(self, card: Card, file: str) -> None:
        """`file` is a name in the project's models. Empty is what is shipped for that kind."""
        raise NotImplementedError

    def page(self, card: Card, scores: Scores) -> str:
        raise NotImplementedError

    def scoring(self, path: Path, card: Card) -> Scoring | None:
        """How the model is scored afresh, if simulation can."""
        raise NotImplementedError
