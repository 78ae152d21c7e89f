"""Trains a plot's field in the background, whether or not its dialog stays open."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cropviewer.gui.background import Activity
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.learning.cards import Card
from cropviewer.photos.views.terms import Recipe, ViewFiles
from cropviewer.workflows.plot_views import Sitter, learn_views

TRAINING = "learn views"  # the slot of its work


class Studio(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.files: ViewFiles | None = None  # of the latest training
        self.plot_id = self.problem = ""

    @property
    def activity(self) -> Activity | None:
        return self._session.background.activity(TRAINING)

    def start(self, sitter: Sitter, files: ViewFiles, recipe: Recipe) -> None:
        self.files, self.plot_id, self.problem = files, sitter.plot.id, ""
        work = partial(learn_views, sitter, files.folder, recipe)
        self._session.background.run(
            None, work, self._finished, self._failed, slot=TRAINING, label="Getting ready to train"
        )
        self.changed.emit()

    def stop(self) -> None:
        self._session.background.wrap_up(TRAINING)

    def cancel(self) -> None:
        if self.activity:
            self.activity.cancel()

    def _finished(self, card: Card) -> None:
        self._session.news.emit(f"The new views of plot {self.plot_id} are ready.")
        self.changed.emit()

    def _failed(self, failure: Failed) -> None:
        self.problem = "" if failure.cancelled else failure.message
        self._session.background.tell(failure)
        self.changed.emit()
