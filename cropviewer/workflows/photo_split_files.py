"""Writes one survey's part of a multi-view data set: a folder for each plot."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Shot
from cropviewer.formats.clouds import write_plot_clouds
from cropviewer.formats.photos import read_photo
from cropviewer.formats.poses.colmap import write_colmap
from cropviewer.formats.poses.nerfstudio import write_nerfstudio
from cropviewer.photos.plot_photos import (
    PlotBox,
    Sighting,
    Window,
    box_of,
    cropped,
    points_in,
    rank_photos,
    window_of,
)
from cropviewer.plots.survey import Survey
from cropviewer.workflows.flights import Photographs
from cropviewer.workflows.plot_clouds import file_names
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report

IMAGES, CLOUD = "images", "cloud.laz"
_SEED_POINTS = 5000  # in the models, for methods that start from points
# Generous sizes, in bytes.
_A_POINT, _A_SEED, _A_PIXEL, _A_FILE = 12, 80, 0.8, 4096
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class View:
    seen: Sighting
    name: str  # of its file
    window: Window | None  # of a crop


@dataclass(frozen=True)
class Share:
    """What one plot gets of a survey."""

    plot: Plot  # of the layout
    folder: str  # within the data set
    box: PlotBox | None  # None if the survey has no points there
    views: tuple[View, ...] = ()
    points: int = 0

    @property
    def origin(self) -> Floats | None:
        return self.box.foot.round(3) if self.box else None


@dataclass(frozen=True)
class SurveyShares:
    visit: Visit
    photos: Photographs
    shares: list[Share]

    @classmethod
    def of(
        cls,
        visit: Visit,
        photos: Photographs,
        folders: dict[Plot, str],
        rule: Rule,
        crops: bool,
    ) -> "SurveyShares":
        survey, shots = visit.crop.survey.open(), photos.flight.shots
        boxes = {plot: box_of(survey, visit.crop.locate(plot)) for plot in folders}
        found = [box for box in boxes.values() if box]
        ranked, names = (
            dict(zip(found, rank_photos(found, shots, rule), strict=True)),
            _names(shots),
        )

        def view(box: PlotBox, seen: Sighting) -> View:
            stem, suffix = names[seen.shot.photo], PurePosixPath(seen.shot.photo).suffix
            if crops:
                return View(seen, f"{stem}.jpg", window_of(box, seen.shot))
            return View(seen, stem + suffix, None)

        shares = [
            Share(plot, folders[plot], box, tuple(view(box, s) for s in ranked[box]) if box else ())
            for plot, box in boxes.items()
        ]
        return cls(visit, photos, shares)

    def size(self, linked: bool) -> float:
        """In bytes. With `linked`, a whole photo takes room once, however many plots it shows."""
        store, total = self.visit.crop.survey.open().store, 0.0
        for box in (share.box for share in self.shares if share.box):
            bounds = Bounds.around(box.plot.corners())
            near = bounds.grown(store.cell_m / 2)
            inside = box.plot.area_m2 / (near.width_m * near.height_m)
            points = inside * store.select(bounds)[:, 3].sum()
            total += _A_POINT * points + _A_SEED * min(points, _SEED_POINTS) + 8 * _A_FILE
        for photo, uses in self._uses().items():
            if windows := [view.window for _, view in uses if view.window]:
                pixels = sum((right - left) * (low - top) for left, top, right, low in windows)
                total += _A_PIXEL * pixels + _A_FILE * len(uses)
            else:
                total += (self.photos.folder / photo).stat().st_size * (1 if linked else len(uses))
        return total

    def write(self, out: Path, linked: bool, report: Report, progress: Progress) -> "SurveyShares":
        """Returns what was written: with the counts of points, and less any damaged photo."""
        files, survey = self.visit.crop.survey, self.visit.crop.survey.open()
        outlines = {out / s.folder / CLOUD: s.box.plot for s in self.shares if s.box}
        counts = write_plot_clouds(files.files, files.frame, outlines, part(progress, 0, 0.3))
        damaged = self._write_photos(out, linked, part(progress, 0.3, 0.9))
        report.note_all(f"{self.visit.name} has damaged photos, left out:", sorted(damaged))
        shares = []
        for done, share in enumerate(self.shares):
            progress(0.9 + 0.1 * done / len(self.shares), "Writing poses")
            views = tuple(view for view in share.views if view.seen.shot.photo not in damaged)
            shares.append(
                replace(share, views=views, points=counts.get(out / share.folder / CLOUD, 0))
            )
            _write_poses(out / share.folder, shares[-1], survey)
        return replace(self, shares=shares)

    def _uses(self) -> dict[str, list[tuple[Share, View]]]:
        uses = defaultdict(list)
        for share in self.shares:
            for view in share.views:
                uses[view.seen.shot.photo].append((share, view))
        return uses

    def _write_photos(self, out: Path, linked: bool, progress: Progress) -> set[str]:
        """Each is read once. Returns those that cannot be."""
        uses, damaged = self._uses(), set()
        for done, (photo, views) in enumerate(uses.items()):
            progress(done / len(uses), "Writing photos")
            source, first = self.photos.folder / photo, None
            try:
                picture: Picture = read_photo(source, None if views[0][1].window else 64)
            except InputError:
                damaged.add(photo)
                continue
            for share, view in views:
                path = out / share.folder / IMAGES / view.name
                path.parent.mkdir(parents=True, exist_ok=True)
                if view.window:
                    left, top, right, bottom = view.window
                    crop = Image.fromarray(picture[top:bottom, left:right])
                    crop.save(path, quality=_JPEG_QUALITY, subsampling=0)
                elif first and linked:  # to our copy, so that no edit reaches the user's own
                    os.link(first, path)
                else:
                    first = shutil.copyfile(source, path)
        return damaged


def _names(shots: Sequence[Shot]) -> dict[str, str]:
    """Stems that differ, with no folders and no spaces, at which COLMAP's text would end them."""
    stems = (str(PurePosixPath(shot.photo).with_suffix("")) for shot in shots)
    names = file_names(re.sub(r"[\s/]", "_", stem)[-60:] for stem in stems)
    return {shot.photo: name for shot, name in zip(shots, names, strict=True)}


def _write_poses(folder: Path, share: Share, survey: Survey) -> None:
    if not (share.box and share.views):
        return
    origin, shots = np.asarray(share.origin), []
    for view in share.views:
        shot = cropped(view.seen.shot, view.window) if view.window else view.seen.shot
        shots.append(Shot.of(view.name, shot.lens, shot.center - origin, np.array(shot.rotation)))
    points, colors = points_in(survey, share.box.plot, _SEED_POINTS)
    write_colmap(folder / "sparse" / "0", shots, points - origin, colors)
    write_nerfstudio(folder, IMAGES, shots, points - origin, colors)
