"""A survey with its cameras and photos, from any program."""

from dataclasses import dataclass, replace
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Flight
from cropviewer.formats.poses import CAMERAS, place, read_poses, reframed
from cropviewer.formats.poses.pairing import with_photos
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.workflows.plot_tasks import SurveyFiles


@dataclass(frozen=True)
class Photographs:
    flight: Flight
    folder: Path

    def on(self, survey: SurveyFiles) -> "Photographs":
        """In the frame in which the survey is measured."""
        if self.flight.frame == survey.frame:
            return self
        shots = reframed(self.flight.shots, self.flight.frame, survey.frame)
        return replace(self, flight=Flight(shots, survey.frame, self.flight.notes))


def cameras_beside(survey: Path) -> Path | None:
    """As a build leaves them, beside its cloud."""
    path = (survey if survey.is_dir() else survey.parent) / CAMERAS
    return path if path.is_file() else None


def load_photographs(source: CameraSource, site: Site, vertical_m: float) -> Photographs:
    """The cameras that have photos, for a survey with that site and unit of height."""
    if source.cameras is None:
        raise InputError(f"There is no {CAMERAS} beside the survey. Say where its cameras are.")
    poses = read_poses(source.cameras)
    flight, folder = place(poses, source.said, site, vertical_m), source.photos or poses.photos
    if folder is None or not (source.photos or folder.is_dir()):
        where = f"are no longer in {folder}" if folder else "could be anywhere"
        raise InputError(f"The photos of {source.cameras.name} {where}. Say which folder has them.")
    return Photographs(with_photos(flight, folder), folder)


def fitted(photos: Photographs, survey: SurveyFiles, progress: Progress) -> Photographs:
    """With a note of any doubt that they are the survey's. If they are not, it says why."""
    from cropviewer.photos.fitting import check_fit

    opened, flight = survey.open(part(progress, 0, 0.5)), photos.flight
    progress(0.5, "Checking the cameras")
    try:
        doubts = check_fit(photos.on(survey).flight.shots, photos.folder, opened)
    except InputError as error:
        # What was left out in reading, such as a missing offset, may well be the cause.
        raise InputError(" ".join([str(error), *flight.notes[:2]])) from error
    return replace(photos, flight=replace(flight, notes=(*flight.notes, *doubts)))
