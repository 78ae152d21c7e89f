"""E57: one scan or several, each moved by its pose into the file's common frame."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pye57 import libe57
from pye57.utils import convert_spherical_to_cartesian, get_fields
from pyproj import CRS
from pyproj.exceptions import CRSError
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.echoes import echo_fields, echoes_in
from cropviewer.formats.clouds.reader import Request, Stated, cut_off, damaged

_CARTESIAN = "cartesianX", "cartesianY", "cartesianZ"
_SPHERICAL = "sphericalRange", "sphericalAzimuth", "sphericalElevation"
_COLORS = "colorRed", "colorGreen", "colorBlue"

Node = Any


def describe(path: Path) -> Stated:
    with _open(path) as file:
        root, scans = file.root(), _scans(file)
        points = sum(scan["points"].childCount() for scan in scans)
        single = bool(scans) and _single_and_unmoved(scans[0])
        named = root.isDefined("coordinateMetadata")
        text = root["coordinateMetadata"].value().strip() if named else ""
    try:
        return Stated(points, CRS(text) if text else None, float32=single)
    except CRSError:
        return Stated(points, unreadable_crs=True, float32=single)


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    with _open(path) as file:
        for scan in _scans(file):
            fields = set(get_fields(_prototype(scan)))
            place = next((p for p in (_CARTESIAN, _SPHERICAL) if fields.issuperset(p)), None)
            if place is None:
                raise InputError(f"{path.name} has a scan with no coordinates. Export it again.")
            invalid = f"{'cartesian' if place is _CARTESIAN else 'spherical'}InvalidState"
            colored = request.colors and fields.issuperset(_COLORS)
            wanted = [*place, *(_COLORS if colored else ()), *({invalid} & fields)]
            wanted += echo_fields(fields) if request.echoes else []
            turn, step = _pose(scan)
            for values in _blocks(path, file, scan["points"], wanted, request.size):
                points = np.column_stack([values[name] for name in place])
                valid = values[invalid] == 0 if invalid in values else np.ones(len(points), bool)
                if place is _SPHERICAL:
                    valid &= points[:, 0] > 0  # a pulse that never came back
                    points = convert_spherical_to_cartesian(points)
                x, y, z = turn @ points.T + step[:, None]
                colors = _colors(scan, values) if colored else None
                yield Cloud(x, y, z, colors, echoes_in(values)).only(valid)


@contextmanager
def _open(path: Path) -> Iterator[Node]:
    with path.open("rb") as start:
        signature, length = struct.unpack("<8s8xQ", start.read(24).ljust(24, b"\xff"))
    if signature != b"ASTM-E57":
        raise InputError(f"{path.name} is not an E57 file. Export it again.")
    if length > path.stat().st_size:
        raise InputError(f"{path.name} is cut off before the end of its points. Copy it again.")
    try:
        file = libe57.ImageFile(str(path), "r")
        try:
            yield file
        finally:
            file.close()
    except libe57.E57Exception as error:
        raise damaged(path, str(error).strip().partition("\n")[0]) from error


def _scans(file: Node) -> list[Node]:
    scans = file.root()["data3D"] if file.root().isDefined("data3D") else []
    return [scans[i] for i in range(len(scans)) if scans[i]["points"].childCount()]


def _prototype(scan: Node) -> Node:
    return libe57.StructureNode(scan["points"].prototype())


def _single_and_unmoved(scan: Node) -> bool:
    fields = _prototype(scan)
    x = fields[_CARTESIAN[0]] if fields.isDefined(_CARTESIAN[0]) else None
    single = isinstance(x, libe57.FloatNode) and x.precision() == libe57.E57_SINGLE
    return single and not _pose(scan)[1].any()


def _pose(scan: Node) -> tuple[Floats, Floats]:
    def numbers(part: str, names: str) -> list[float]:
        given = scan.isDefined("pose") and scan["pose"].isDefined(part)
        return [_value(scan["pose"][part][name]) if given else 0.0 for name in names]

    quaternion = numbers("rotation", "xyzw")
    turn = Rotation.from_quat(quaternion).as_matrix() if any(quaternion) else np.eye(3)
    return turn, np.array(numbers("translation", "xyz"))


def _value(node: Node) -> float:
    return node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value()


def _blocks(
    path: Path, file: Node, points: Node, names: list[str], size: int
) -> Iterator[dict[str, Floats]]:
    """The arrays are filled again for each block."""
    size, done = min(size, points.childCount()), 0
    arrays = {name: np.empty(size) for name in names}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(file, name, array, size, True, True))
    reader = points.reader(buffers)
    try:
        while count := reader.read():
            done += count
            yield {name: array[:count] for name, array in arrays.items()}
    finally:
        reader.close()
    if done < points.childCount():
        raise cut_off(path, done, points.childCount())


def _colors(scan: Node, values: dict[str, Floats]) -> Ints:
    colors = np.column_stack([values[name] for name in _COLORS])
    limits = scan["colorLimits"] if scan.isDefined("colorLimits") else None
    if limits is not None and limits.isDefined("colorRedMaximum"):
        colors *= 65535 / (_value(limits["colorRedMaximum"]) or 1)
    return np.nan_to_num(colors).clip(0, 65535).round().astype(np.uint16)
