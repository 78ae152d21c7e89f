"""Puts new views into the Field workspace."""

from PySide6.QtWidgets import QWidget

from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.field.photos.assembly import FieldPhotos
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.views.dialog import ViewsDialog
from cropviewer.gui.field.views.studio import Studio
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import tool_button
from cropviewer.workflows.plot_views import Sitter

_NO_CAMERAS = "New views need a survey with its cameras. Build one from photos, or import them."


class FieldViews:
    def __init__(
        self, session: Session, surveyor: Surveyor, actions: Actions, photos: FieldPhotos
    ) -> None:
        self._session, self._surveyor, self._album = session, surveyor, photos.album
        self._parent: QWidget = photos.pane
        self.studio = Studio(session)
        command = Command(
            "views", "New views of this plot…", self._open, icon="rotate-3d", short="New views…"
        )
        actions.add("Field > Photos", command)
        self.button = tool_button(actions["views"])
        photos.pane.buttons.addWidget(self.button)

    def _open(self) -> None:
        session, survey, plot = self._session, self._surveyor.record, self._surveyor.plot
        if not (survey and (photos := self._album.photos)):
            session.problem.emit(self._album.problem or _NO_CAMERAS)
        elif not plot:
            session.problem.emit("Select a plot to see new views of it.")
        else:
            crop = session.results.field.placed(survey)
            sitter = Sitter(crop.survey, crop.locate(plot), photos)
            ViewsDialog(session, self.studio, survey.name, sitter, self._parent.window()).open()
