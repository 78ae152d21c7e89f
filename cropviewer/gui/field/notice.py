"""What LAI and biomass tell the user in the Field workspace in the same way."""

from PySide6.QtWidgets import QPushButton

from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.ribbon import Ribbon
from cropviewer.gui.session import Session
from cropviewer.project.edits import Edit


def add_estimates(session: Session, edit: Edit, advice: str = "") -> bool:
    """Does an edit that adds columns, and says so if a field book's has to make way."""
    before = session.results.field.joined.meanings
    if not session.do(edit):
        return False
    after = session.results.field.joined.meanings
    if renamed := [
        f"{a} is now {b}" for a, b in zip(before, after, strict=True) if b not in before
    ]:
        words = f"Your field book's {', '.join(renamed)}, since the estimates need that name."
        session.problem.emit(f"{words} {advice}".strip())
    return True


class Notice(Ribbon):
    """Stays above the map for as long as its words hold for the survey there."""

    def __init__(self, session: Session, surveyor: Surveyor, *buttons: QPushButton) -> None:
        super().__init__(*buttons)
        self._session, self._surveyor = session, surveyor
        self.hide()
        surveyor.changed.connect(self._follow)

    def _follow(self) -> None:
        raise NotImplementedError
