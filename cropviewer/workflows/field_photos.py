"""A project's cameras and each plot's photos, as the window asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Shot
from cropviewer.formats.photos import open_photo, read_photo
from cropviewer.formats.poses import read_poses
from cropviewer.formats.poses.pairing import has_shape_of, with_photos
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.photos.plot_photos import PlotBox, Sighting, Window, box_of, rank_photos, window_of
from cropviewer.project.records import Coordinates
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.field import Field
from cropviewer.workflows.flights import Photographs, fitted, load_photographs
from cropviewer.workflows.photo_split_set import COLUMNS, DataSet, Split
from cropviewer.workflows.plot_rows import Joined
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles, opened
from cropviewer.workflows.rows import Report
from cropviewer.workflows.snapshots import inputs_of, recheck


@dataclass(frozen=True)
class Glance:
    """What the user is told of cameras before they are imported."""

    cameras: int
    frame: str  # empty if their files name none
    photos: Path | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PlotPhotos:
    box: PlotBox | None  # None if the survey has no points in the plot
    sightings: tuple[Sighting, ...] = ()


@dataclass(frozen=True)
class Outlined:
    """A photo, or the part of it around a plot. Places are in pixels of the shot's lens."""

    picture: Picture
    window: Window  # that the picture fills
    plot_window: Window
    edges: Floats  # (12, n, 2), as `PlotBox.edges` has them; NaN where the lens cannot see


def photographs_of(project: Project, survey: str) -> Photographs | None:
    """None if the survey has no cameras, or has changed since they were found to fit it."""
    record = project.flights.get(survey)
    if record is None or record.survey_key != project.surveys[survey].own_key:
        return None
    return Photographs(record.flight, absolute(record.photos, project.folder))


def glance_at(cameras: Path, progress: Progress) -> Glance:
    poses = read_poses(cameras)
    photos = poses.photos.resolve() if poses.photos and poses.photos.is_dir() else None
    return Glance(len(poses.shots), poses.frame.name if poses.frame else "", photos, poses.notes)


def import_cameras(
    source: CameraSource, survey: SurveyFiles, coordinates: Coordinates, progress: Progress
) -> Photographs:
    progress(0, "Reading the cameras")
    site = replace(coordinates.site, metric=survey.frame)
    return fitted(load_photographs(source, site, coordinates.vertical_m), survey, progress)


def relink(photos: Photographs, survey: SurveyFiles, progress: Progress) -> Photographs:
    """The same cameras, if they fit the photos that the folder has now."""
    flight = with_photos(replace(photos.flight, notes=()), photos.folder)
    return fitted(Photographs(flight, photos.folder), survey, progress)


def plot_photos(
    crop: Placed, plot: Plot, shots: Sequence[Shot], rule: Rule, progress: Progress
) -> PlotPhotos:
    """The shots are in the frame of `crop`'s survey, and the plot is the layout's."""
    box = box_of(opened(crop, None, progress)[0], crop.locate(plot))
    return PlotPhotos(box, tuple(rank_photos([box], shots, rule)[0]) if box else ())


def outlined(folder: Path, shot: Shot, box: PlotBox, side_px: int, whole: bool) -> Outlined:
    """The picture is large enough for the plot to fill `side_px`, if the photo is."""
    with open_photo(folder / shot.photo) as image:
        if not has_shape_of(shot, image.size):
            raise InputError(f"{shot.photo} has been turned or cropped. Put the original back.")
    lens, window = shot.lens, window_of(box, shot)
    left, top, right, bottom = window
    longest = max(lens.width, lens.height) * side_px // max(right - left, bottom - top)
    picture, edges = read_photo(folder / shot.photo, longest), shot.pixels(box.edges())
    if whole:
        return Outlined(picture, (0, 0, lens.width, lens.height), window, edges)
    left, top, right, bottom = (round(side * picture.shape[1] / lens.width) for side in window)
    return Outlined(picture[top : bottom + 1, left : right + 1].copy(), window, window, edges)


def size_data_set(
    folder: Path, out: Path, crops: bool, progress: Progress, within_days: int = NEAR_DAYS
) -> str:
    """In words. It refuses whatever `export_data_set` would."""
    return str(_data_set(folder, out, crops, within_days, progress))


def export_data_set(
    folder: Path, out: Path, crops: bool, progress: Progress, within_days: int = NEAR_DAYS
) -> Report:
    """Of the project's surveys that have cameras, by its rule and with its cuts."""
    data_set = _data_set(folder, out, crops, within_days, part(progress, 0, 0.2))
    return data_set.write(part(progress, 0.2, 1))


def _data_set(
    folder: Path, out: Path, crops: bool, within_days: int, progress: Progress
) -> DataSet:
    project = Project.snapshot(folder)
    try:
        recheck(project, part(progress, 0, 0.5))
        field, flights, lacking = Field(project), [], []
        for visit in field.visits:
            if photos := photographs_of(project, visit.name):
                flight = with_photos(photos.on(visit.crop.survey).flight, photos.folder)
                flights.append((visit, Photographs(flight, photos.folder)))
            else:
                lacking.append(visit.name)
        if not flights or not project.plots:
            raise InputError("A data set needs plots, and a survey of the crop with its cameras.")
        split = Split(
            flights, list(project.plots.values()), project.settings.rule_for_photos, crops,
            Joined(field.books.values(), COLUMNS), inputs_of(project), list(project.cuts.values()),
            within_days,
        )  # fmt: skip
    finally:
        project.close()
    data_set = DataSet(split, out, part(progress, 0.5, 1))
    data_set.report.note_all("These surveys have no cameras, and were left out:", lacking)
    return data_set
