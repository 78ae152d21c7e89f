"""What the user is doing in the Ears workspace: which capture, which marks, which ear."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from cropviewer.core.ears import EarScene, Mark, Stroke, Tie
from cropviewer.core.marking import Marking
from cropviewer.core.region import Region
from cropviewer.gui.ears.completer import Completer
from cropviewer.gui.ears.sam import SamService
from cropviewer.gui.ears.waiting import WaitingEars
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.project import edits
from cropviewer.project.records import Ear
from cropviewer.workflows.clicks import Photo, load_photo
from cropviewer.workflows.ear_tasks import EarTask

_AHEAD = 3
_SAVE_AFTER_MS = 600
_LOOK_MS = 250  # nobody sees a suggestion and decides on it any sooner
_UNMARKED = Marking(0, 0)


class Marker(QObject):
    photo_changed = Signal()
    changed = Signal()  # the marks, the selection or the scene
    passed_over = Signal(Marking)  # a suggestion, which stays undecided

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.sam = SamService(session)
        self._waiting, self._completer = WaitingEars(session, self.sam), Completer(session)
        self.capture = ""
        self.photo: Photo | None = None
        self.problem = ""  # with this capture's files
        self.marking = _UNMARKED
        self.selected = ""  # the key of an accepted ear
        self.carried: Tie | None = None  # "this plot until I change it"
        self.offered: Marking | None = None  # the suggestion that the marks began as
        self.has_seen = False  # it has been on the screen for long enough
        self._picked = False  # the user chose the selected ear, and may be about to change it
        self._looking = QTimer(self, singleShot=True, interval=_LOOK_MS)
        self._looking.timeout.connect(self._seen)
        self._cleared = _UNMARKED, 0  # by Esc, and how many edits had been made by then
        self._files_key = ""
        self._saving = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._saving.timeout.connect(self._save)
        self.sam.changed.connect(self._ask_sam)
        self._waiting.stored.connect(self._select_late)
        self._completer.arrived.connect(self.changed)
        session.leaving.connect(self._leave)
        session.changed.connect(self._follow_project)

    @property
    def scene(self) -> EarScene | None:
        return self._completer.scene

    @property
    def ears(self) -> dict[str, Ear]:
        records = self._session.project.ears.records
        return {key: ear for key, ear in records.items() if ear.capture == self.capture}

    @property
    def is_reviewing(self) -> bool:
        """The marks are a suggestion as it came, and so not yet any work of the user's."""
        return self.marking is self.offered

    @property
    def has_own_marks(self) -> bool:
        return bool(self.marking.marks) and not self.is_reviewing

    @property
    def is_idle(self) -> bool:
        return not (self.marking.marks or self.marking.number or (self.selected and self._picked))

    def offer(self, suggestion: Marking | None) -> None:
        """Puts a suggestion up for review, or with None takes it down."""
        self._looking.stop()
        self.offered, self.has_seen, self.selected = suggestion, False, ""
        self.marking = suggestion or _UNMARKED
        self._saving.start()
        self._ask_sam()

    def offer_drawn(self) -> None:
        if not (self.has_seen or self._looking.isActive()):
            self._looking.start()

    def let_go(self) -> None:
        """The selected ear no longer keeps suggestions waiting."""
        self._picked = False

    def show(self, capture: str, ear: str = "") -> None:
        """Marks that were not accepted stay with their capture."""
        if capture != self.capture:
            if not self._save():
                return
            self._switch(capture)
        if ear:
            self.selected, self._picked = ear, True
            if not self.has_own_marks:
                self.marking, self.offered = _UNMARKED, None
        self._refresh()

    def step(self, by: int) -> None:
        if names := list(self._session.project.captures):
            self.show(names[min(max(names.index(self.capture) + by, 0), len(names) - 1)])

    def next_unreviewed(self) -> None:
        if todo := self._unreviewed():
            self.show(todo[0])
        else:
            self._session.news.emit("Every other capture has been reviewed.")

    def retry(self) -> None:
        """Asks again for whatever failed."""
        if self.problem:
            self._files_key = ""
        if self.scene is None or self.scene.result.problem:
            self._completer.forget()
        self._follow_project()
        self._ask_sam()

    def mark(self, mark: Mark, anew: bool = False) -> None:
        if self.photo is None:
            return
        if not isinstance(mark, Stroke):
            self.sam.retry()
        if self.is_reviewing and (anew or self.marking.is_far_from(mark)):
            self.marking, self.offered = _UNMARKED, None
        height, width, _ = self.photo.pixels.shape
        self.selected = ""
        self._set(replace(self.marking, height=height, width=width).marked(mark))

    def take_back(self) -> None:
        if self.offered and len(self.marking.marks) <= len(self.offered.marks) + 1:
            self._set(self.offered)
        elif self.marking.marks:
            self._set(self.marking.taken_back())

    def next_option(self) -> None:
        if len(self.marking.options) > 1:
            self._set(self.marking.next_option())

    def clear(self) -> None:
        if self.is_reviewing:
            self.passed_over.emit(self.marking)
            self.offer(None)
            return
        self.selected, cleared = "", self.marking
        self._set(_UNMARKED)
        if cleared.marks:
            self._cleared = cleared, len(self._session.history.done)

    def correct(self) -> None:
        if self.selected and not self.marking.marks:
            marking, self.selected = self._session.project.ears[self.selected].marking, ""
            self._set(marking)

    def accept(self) -> None:
        session, marking = self._session, self.marking
        if not marking.marks or (self.is_reviewing and not self.has_seen):
            return
        if self.sam.unavailable:
            marking = marking.as_shown()
        if not marking.waits_for_sam and not marking.mask:
            session.problem.emit("The mask is empty. Click on the ear, or paint it.")
            return
        edit = edits.accept_ear(session.project, self.capture, marking, self.carried)
        if session.do(edit, [session.project.drafts.remove(self.capture)]):
            self.selected = "" if marking.waits_for_sam else edit.changes[0].key
            self._picked = False
            self._set(_UNMARKED)

    def take_back_unaccepted(self) -> bool:
        """Undoes the last mark, or the clearing of them all. False if there is neither."""
        cleared, edits_then = self._cleared
        if self.has_own_marks:
            self.take_back()
        elif cleared.marks and edits_then == len(self._session.history.done):
            self.offered = None
            self._set(cleared)
        elif self.marking.number:
            self.clear()
        else:
            return False
        return True

    def _set(self, marking: Marking) -> None:
        self.marking, self._cleared = marking, (_UNMARKED, 0)
        if not marking.marks:
            self.offered = None
        self._saving.start()
        self._ask_sam()

    def _seen(self) -> None:
        self.has_seen = True

    def _ask_sam(self) -> None:
        self._session.background.drop("mask")
        if self.marking.waits_for_sam:
            self.sam.ask(self.capture, self.marking.prompt, "mask", self._answered)
        self._waiting.ask()
        self._refresh()

    def _answered(self, options: list[Region]) -> None:
        self._set(self.marking.with_answer(self.marking.prompt, options))

    def _select_late(self, capture: str, ear: str) -> None:
        if capture == self.capture and not self.marking.marks:
            self.selected, self.marking, self._picked = ear, _UNMARKED, False
            self._refresh()

    def _refresh(self) -> None:
        self._completer.want(self._task())
        self.changed.emit()

    def _task(self) -> EarTask | None:
        results = self._session.results
        if self.marking.marks:
            ready = self.marking.mask and not self.marking.waits_for_sam
            return results.draft_task(self.capture, self.marking) if ready else None
        return results.ear_task(results.project.ears[self.selected]) if self.selected else None

    def _switch(self, capture: str) -> None:
        self.capture, self.photo, self.problem, self._files_key = capture, None, "", ""
        self.marking = self._session.project.drafts.get(capture, _UNMARKED)
        self._cleared, self.offered, self._picked = (_UNMARKED, 0), None, False
        self.selected = "" if self.marking.marks else next(iter(self.ears), "")
        self._saving.start()
        self._session.background.drop("photo")
        self.photo_changed.emit()
        self._follow_project()
        self._ask_sam()

    def _follow_project(self) -> None:
        project = self._session.project
        if self.capture not in project.captures and (self.capture or project.captures):
            last = project.settings.last_capture
            self._switch(last if last in project.captures else next(iter(project.captures), ""))
            return
        if self.selected not in project.ears:
            self.selected = ""
        if self.capture:
            record = project.captures[self.capture]
            if repr(record) != self._files_key:
                self._files_key = repr(record)
                work = partial(load_photo, record.files(project.folder))
                self._session.background.run("photos", work, self._loaded, self._lost, slot="photo")
            names = list(project.captures)
            ahead = names[names.index(self.capture) + 1 :][:_AHEAD]
            waiting = [ear.capture for ear in project.waiting.values()]
            self._waiting.ask()
            self.sam.want([self.capture, *waiting, *ahead[:1], *self._unreviewed()[:1], *ahead[1:]])
        self._refresh()

    def _loaded(self, photo: Photo) -> None:
        self.photo, self.problem = photo, photo.problem
        self.photo_changed.emit()
        self.changed.emit()

    def _lost(self, failure: Failed) -> None:
        self.photo, self.problem = None, failure.message
        self.photo_changed.emit()

    def _unreviewed(self) -> list[str]:
        names, reviewed = list(self._session.project.captures), self._session.results.reviewed
        at = names.index(self.capture) if self.capture else 0
        return [name for name in names[at + 1 :] + names[:at] if name not in reviewed]

    def _save(self) -> bool:
        self._saving.stop()
        project = self._session.project
        if self.capture not in project.captures:
            return True
        drafts, name = project.drafts, self.capture
        draft = drafts.put(name, self.marking) if self.has_own_marks else drafts.remove(name)
        changes = draft, project.options.put("last_capture", name)
        # Where the user was is not worth an error when the disk is full; their marks are.
        return (
            self._session.store(c for c in changes if c.before != c.after)
            or draft.before == draft.after
        )

    def _leave(self) -> None:
        self._save()
        self.capture, self.photo, self.marking, self.selected = "", None, _UNMARKED, ""
        self.carried, self.offered, self.problem = None, None, ""
        self._completer.forget()
        self.photo_changed.emit()
