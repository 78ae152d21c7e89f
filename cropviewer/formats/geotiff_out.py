"""Writes surface models and orthophotos as GeoTIFF, a tile at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.transform import Affine
from rasterio.windows import Window

from cropviewer.core.arrays import Floats, Picture
from cropviewer.formats.files import whole_file

BLOCK = 256  # tiles that start and end on multiples of this are packed only once
_NO_HEIGHT = -9999.0
_CACHE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Sheet:
    """Square cells, in metres, with north up."""

    west: float
    north: float
    cell_m: float
    shape: tuple[int, int]
    crs: str = ""


@contextmanager
def surface_writer(path: Path, sheet: Sheet) -> Iterator[Callable[[int, int, Floats], None]]:
    """Gives a function of a tile's top row, left column and heights. NaN is no height."""
    with _created(path, sheet, count=1, dtype="float32", nodata=_NO_HEIGHT, predictor=3) as raster:
        raster.units = ("metre",)

        def write(top: int, left: int, heights: Floats) -> None:
            cells = np.nan_to_num(heights, nan=_NO_HEIGHT).astype(np.float32)
            raster.write(cells, 1, window=Window(left, top, *heights.shape[::-1]))

        yield write


@contextmanager
def orthophoto_writer(path: Path, sheet: Sheet) -> Iterator[Callable[[int, int, Picture], None]]:
    """Gives a function of a tile's top row, left column and pixels: red, green, blue and alpha."""
    bands = {"count": 4, "dtype": "uint8", "photometric": "RGB", "alpha": "YES", "predictor": 2}
    with _created(path, sheet, **bands) as raster:

        def write(top: int, left: int, pixels: Picture) -> None:
            raster.write(pixels.transpose(2, 0, 1), window=Window(left, top, *pixels.shape[1::-1]))

        yield write


@contextmanager
def _created(path: Path, sheet: Sheet, **bands: Any) -> Iterator[Any]:
    place = {
        "height": sheet.shape[0],
        "width": sheet.shape[1],
        "crs": sheet.crs or None,
        "transform": Affine(sheet.cell_m, 0, sheet.west, 0, -sheet.cell_m, sheet.north),
    }
    packing = {"compress": "deflate", "zlevel": 2, "bigtiff": "if_safer"}
    blocks = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK}
    with (
        whole_file(path) as draft,
        rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES),
        rasterio.open(
            draft.absolute(), "w", "GTiff", **place, **packing, **blocks, **bands
        ) as raster,
    ):
        yield raster
