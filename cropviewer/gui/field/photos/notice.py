"""Offers the cameras that lie beside a survey, as a build leaves them."""

from collections.abc import Callable

from cropviewer.formats.poses import CAMERAS
from cropviewer.gui.field.notice import Notice
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button
from cropviewer.project.sources import absolute
from cropviewer.workflows.field_photos import photographs_of
from cropviewer.workflows.flights import cameras_beside


class CamerasNotice(Notice):
    def __init__(self, session: Session, surveyor: Surveyor, use: Callable[[], None]) -> None:
        self._offered: dict[str, bool] = {}  # by a survey's key, so that the disk is asked once
        self._key = ""
        self.use, self.later = button("Import cameras…", use), button("Not now", self._decline)
        super().__init__(session, surveyor, self.use, self.later)
        self.text.setText(f"This survey has a {CAMERAS}, with which each plot shows its photos.")

    def _decline(self) -> None:
        self._offered[self._key] = False
        self.hide()

    def _follow(self) -> None:
        project, survey = self._session.project, self._surveyor.record
        if survey is None or photographs_of(project, survey.name):
            self.hide()
            return
        self._key = survey.own_key
        if self._key not in self._offered:
            self._offered[self._key] = bool(cameras_beside(absolute(survey.place, project.folder)))
        self.setVisible(self._offered[self._key])
