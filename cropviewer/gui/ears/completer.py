"""The completion of the ear on screen. Only the newest request is answered."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cropviewer.core.ears import EarScene
from cropviewer.gui.session import Session
from cropviewer.workflows.ear_tasks import EarTask, ear_scene


class Completer(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._key = session, ""
        self.scene: EarScene | None = None

    def want(self, task: EarTask | None) -> None:
        background = self._session.background
        if (key := task.key if task else "") != self._key:
            self._key, self.scene = key, None
            background.drop("scene")
            if task:
                background.run("clicks", partial(ear_scene, task), self._take, slot="scene", rank=1)

    def forget(self) -> None:
        """The same task will be run again when it is next wanted."""
        self._key, self.scene = "", None

    def _take(self, scene: EarScene) -> None:
        self.scene = scene
        self.arrived.emit()
