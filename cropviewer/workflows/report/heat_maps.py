"""Plots coloured by a trait. They are drawn once, and each map is then a look-up."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.plots import Plot
from cropviewer.workflows.report.land import SUBPIXEL_BITS, Land, corners_of, data_url
from cropviewer.workflows.report.scales import LEVELS, RAMP, Scale

_GREY, _STRIPE, _WHITE, _BLACK, _CLEAR = range(LEVELS, LEVELS + 5)
_PALETTE = np.vstack([RAMP, [[218] * 3, [140] * 3, [255] * 3, [0] * 3, [0] * 3]]).astype(np.uint8)
# What a pixel is part of, should its plot be unknown or flagged.
_STRIPED, _DOT, _RING = 1, 2, 3
_PARTED_FROM_PX = 8
_NEAR_AN_END = 0.44, 0.06, 0.06, 0.44  # the corners' weights in a dot's place, clear of the ID
_LABEL_SIZES, _MOST_LABELS = (0.026, 0.032), 60


class Stencil:
    def __init__(self, plots: Sequence[Plot], width_px: int, has_crs: bool) -> None:
        corners = corners_of(plots)
        self.land = land = Land.around(corners.reshape(-1, 2), width_px, has_crs, margin=0.01)
        owners = np.full(land.size_px[::-1], len(plots), np.int32)
        rows, columns = np.indices(owners.shape)
        stripe_px = max(width_px // 250, 1)
        parts = ((rows + columns) // stripe_px % 3 == 0).astype(np.uint8) * np.uint8(_STRIPED)
        for number, (plot, outline) in enumerate(zip(plots, land.subpixels(corners), strict=True)):
            side_px = min(plot.width_m, plot.length_m) / land.pixel_m
            cv2.fillConvexPoly(owners, outline, number, shift=SUBPIXEL_BITS)
            if side_px >= _PARTED_FROM_PX:  # or plots that touch would run together
                gap_px = 1 + int(side_px > 4 * _PARTED_FROM_PX)
                cv2.polylines(owners, [outline], True, len(plots), gap_px, shift=SUBPIXEL_BITS)
            place = np.roll(_NEAR_AN_END, int(plot.width_m > plot.length_m)) @ outline
            radius = min(0.3 * side_px, width_px / 80)
            for part, share in (_RING, 1), (_DOT, 0.65):
                fine = round(share * radius * 2**SUBPIXEL_BITS)
                cv2.circle(
                    parts, place.astype(int).tolist(), fine, part, cv2.FILLED, shift=SUBPIXEL_BITS
                )
        labels = land.labels(plots, _LABEL_SIZES)
        self.labels = labels if len(labels) == len(plots) <= _MOST_LABELS else []
        self._places = 4 * owners + parts
        self.hidden = int(np.count_nonzero(np.bincount(owners.ravel())[: len(plots)] == 0))

    def picture(self, values: Floats, flagged: Mask, scale: Scale) -> str:
        colors = np.full((len(values) + 1, 4), _CLEAR, np.uint8)
        of_plots = colors[:-1]
        of_plots[:] = scale.levels(values)[:, None]
        of_plots[flagged, _DOT], of_plots[flagged, _RING] = _WHITE, _BLACK
        of_plots[np.isnan(values)] = _GREY, _STRIPE, _GREY, _GREY
        image = Image.fromarray(colors.ravel()[self._places])
        image.putpalette(_PALETTE.tobytes())
        return data_url(image, "png", transparency=_CLEAR)
