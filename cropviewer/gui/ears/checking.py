"""The commands that check sizes against calipers and balls, and word of what corrects them."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from cropviewer.core.checks import Calipers
from cropviewer.core.marking import Marking
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.ears.ball_dialog import BallDialog, ask_diameter_mm
from cropviewer.gui.ears.calipers_dialog import CalipersDialog
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.session import Session
from cropviewer.project import check_edits
from cropviewer.workflows.check_words import in_force, refitted


class Checking(QObject):
    def __init__(self, session: Session, marker: Marker, actions: Actions, home: QWidget) -> None:
        super().__init__(home)
        self._session, self._marker, self._home = session, marker, home
        self.calipers, self.balls = CalipersDialog(session, home), BallDialog(session, home)
        self._readings: Calipers | None = None
        self._wanted: object = None
        actions.add(
            "Ears",
            Command(
                "calipers",
                "Check against calipers…",
                lambda: _present(self.calipers),
                ("K",),
                "ruler",
                "Calipers",
            ),
            Command("ball", "This is a reference ball…", self._mark_ball, ("R",)),
            Command("scale", "Check the camera's scale…", lambda: _present(self.balls)),
        )
        for dialog in (self.calipers, self.balls):
            dialog.picked.connect(marker.show)
            session.leaving.connect(dialog.hide)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._follow)
        session.changed.connect(self._soon.start)
        session.leaving.connect(self._soon.stop)
        session.opened.connect(self._opened)

    def _opened(self) -> None:
        self._readings, self._wanted = self._session.project.calipers.get(""), self._switches()

    def _switches(self) -> object:
        """What the user has asked to be applied."""
        project = self._session.project
        return [(t.name, k) for t in (project.calipers, project.balls) for k in t if t[k].applied]

    def _follow(self) -> None:
        session, project = self._session, self._session.project
        readings, before = project.calipers.get(""), self._readings
        self._readings = readings
        if readings and not (before and before.rows is readings.rows):  # a table has come in
            _present(self.calipers)
        results = session.results
        if not (readings or project.balls or project.announced):
            self._wanted = self._switches()
            return
        if results.pending_ears() or results.pending_balls():
            return
        asked, self._wanted = self._wanted != self._switches(), self._switches()
        if (now := in_force(results.checks)) == project.announced.get("", ""):
            return
        if asked:
            session.news.emit(f"Corrected: {now}" if now else "The sizes are as measured again.")
        else:
            session.problem.emit(refitted(now))
        session.store([project.announced.put("", now) if now else project.announced.remove("")])

    def _mark_ball(self) -> None:
        session, marker = self._session, self._marker
        if not (marking := self._marked()):
            session.news.emit("Mark the ball as you would an ear, wait for its mask, and press R.")
            return
        capture, balls = marker.capture, list(session.project.balls.values())
        last_mm = 1000 * balls[-1].diameter_m if balls else 0
        if diameter_mm := ask_diameter_mm(self._home, last_mm, marking.number):
            edit = check_edits.add_ball(session.project, capture, marking, diameter_mm)
            marker.clear()  # first, so that Ctrl+Z undoes the ball before it brings the marks back
            if session.do(edit, [session.project.drafts.remove(capture)]):
                _present(self.balls)

    def _marked(self) -> Marking | None:
        marker, marking = self._marker, self._marker.marking
        if not marking.marks and marker.selected:
            return self._session.project.ears[marker.selected].marking
        if marker.sam.unavailable:
            marking = marking.as_shown()
        return marking if marking.mask and not marking.waits_for_sam else None


def _present(dialog: QDialog) -> None:
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
