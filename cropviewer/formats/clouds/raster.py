"""Surface models, as a point at the centre of each cell, and the orthophotos that colour them."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.frames import METRES_IN, unit_named
from cropviewer.core.plots import Bounds
from cropviewer.formats.clouds.reader import Request, Stated, cut_off, damaged, miscounted
from cropviewer.formats.sizes import lines_of

# Programs mark empty cells with -9999, -32767 or -3.4e38, and do not always declare it.
_HEIGHTS = -9999, 1e9
_CACHE_BYTES = 256 * 2**20
_TIFF = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_GRID_HEADER = re.compile(r"\s*($|ncols|nrows|[xy]ll|cellsize|d[xy]|nodata)", re.IGNORECASE)
_RGB = ColorInterp.red, ColorInterp.green, ColorInterp.blue


def is_orthophoto(path: Path) -> bool:
    try:
        with _open(path) as raster:
            return _is_picture(raster) and not raster.transform.is_identity
    except InputError:
        return False


def is_surface(path: Path) -> bool:
    try:
        with _open(path) as raster:
            return not _fault(raster)
    except InputError:
        return True  # a damaged tile must not be passed over


def describe(path: Path) -> Stated:
    with _open(path) as raster:
        if fault := _fault(raster):
            raise InputError(f"{path.name} {fault}")
        width, height = raster.width, raster.height
        if raster.driver == "AAIGrid":
            _check_grid(path, width * height)
        else:
            raster.read(1, window=Window(width - 1, height - 1, 1, 1))  # fails if it is cut off
        corners = _on_map(raster, np.array([0, 0, width, width]), np.array([0, height] * 2))
        unit = unit_named(raster.units[0] or "")
        return Stated(
            width * height,
            CRS(raster.crs.to_wkt(version="WKT2_2019")) if raster.crs else None,
            vertical=unit if unit in METRES_IN else "",
            bounds=Bounds.around(np.column_stack(corners)),
        )


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    with _open(path) as raster, ExitStack() as stack:
        photo = request.orthophoto if request.colors else None
        draped = stack.enter_context(_draped(photo, raster)) if photo else None
        for window in _windows(raster, request.size):
            with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
                cells = raster.read(1, window=window, masked=True)
                known = ~np.ma.getmaskarray(cells)
                known &= (cells.data > _HEIGHTS[0]) & (cells.data < _HEIGHTS[1])
                if raster.count == 2:  # GDAL heeds an alpha band only beside integers
                    known &= raster.read(2, window=window) != 0
                with _blaming(photo or path):
                    colors = (
                        draped.read(_rgb(draped), window=window)[:, known].T if draped else None
                    )
            rows, columns = np.nonzero(known)
            x, y = _on_map(raster, columns + window.col_off + 0.5, rows + window.row_off + 0.5)
            z = cells.data[known].astype(np.float64) * raster.scales[0] + raster.offsets[0]
            yield Cloud(x, y, z, colors)


def _check_grid(path: Path, cells: int) -> None:
    """GDAL's search for a row that is not there never ends, and it ignores values that are left."""
    with path.open(encoding="latin-1") as file:
        rows = dropwhile(_GRID_HEADER.match, lines_of(path, file))
        held = sum(len(row.rstrip("\x1a\0").split()) for row in rows)
    if held != cells:
        raise cut_off(path, held, cells) if held < cells else miscounted(path, f"{held:,}", cells)


def _on_map(raster: DatasetReader, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
    a, b, c, d, e, f = raster.transform[:6]
    return a * columns + b * rows + c, d * columns + e * rows + f


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except RasterioError as error:
        raise damaged(path, error.__cause__ or error) from error


@contextmanager
def _open(path: Path) -> Iterator[DatasetReader]:
    driver = "AAIGrid" if path.suffix.lower() == ".asc" else "GTiff"
    _check_companions(path)
    with _blaming(path):
        with warnings.catch_warnings(), rasterio.Env(GTIFF_REPORT_COMPD_CS=True):
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            raster = rasterio.open(path.absolute(), driver=driver)
        with raster:
            _check_header(path, raster)
            yield raster


def _check_companions(path: Path) -> None:
    """GDAL opens a mask or an overview as whatever it holds, which may name any file or URL."""
    names = {f"{path.name}{ending}".casefold() for ending in (".msk", ".ovr", ".msk.ovr")}
    for beside in [entry for entry in os.scandir(path.parent) if entry.name.casefold() in names]:
        with Path(beside).open("rb") as file:
            if file.read(4) not in _TIFF:
                raise InputError(f"{beside.name}, beside {path.name}, is not a TIFF. Delete it.")


def _check_header(path: Path, raster: DatasetReader) -> None:
    if raster.tags(ns="OVERVIEWS"):
        raise InputError(f"{path.name} takes its overviews from another file. Export it again.")
    if "complex" in raster.dtypes[0]:
        raise InputError(f"{path.name} holds complex numbers. Export the elevations as floats.")
    rows, columns = raster.block_shapes[0]
    cell_bytes = raster.count * np.dtype(raster.dtypes[0]).itemsize
    if rows * columns * cell_bytes > limits.RASTER_BLOCK_MB * 1e6:
        raise InputError(
            f"{path.name} has a strip or a tile of over {limits.RASTER_BLOCK_MB:,} MB. "
            "Export it again as a tiled GeoTIFF."
        )


@contextmanager
def _draped(path: Path, surface: DatasetReader) -> Iterator[WarpedVRT]:
    """The orthophoto on the surface model's cells. One that names no CRS shares the other's."""
    with ExitStack() as stack:
        if not is_orthophoto(path):
            raise InputError(f"{path.name} is not a georeferenced colour GeoTIFF. Choose another.")
        with _blaming(path):
            photo = stack.enter_context(rasterio.open(path.absolute(), driver="GTiff"))
            both = photo.crs and surface.crs
            ours, theirs = (surface.crs, photo.crs) if both else ("EPSG:3857", "EPSG:3857")
            grid = {
                "transform": surface.transform,
                "width": surface.width,
                "height": surface.height,
            }
            draped = stack.enter_context(WarpedVRT(photo, src_crs=theirs, crs=ours, **grid))
        yield draped


def _is_picture(raster: DatasetReader) -> bool:
    return raster.count >= 3 and raster.dtypes[0] in ("uint8", "uint16")


def _rgb(photo: WarpedVRT) -> list[int]:
    bands = photo.colorinterp
    return [bands.index(color) + 1 for color in _RGB] if set(_RGB) <= set(bands) else [1, 2, 3]


def _fault(raster: DatasetReader) -> str:
    """Why this is no surface model, if it is not."""
    with_alpha = raster.count == 2 and raster.colorinterp[1] == ColorInterp.alpha
    if raster.count > 1 and not with_alpha:
        what = f"{raster.count} bands"
    elif raster.dtypes[0] == "uint8" and raster.scales[0] == 1:
        what = "values from 0 to 255"
    elif raster.transform.is_identity:
        return "has no place on the map, so its cells have no size. Export it as a GeoTIFF."
    else:
        return ""
    return (
        f"is a picture ({what}), not a surface model. Export the elevations themselves, "
        "as one band of 32-bit floats."
    )


def _windows(raster: DatasetReader, size: int) -> Iterator[Window]:
    """Whole blocks where they fit, so that each is unpacked once."""
    block_rows = raster.block_shapes[0][0]
    rows = max(size // raster.width // block_rows, 1) * block_rows
    rows = rows if block_rows**2 <= size else max(size // raster.width, 1)
    columns = size // rows
    for top in range(0, raster.height, rows):
        for left in range(0, raster.width, columns):
            yield Window(
                left, top, min(columns, raster.width - left), min(rows, raster.height - top)
            )
