"""Whether cameras, their photos and a survey belong together.

Cameras that are 30 m too high still put a plot in their photos, in a place that looks right. So
a few photos are matched with each other, and the ground that they give is held against the survey.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.shots import Shot
from cropviewer.formats.photos import read_photo
from cropviewer.photos.ties import find_ties
from cropviewer.plots.survey import Survey

_SAMPLE, _SPOTS = 100_000, 300
_PAIRS, _SIDE_PX = 4, 800
_FURTHEST_M = 500.0  # from the survey, aside or above
_LEAST_MATCHES, _LEAST_TIES, _LEAST_AGREEING = 80, 20, 0.15
_LEAST_GAP_M, _GAP_SHARE = 0.3, 0.02  # the share is of the flying height
_LEAST_LIKENESS = 0.4  # in their place they reach about 0.85, and a metre aside under 0.35
_PLACE = "Check the cameras' coordinate system and offset, and that they are this survey's."


def check_fit(shots: Sequence[Shot], folder: Path, survey: Survey) -> list[str]:
    """Refuses cameras that are not the survey's, with the cause. Returns any doubts."""
    sample = survey.store.sample(_SAMPLE)
    points = np.column_stack([sample.x, sample.y, sample.z])
    centers = np.array([shot.center for shot in shots])
    ground = KDTree(points[:, :2], balanced_tree=False)
    aside = ground.query(centers[:, :2])[0]
    if aside.min() > _FURTHEST_M:
        (x, y), (east, north) = centers.mean(axis=0)[:2], points.mean(axis=0)[:2]
        raise InputError(
            f"The cameras are near {x:.0f}, {y:.0f}, which is {aside.min() / 1000:,.1f} km from "
            f"the survey at {east:.0f}, {north:.0f}. {_PLACE}"
        )
    height_m = float(np.median(centers[:, 2] - survey.terrain.at(centers[:, 0], centers[:, 1])))
    over = np.flatnonzero(aside <= max(np.quantile(aside, 0.25), 1))
    chosen = [shots[over[int((n + 0.5) / _PAIRS * len(over))]] for n in range(_PAIRS)]
    chosen, read = list(dict.fromkeys(chosen)), _reader(folder)
    ties = find_ties(chosen, shots, read)
    if ties.matches >= _LEAST_MATCHES and len(ties.points) < _LEAST_AGREEING * ties.matches:
        raise InputError(
            f"The photos in {folder.name} do not fit the cameras of their names. "
            "Choose the folder of this flight's photos, as they were when they were aligned."
        )
    checked = _check_heights(ties.points, points, ground, survey, height_m)
    if not checked and not 0 < height_m < _FURTHEST_M:
        raise InputError(
            f"The cameras are {abs(height_m):,.0f} m {'above' if height_m > 0 else 'under'} the "
            "survey's ground, so their heights have another datum or unit. Raise or lower them."
        )
    spots = points[:: len(points) // _SPOTS + 1]
    if not any(shot.lens.shows(shot.pixels(spots)).any() for shot in shots):
        raise InputError(f"None of the cameras looks at the survey. {_PLACE}")
    doubts = []
    if not checked:
        doubts.append("The photos share too little to check the cameras' heights.")
    if _likeness(chosen, read, points, sample.colors) < _LEAST_LIKENESS:
        doubts.append("The photos' colours are not the survey's, so the cameras may lie aside.")
    return [f"{doubt} See that the outlines sit on the plots." for doubt in doubts]


def _reader(folder: Path) -> Callable[[Shot], Picture]:
    @cache
    def read(shot: Shot) -> Picture:
        try:
            return read_photo(folder / shot.photo, _SIDE_PX)
        except InputError:  # one damaged photo says nothing of the cameras
            return np.zeros((16, 16, 3), np.uint8)

    return read


def _check_heights(
    ties: Floats, points: Floats, ground: KDTree, survey: Survey, height_m: float
) -> bool:
    """False if too few of the tie points lie on the survey to tell."""
    spacing_m = float(
        np.median(ground.query(points[:: len(points) // _SPOTS + 1, :2], 8)[0][:, -1])
    )
    apart, near = ground.query(ties[:, :2], 8, distance_upper_bound=3 * spacing_m + 0.01)
    on_survey = np.isfinite(apart).all(axis=1)
    if on_survey.sum() < _LEAST_TIES:
        return False
    (x, y, z), around = ties[on_survey].T, points[near[on_survey], 2]
    # A photo may see anything from the soil to the top of the crop.
    bottom = np.minimum(around.min(axis=1), survey.terrain.at(x, y))
    gap_m = float(np.median(z - np.clip(z, bottom, around.max(axis=1))))
    if abs(gap_m) > max(_LEAST_GAP_M, _GAP_SHARE * (height_m - gap_m)):
        gap_m = float(np.median(z - np.median(around, axis=1)))
        raise InputError(
            f"The photos put the ground {abs(gap_m):.1f} m {'above' if gap_m > 0 else 'under'} the "
            f"survey's, as another height datum would. If they are this survey's, raise the "
            f"cameras by {-gap_m:.2f} m from where they are."
        )
    return True


def _likeness(
    shots: Sequence[Shot], read: Callable[[Shot], Picture], points: Floats, colors: Picture
) -> float:
    """The best correlation of a photo with the points that it shows. NaN if they have no colour."""
    found = []
    for shot in shots:
        picture = read(shot)
        lens = shot.lens.resized(picture.shape[1], picture.shape[0])
        pixels = lens.pixels(shot.to_camera(points))
        shown = lens.shows(pixels) & lens.shows(pixels + 1)
        column, row = pixels[shown].astype(int).T
        pair = picture[row, column].sum(axis=1), colors[shown].sum(axis=1)
        if shown.sum() >= _SPOTS and all(map(np.ptp, pair)):
            found.append(float(np.corrcoef(*pair)[0, 1]))
    return max(found, default=math.nan)
