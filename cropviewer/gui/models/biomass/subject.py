"""Biomass, as a subject of the workspace."""

from collections.abc import Mapping
from pathlib import Path

from cropviewer.core.biomass import PRETRAINED, SUBJECT
from cropviewer.gui.actions import Actions
from cropviewer.gui.models.biomass.card import NO_MODEL, biomass_page
from cropviewer.gui.models.biomass.comparison import ComparisonForm
from cropviewer.gui.models.biomass.cuts_form import CutsForm
from cropviewer.gui.models.biomass.fitter import Fitter
from cropviewer.gui.models.biomass.pretraining_form import PretrainingForm
from cropviewer.gui.models.biomass.standings_view import StandingsView
from cropviewer.gui.models.form import Start
from cropviewer.gui.models.scoring import Scores
from cropviewer.gui.models.subject import Subject
from cropviewer.gui.session import Session
from cropviewer.learning.cards import Card
from cropviewer.workflows.biomass_pretraining import pretrain_biomass

_KINDS = {SUBJECT: "Biomass", PRETRAINED: "Starting a fit"}
_WORKFLOWS = {"pretrain_biomass": pretrain_biomass}


class BiomassModels(Subject):
    title = "Biomass"
    hint = "A model is fitted to your own cuts. The one in use gives every plot its biomass."
    kinds = _KINDS
    workflows = _WORKFLOWS
    when_empty = NO_MODEL

    def __init__(self, session: Session, start: Start, actions: Actions) -> None:
        super().__init__(session)
        self.fitter = Fitter(session)
        self.cuts = CutsForm(session, self.fitter, actions)
        self.standings = StandingsView(session, self.fitter)
        self.pretraining = PretrainingForm(session, start)
        self.comparison = ComparisonForm(session)
        self.forms = {
            "Fit to my cuts": self.cuts,
            "Compare methods": self.comparison,
            "Pretrain a network": self.pretraining,
        }
        self.reports = {"Against my cuts": self.standings, "On simulation": self.comparison.report}
        self.comparison.compared.connect(lambda: self.reported.emit(self.comparison.report))
        self.fitter.made.connect(self.made)
        self.cuts.started.connect(lambda: self.reported.emit(self.standings))
        self.standings.refit_wanted.connect(self.cuts.fit)

    @property
    def shipped(self) -> list[Path]:
        return []

    @property
    def in_use(self) -> list[Path]:
        return list(filter(None, [self._session.results.field.biomass.model_path]))

    @property
    def is_wanted(self) -> bool:
        return bool(self._session.project.cuts or self.in_use)

    def can_use(self, card: Card) -> bool:
        return card.subject == SUBJECT

    def use(self, card: Card, file: str) -> None:
        self.fitter.use(file)

    def follow(self, cards: Mapping[Path, Card], chosen: Path) -> None:
        starts = {path: card for path, card in cards.items() if card.subject == PRETRAINED}
        self.cuts.offer_starts(starts)
        self.standings.show_model(Path() if chosen in starts else chosen)

    def page(self, card: Card, scores: Scores) -> str:
        return biomass_page(card, scores)

    def scoring(self, path: Path, card: Card) -> None:
        """Only cuts can score it."""
