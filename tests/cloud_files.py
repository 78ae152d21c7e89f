"""Writes surveys in every format without our own writer, and reads them back."""

import struct

import laspy
import numpy as np
import pytest
import rasterio
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct
from pye57 import E57
from pypcd4 import Encoding, PointCloud
from pyproj import CRS, Transformer
from rasterio import Affine

from cropviewer.core.errors import InputError
from cropviewer.core.frames import Units
from cropviewer.formats.clouds import (
    find_survey,
    read_chunks,
    read_header,
)

US_FOOT = 1200 / 3937
CORNER = np.array([296600.0, 4888200.0, 250.0])
LOCAL = np.random.default_rng(0).uniform(0, (20, 10, 2), (600, 3)).round(3)
POINTS = LOCAL + CORNER
COLORS = np.random.default_rng(1).integers(0, 256, (600, 3))
SIZE = np.ptp(LOCAL, axis=0)
AS_STATED = Units()


def read(path, units=AS_STATED):
    files = find_survey(path, units)
    chunks = list(read_chunks(files, read_header(files).site.metric))
    points = np.concatenate([np.column_stack([c.x, c.y, c.z]) for c in chunks])
    colored = chunks[0].colors is not None
    return points, np.concatenate([c.colors for c in chunks]) // 257 if colored else None


def same(found, expected, within=1e-6):
    np.testing.assert_allclose(found, expected, rtol=0, atol=within)


def refusal(path, units=AS_STATED):
    """Why a survey is refused before its points are read."""
    with pytest.raises(InputError) as caught:
        read_header(find_survey(path, units))
    return str(caught.value)


def save_las(path, points=POINTS, crs="EPSG:32616", form=7, keys=None, scale=0.001, **fields):
    header = laspy.LasHeader(point_format=form)
    header.scales, header.offsets = np.ones(3) * scale, np.floor(points.min(axis=0))
    if keys:
        directory = GeoKeyDirectoryVlr()
        directory.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
        directory.geo_keys_header.number_of_keys = len(keys)
        header.vlrs.append(directory)
    elif crs:
        header.add_crs(CRS(crs))
    header.global_encoding.value |= fields.pop("adjusted_time", 0)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    for name, values in fields.items():
        data[name] = values
    data.write(path)
    return path


def save_ply(path, points=POINTS, order="<", kind="f8", faces=0):
    types = [(axis, order + kind) for axis in "xyz"] + [(c, "u1") for c in ("red", "green", "blue")]
    rows = np.rec.fromarrays([*points.T, *COLORS.T], dtype=types)
    name = {"<": "binary_little_endian", ">": "binary_big_endian", "=": "ascii"}[order]
    lines = ["ply", f"format {name} 1.0", "element camera 1", "property uchar lens"]
    lines += [f"element vertex {len(rows)}"]
    lines += [f"property {'double' if kind == 'f8' else 'float'} {axis}" for axis in "xyz"]
    lines += [f"property uchar {color}" for color in ("red", "green", "blue")]
    lines += [f"element face {faces}", "property list uchar int vertex_indices", "end_header", ""]
    if order == "=":
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist())
        body = f"7\n{text}".encode() + b"3 0 1 2\n" * faces
    else:
        body = b"\7" + rows.tobytes() + struct.pack(f"{order}Biii", 3, 0, 1, 2) * faces
    path.write_bytes("\n".join(lines).encode() + body)
    return path


def save_pcd(path, points=POINTS, encoding=Encoding.BINARY, kind=np.float64):
    packed = (COLORS @ (65536, 256, 1)).astype(np.uint32)
    types = kind, kind, kind, np.uint32
    PointCloud.from_points([*points.T, packed], ("X", "Y", "Z", "rgb"), types).save(path, encoding)
    return path


def save_tif(path, bands, transform, crs="EPSG:32616", nodata=None, **attributes):
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, nodata
    ) as raster:
        raster.write(bands)
        for name, value in attributes.items():
            setattr(raster, name, value)
    return path


def save_e57(path, *scans):
    with E57(str(path), "w") as file:
        for points, rotation, translation, invalid in scans:
            data = dict(zip(("cartesianX", "cartesianY", "cartesianZ"), points.T, strict=True))
            data["cartesianInvalidState"] = invalid.astype(np.int8)
            file.write_scan_raw(data, rotation=np.array(rotation), translation=translation)
    return path


def save_text(path, header="", separator=" ", points=POINTS):
    np.savetxt(path, points, "%.3f", separator, header=header, comments="")
    return path


def patch(path, place, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, place, value)
    path.write_bytes(data)
    return path


def in_degrees(points):
    east, north = Transformer.from_crs(32616, 4326, always_xy=True).transform(*points.T[:2])
    return np.column_stack([east, north, points[:, 2]])


NORTH_UP = Affine(0.5, 0, CORNER[0], 0, -0.5, CORNER[1])
HEIGHTS = np.arange(12, dtype=np.float32).reshape(1, 3, 4)
RGB = dict(zip(("red", "green", "blue"), COLORS.T, strict=True))
WRITERS = {
    "old.las": lambda path: save_las(path, form=3, **RGB),
    "old.laz": lambda path: save_las(path, form=3, **RGB),
    "new.LAZ": lambda path: save_las(path, form=8, **{k: v * 257 for k, v in RGB.items()}),
    "little.ply": save_ply,
    "big.ply": lambda path: save_ply(path, order=">"),
    "text.ply": lambda path: save_ply(path, order="="),
    "binary.pcd": save_pcd,
    "text.pcd": lambda path: save_pcd(path, encoding=Encoding.ASCII),
    "packed.pcd": lambda path: save_pcd(path, encoding=Encoding.BINARY_COMPRESSED),
    "cloud.pts": lambda path: save_text(path, "600", points=np.c_[POINTS, LOCAL[:, 0], COLORS]),
}
