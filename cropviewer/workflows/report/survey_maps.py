"""A survey from above, where its alignment puts it, with the plots' outlines."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.plots import Bounds
from cropviewer.core.shift import Shift
from cropviewer.plots.maps import draw_map
from cropviewer.plots.survey import Survey
from cropviewer.workflows.report.land import SUBPIXEL_BITS, Land, data_url
from cropviewer.workflows.report.scales import RAMP, Scale

_OUTLINE, _EXCLUDED = (255, 255, 255, 255), (255, 110, 40, 255)
_CLEAR_FROM_PX = 12  # narrower plots get fainter outlines, which would hide their crop


@dataclass(frozen=True)
class Aerial:
    """Its arrays are the land's pixels."""

    land: Land
    heights_m: Floats  # NaN where the survey has no points
    colors: Picture | None

    @classmethod
    def of(cls, survey: Survey, shift: Shift, land: Land) -> "Aerial":
        pixels = np.dstack(np.meshgrid(*(np.arange(size) + 0.5 for size in land.size_px)))
        places = shift.inverse().of_points(land.places(pixels))
        seen = Bounds.around(places[[0, 0, -1, -1], [0, -1, 0, -1]]).grown(land.pixel_m)
        tile = draw_map(survey, seen, land.width_px)
        cell_m = tile.bounds.width_m / tile.heights_m.shape[1]
        cells = ((places - (tile.bounds.west, tile.bounds.north)) / (cell_m, -cell_m)).astype(int)
        column, row = np.moveaxis(cells.clip(0, np.array(tile.heights_m.shape[::-1]) - 1), -1, 0)
        colors = None if tile.colors is None else tile.colors[row, column]
        return cls(land, tile.heights_m[row, column], colors)

    def picture(self, scale: Scale | None, plots: Floats, excluded: Floats) -> str:
        """Of its heights or, with no scale, in its own colours. Areas are given by corners."""
        colors = RAMP[scale.levels(self.heights_m)] if scale else self.colors
        assert colors is not None
        bare = np.dstack([colors, np.isfinite(self.heights_m) * np.uint8(255)])
        bare[bare[..., 3] == 0] = 128, 128, 128, 60  # so that outlines show on any page
        drawn = bare.copy()
        for corners, color, width_px in (plots, _OUTLINE, 1), (excluded, _EXCLUDED, 2):
            outlines = list(self.land.subpixels(corners))
            cv2.polylines(drawn, outlines, True, color, width_px, cv2.LINE_AA, SUBPIXEL_BITS)
        sides_m = np.linalg.norm(np.diff(plots, axis=1), axis=2).min(axis=1)
        side_px = np.median(sides_m) / self.land.pixel_m if len(plots) else np.inf
        strength = min(side_px / _CLEAR_FROM_PX, 1)
        picture = cv2.addWeighted(drawn, strength, bare, 1 - strength, 0)
        return data_url(Image.fromarray(picture), "webp", quality=75, method=2)
