"""One picture with a row for each held-out photo: the photo, and then each attempt at it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from cropviewer.core.arrays import Floats
from cropviewer.photos.views.album import View
from cropviewer.photos.views.scoring import Attempt
from cropviewer.photos.views.terms import RIVALS

_CELL_PX, _CAPTION_PX = 400, 24
_BACKDROP = 0.12


def write_sheet(path: Path, trials: Sequence[tuple[View, Mapping[str, Attempt]]]) -> None:
    high = _CELL_PX + _CAPTION_PX
    sheet = Image.new("RGB", ((1 + len(RIVALS)) * _CELL_PX, len(trials) * high))
    for row, (view, attempts) in enumerate(trials):
        cells = {f"Held out: {view.shot.photo[-30:]}": view.colors} | {
            f"{RIVALS[key]}: {one.psnr_db:.1f} dB, SSIM {one.ssim:.3f}": one.picture
            for key, one in attempts.items()
        }
        for column, (caption, colors) in enumerate(cells.items()):
            left, top = column * _CELL_PX, row * high
            sheet.paste(_cell(view, colors), (left, top + _CAPTION_PX))
            ImageDraw.Draw(sheet).text((left + 6, top + 3), caption, "white", font_size=15)
    sheet.save(path, "PNG")


def _cell(view: View, colors: Floats) -> Image.Image:
    levels = (255 * np.where(view.on_plot[..., None], colors, _BACKDROP)).round().astype(np.uint8)
    grey = (round(255 * _BACKDROP),) * 3
    return ImageOps.pad(Image.fromarray(levels), (_CELL_PX, _CELL_PX), color=grey)
