"""A plot's photos, cropped and reduced, and shared out between learning and testing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.photos import read_photo
from cropviewer.formats.poses.pairing import has_shape_of
from cropviewer.photos.plot_photos import PlotBox, Sighting, cropped, window_of
from cropviewer.photos.views.stage import MARGIN, Skin, Stage
from cropviewer.photos.views.terms import check_count

_MOST_PIXELS = 100_000  # of the plot, in one photo
_LEAST_PIXELS = 200
_ONE_IN = 8  # is held out, and as many choose when to stop


@dataclass(frozen=True)
class View:
    shot: Shot  # of the crop
    colors: Floats  # (rows, columns, 3), from 0 to 1
    start: Floats  # of its rays, on the stage
    ways: Floats
    on_plot: Mask  # the pixels whose rays meet the survey's surface inside the plot
    on_stage: Mask  # and those that meet it inside or near

    def see(self, points: Floats) -> tuple[Floats, Mask]:
        """The colours of points (rows, columns, 3) in the world, and which of them it shows."""
        pixels = np.nan_to_num(self.shot.pixels(points), nan=-1)
        at = (pixels - 0.5).astype(np.float32)
        colors = cv2.remap(self.colors, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(colors, np.float32), self.shot.lens.shows(pixels)


@dataclass(frozen=True)
class Album:
    training: list[View]
    stopping: list[View]
    held_out: list[View]

    @classmethod
    def of(cls, plot: Plot, views: Sequence[View]) -> "Album":
        """`views` are best first. The best always trains, and the next two never do."""
        views = [view for view in views if view.on_plot.sum() >= _LEAST_PIXELS]
        check_count(plot, len(views))
        turns = range(0, max(len(views) // _ONE_IN, 1) * _ONE_IN, _ONE_IN)
        held_out, stopping = [turn + 1 for turn in turns], [turn + 2 for turn in turns]
        training = [n for n in range(len(views)) if n not in held_out + stopping]
        return cls(*([views[n] for n in some] for some in (training, stopping, held_out)))


def pixel_size_m(plot: Plot, sightings: Sequence[Sighting]) -> float:
    """On the plot: the photos' own, unless that would be too many pixels."""
    own_m = float(np.median([seen.distance_m / seen.shot.lens.fx for seen in sightings]))
    return max(own_m, math.sqrt(plot.area_m2 / _MOST_PIXELS))


def read_view(
    path: Path, seen: Sighting, box: PlotBox, stage: Stage, skin: Skin, pixel_m: float
) -> View:
    lens = seen.shot.lens
    scale = seen.distance_m / lens.fx / pixel_m
    picture = read_photo(path, math.ceil(scale * max(lens.width, lens.height)))
    height, width, _ = picture.shape
    if not has_shape_of(seen.shot, (width, height)):
        raise InputError(f"{path.name} has been turned or cropped. Put the original back.")
    whole = replace(seen.shot, lens=lens.resized(width, height))
    left, top, right, bottom = window = window_of(box, whole)
    shot = cropped(whole, window)
    start, ways = stage.rays(shot, pixels_of(shot.lens))
    met, colors = skin.meet(start, ways), picture[top:bottom, left:right] / np.float32(255)
    return View(shot, colors, start, ways, stage.on_plot(met), stage.on_plot(met, MARGIN / 2))


def pixels_of(lens: Lens) -> Floats:
    """Their middles: (rows, columns, 2)."""
    return np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))) + 0.5
