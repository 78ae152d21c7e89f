"""The cameras of the survey on screen, and which of them show the selected plot."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from cropviewer.core.errors import InputError
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.jobs.worker import Failed
from cropviewer.photos.plot_photos import Sighting
from cropviewer.workflows.field_photos import PlotPhotos, photographs_of, plot_photos
from cropviewer.workflows.flights import Photographs

RANKING = "plot's photos"
_CHANGED = "The survey has changed since its cameras were imported. Import them again."


class Album(QObject):
    changed = Signal()

    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(session)
        self._session, self._surveyor = session, surveyor
        self.photos: Photographs | None = None  # in the project's frame, before the survey's shift
        self.found: PlotPhotos | None = None  # None with no plot, and until the answer comes
        self.chosen: Sighting | None = None
        self.problem = ""
        self._loaded: object = None
        self._asked: object = None
        surveyor.changed.connect(self._follow)

    @property
    def sightings(self) -> tuple[Sighting, ...]:
        return self.found.sightings if self.found else ()

    def choose(self, index: int) -> None:
        if 0 <= index < len(self.sightings) and self.sightings[index] is not self.chosen:
            self.chosen = self.sightings[index]
            self.changed.emit()

    def _follow(self) -> None:
        session, surveyor = self._session, self._surveyor
        survey, plot, field = surveyor.record, surveyor.plot, session.results.field
        loaded = session.project.flights.get(surveyor.survey), field.files.get(surveyor.survey)
        if loaded != self._loaded:
            self._loaded = loaded
            self._load()
        rule, crop = session.results.settings.rule_for_photos, survey and field.placed(survey)
        asked = loaded, crop, plot, rule, surveyor.summary is None
        if asked == self._asked:
            return
        self._asked = asked
        session.background.drop(RANKING)
        if self.photos:
            self.problem = ""
            if crop and plot and surveyor.summary:
                work = partial(plot_photos, crop, plot, self.photos.flight.shots, rule)
                session.background.run("field", work, self._show, self._failed, slot=RANKING)
        self._show(None)

    def _load(self) -> None:
        project, name = self._session.project, self._surveyor.survey
        self.photos, self.problem = None, ""
        if name in project.flights and name in project.surveys:
            try:
                photos = photographs_of(project, name)
                self.photos = photos and photos.on(self._session.results.field.files[name])
                self.problem = "" if photos else _CHANGED
            except InputError as error:
                self.problem = str(error)

    def _show(self, found: PlotPhotos | None) -> None:
        self.found = found
        self.chosen = next(iter(self.sightings), None)
        self.changed.emit()

    def _failed(self, failure: Failed) -> None:
        self.problem = failure.message
        self.changed.emit()
