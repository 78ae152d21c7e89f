"""Suggested ears, which the user accepts or rejects one by one."""

from PySide6.QtCore import QObject, QTimer, Signal

from cropviewer.core.marking import Marking
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.ears.marker import Marker
from cropviewer.gui.ears.photo import PhotoView
from cropviewer.gui.ears.scout import Scout
from cropviewer.gui.session import Session
from cropviewer.project.suggestion_edits import reject_suggestion, undecided


class Suggestions(QObject):
    changed = Signal()

    def __init__(
        self, session: Session, marker: Marker, photo: PhotoView, actions: Actions
    ) -> None:
        super().__init__(session)
        self._session, self._marker, self._photo = session, marker, photo
        self.scout = Scout(session, marker.sam)
        self.found: list[Marking] | None = None  # in the capture on screen, once it is searched
        self.pending: list[Marking] = []  # of those, the undecided, in the order of review
        self._basis: object = None  # what `pending` was worked out from
        actions.add(
            "Ears",
            Command("suggest", "Suggest ears", self._switch, ("S",), "auto-fix", "Suggest"),
            Command("reject", "Reject the suggestion", self._reject, ("W",), "close", "Reject"),
        )
        self._on = actions["suggest"]
        self._on.setCheckable(True)
        for name in ("suggest", "reject", "accept"):  # a key held down decides one ear, not all
            actions[name].setAutoRepeat(False)
        # Deferred, so that whatever changed the marks has finished before an offer replaces them.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._follow)
        for signal in (marker.changed, self.scout.changed):
            signal.connect(self._follow_soon)
        marker.passed_over.connect(self._put_last)
        self.scout.cancelled.connect(self._stop)
        session.leaving.connect(self._stop)

    def hint(self) -> str:
        marker = self._marker
        if not self._on.isChecked() or marker.sam.unavailable or self._photo.tool != "click":
            return ""
        if marker.is_reviewing:
            return (
                f"Suggestions left: {len(self.pending)}. "
                "Enter accepts, W rejects, Esc skips. Click or paint to correct."
            )
        if marker.marking.marks or self.scout.has_failed(marker.capture):
            return ""
        if self.found is None:
            return "Looking for ears. You can click on them meanwhile."
        if self.pending:
            return "Click a dashed outline, or press Esc, to go on with the suggestions."
        none = "No suggestions are left" if self.found else "Nothing was found"
        return f"{none} here. Click any ear that was missed. N goes to the next unreviewed capture."

    def _switch(self) -> None:
        self.scout.rest()
        if self._on.isChecked():
            self._marker.sam.retry()
            self._marker.let_go()
        self._follow()

    def _stop(self) -> None:
        self._soon.stop()
        self._on.setChecked(False)
        self._switch()

    def _reject(self) -> None:
        session, marker = self._session, self._marker
        if marker.offered is None:
            session.news.emit("No suggestion is under review. S suggests ears.")
        elif marker.has_seen:
            edit = reject_suggestion(session.project, marker.capture, marker.offered.mask)
            if session.do(edit):
                marker.offer(None)

    def _put_last(self, suggestion: Marking) -> None:
        self.pending.sort(key=lambda each: each is suggestion)

    def _follow_soon(self) -> None:
        if self._on.isChecked():
            self._soon.start()

    def _follow(self) -> None:
        marker, on = self._marker, self._on.isChecked()
        if on:
            self.scout.go_on()
        self.found = self.scout.found(marker.capture) if on and marker.photo else None
        returned = self._update_pending()
        self._photo.show_suggestions(self.pending)
        if marker.is_reviewing and (returned or marker.offered not in self.pending):
            marker.offer(None)
        if self.pending and marker.is_idle:
            marker.offer(self.pending[0])
        self.changed.emit()

    def _update_pending(self) -> bool:
        """Returns whether an undo brought a suggestion back. That one then comes first."""
        session, basis = self._session, (self._session.results, self.found)
        if basis == self._basis:
            return False
        self._basis, before = basis, self.pending
        now = undecided(session.project, self._marker.capture, self.found) if self.found else []
        order = {id(each): place for place, each in enumerate(before)}
        self.pending = sorted(now, key=lambda each: order.get(id(each), -1))
        return any(id(each) not in order for each in now)
