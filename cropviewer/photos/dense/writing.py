"""Fuses, colours and writes the products together, a tile at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import laspy
import numpy as np

from cropviewer.core.arrays import Floats, Picture
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.core.frames import parse_crs
from cropviewer.core.progress import Progress
from cropviewer.core.threads import in_threads
from cropviewer.formats.clouds.las_out import as_points, write_points
from cropviewer.formats.geotiff_out import BLOCK, Sheet, orthophoto_writer, surface_writer
from cropviewer.photos.dense import Products
from cropviewer.photos.dense.album import Album
from cropviewer.photos.dense.block import PIXELS_PER_CELL, Block
from cropviewer.photos.dense.cells import Box
from cropviewer.photos.dense.fusion import REACH, fuse
from cropviewer.photos.dense.ortho import drape
from cropviewer.photos.dense.patches import Patch

_NO_MATCH = (
    "No surface shows alike in two photos. Fly with at least 70% overlap, over ground that is "
    "still and in focus."
)


def write_products(
    products: Products,
    block: Block,
    patches: Sequence[Patch],
    album: Album,
    crs: str,
    progress: Progress,
) -> tuple[int, int]:
    """Gives the numbers of cells that have a height, and that have a colour."""
    if not patches:
        raise InputError(_NO_MATCH)
    whole, cell_m = Box.around([patch.box for patch in patches]), block.cell_m
    corner = whole.left * cell_m, -whole.top * cell_m
    fine = whole.shape[0] * PIXELS_PER_CELL, whole.shape[1] * PIXELS_PER_CELL
    header = laspy.LasHeader(point_format=7)
    header.scales, header.offsets = np.full(3, 0.001), np.floor([*corner, block.datum_m])
    if crs:
        header.add_crs(parse_crs(crs))
    tiles, count, colored = list(whole.tiles(BLOCK)), 0, 0
    with (
        surface_writer(products.surface, Sheet(*corner, cell_m, whole.shape, crs)) as put_heights,
        orthophoto_writer(
            products.orthophoto, Sheet(*corner, cell_m / PIXELS_PER_CELL, fine, crs)
        ) as put_colors,
    ):

        def clouds() -> Iterator[Cloud]:
            nonlocal count, colored
            made = in_threads(partial(_make_tile, block, patches, album), tiles)
            for done, (tile, (heights, colors)) in enumerate(zip(tiles, made, strict=True)):
                progress(done / len(tiles), "Making the cloud and the orthophoto")
                top, left = tile.top - whole.top, tile.left - whole.left
                put_heights(top, left, heights)
                put_colors(top * PIXELS_PER_CELL, left * PIXELS_PER_CELL, colors)
                cloud = _cloud(tile, cell_m, heights, colors)
                count += len(cloud.x)
                colored += int(np.count_nonzero(colors[..., 3])) // PIXELS_PER_CELL**2
                yield cloud
            if not count:
                raise InputError(_NO_MATCH)

        write_points(products.cloud, header, (as_points(c, header) for c in clouds() if len(c.x)))
    return count, colored


def _make_tile(
    block: Block, patches: Sequence[Patch], album: Album, tile: Box
) -> tuple[Floats, Picture]:
    reach = tile.grown(REACH)
    near = [patch for patch in patches if patch.box & reach]
    heights = fuse(near, reach, block.cell_m) if near else np.full(reach.shape, np.nan)
    heights = heights.astype(float) + block.datum_m
    colors = drape(heights, reach, block, album)
    rim = REACH * PIXELS_PER_CELL
    return heights[tile.within(reach)], colors[rim:-rim, rim:-rim]


def _cloud(tile: Box, cell_m: float, heights: Floats, colors: Picture) -> Cloud:
    known = np.isfinite(heights)
    x, y, z = tile.points(heights, cell_m)[known].T
    colors = np.asarray(cv2.resize(colors, tile.shape[::-1], interpolation=cv2.INTER_AREA))
    return Cloud(x, y, z, colors[known][:, :3].astype(np.uint16) * 257)
