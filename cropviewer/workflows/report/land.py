"""The land that a report's maps show, as pixels, and pictures as data URLs."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.plots import Bounds, Plot
from cropviewer.core.shift import Shift
from cropviewer.workflows.report.blocks import Label, Legend, Map, Maps

SUBPIXEL_BITS = 4
_ASPECTS, _TURNED_FROM = (0.2, 1.0), 1.5  # height over width


@dataclass(frozen=True)
class Land:
    """North is up unless the land is long from north to south, and would leave the page empty."""

    bounds: Bounds  # once it is turned
    turn: Shift  # from the layout's coordinates
    width_px: int
    has_crs: bool

    @classmethod
    def around(cls, points: Floats, width_px: int, has_crs: bool, margin: float) -> "Land":
        east_m, north_m = np.ptp(points, axis=0)
        turn = Shift(turn_deg=-90) if north_m > _TURNED_FROM * east_m else Shift()
        box = Bounds.around(turn.of_points(points)).grown(margin * max(east_m, north_m, 1))
        wider = max(box.height_m / _ASPECTS[1] - box.width_m, 0) / 2
        taller = max(box.width_m * _ASPECTS[0] - box.height_m, 0) / 2
        bounds = Bounds(box.west - wider, box.south - taller, box.east + wider, box.north + taller)
        return cls(bounds, turn, width_px, has_crs)

    @property
    def pixel_m(self) -> float:
        return self.bounds.width_m / self.width_px

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px, math.ceil(self.bounds.height_m / self.pixel_m)

    def pixels(self, points: Floats) -> Floats:
        """From the picture's top left corner."""
        corner = self.bounds.west, self.bounds.north
        return (self.turn.of_points(points) - corner) * (1, -1) / self.pixel_m

    def places(self, pixels: Floats) -> Floats:
        corner = self.bounds.west, self.bounds.north
        return self.turn.inverse().of_points(pixels * (self.pixel_m, -self.pixel_m) + corner)

    def subpixels(self, points: Floats) -> Ints:
        """As OpenCV draws: from the middle of the first pixel."""
        return np.rint((self.pixels(points) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)

    def labels(self, plots: Sequence[Plot], sizes: tuple[float, float]) -> list[Label]:
        """The IDs that fit their plots. `sizes` are the least and the greatest, of the width."""
        least, most = (share * self.width_px for share in sizes)
        labels = (self._label(plot, most) for plot in plots)
        return [label for label in labels if label.size >= least]

    def maps(
        self, maps: Sequence[Map], legend: Legend | None, caption: str, is_large: bool = False
    ) -> Maps:
        most_m = self.bounds.width_m / 3
        power = 10.0 ** math.floor(math.log10(most_m))
        bar_m = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most_m)
        bar, north = (bar_m, bar_m / self.bounds.width_m), "N" if self.has_crs else "+y"
        return Maps(maps, self.size_px, bar, north, bool(self.turn), legend, caption, is_large)

    def _label(self, plot: Plot, most_px: float) -> Label:
        start, end = self.pixels(np.array([plot.start, plot.end]))
        (x, y), (right, down) = (start + end) / 2, end - start
        short_m, long_m = sorted((plot.width_m, plot.length_m))
        turn_deg = math.degrees(math.atan2(down, right)) + 90 * (plot.width_m > plot.length_m)
        size = min(0.85 * short_m, 1.4 * long_m / max(len(plot.id), 1)) / self.pixel_m
        upright_deg = (turn_deg + 100) % 180 - 100
        return Label(plot.id, x, y, upright_deg, min(size, most_px))


def corners_of(plots: Sequence[Plot]) -> Floats:
    """(plots, 4, 2)."""
    return np.array([plot.corners() for plot in plots]).reshape(-1, 4, 2)


def data_url(image: Image.Image, kind: str, **options: Any) -> str:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
