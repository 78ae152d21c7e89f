"""Chooses the trait that the heat map, the charts and the outliers share."""

from cropviewer.gui.field.columns import traits
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice


class TraitBox(Choice):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(lambda: surveyor.choose_trait(self.chosen))
        self._session, self._surveyor = session, surveyor
        surveyor.changed.connect(self._follow)

    def _follow(self) -> None:
        titles = {name: trait.title for name, trait in traits(self._session.results).items()}
        self.offer(titles, self._surveyor.trait)
        if self.chosen != self._surveyor.trait:  # its field book has gone
            self._surveyor.choose_trait(self.chosen)
