"""Wavefront OBJ meshes, which say neither their unit nor which way is up."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.errors import InputError
from cropviewer.core.frames import METRES_IN, unit_named
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.formats.files import whole_file
from cropviewer.formats.polygons import triangulate
from cropviewer.formats.sizes import check_file, lines_of

UP_AXES = "y", "z"
_WIDEST_M, _TALLEST_M, _SMALLEST_M = 1000, 100, 0.02
_ROWS_AT_ONCE = 50_000
# Leaves come before ears, since an ear leaf is a leaf.
_ORGANS = {
    Organ.WEED: "weeds?",
    Organ.DRY_BLADE: "dry blades?",
    Organ.BLADE: "blades?|leaf|leaves",
    Organ.SOIL: "soil|ground|terrain",
    Organ.STEM: "stems?|stalks?",
    Organ.TASSEL: "tassels?",
    Organ.EAR: "ears?|cobs?",
}


def read_obj(path: Path, unit: str, up: str) -> tuple[Mesh, tuple[float, float, float]]:
    """The mesh in metres with z up, and the place that its coordinates count from.

    A face is a blade unless its group, object or material is named for another organ.
    """
    if (unit_m := METRES_IN.get(unit_named(unit))) is None:
        raise InputError(f"An OBJ does not say its unit. Give it: {', '.join(METRES_IN)}.")
    if up.lower() not in UP_AXES:
        raise InputError("An OBJ does not say which axis is up. Give it: y or z.")
    check_file(path, limits.OBJ_MB)
    vertices, triangles, organs = _surfaces(path)
    x, y, z = vertices.T * unit_m
    vertices = np.column_stack([x, -z, y] if up.lower() == "y" else [x, y, z])
    across, along, high = size = np.ptp(vertices, axis=0)
    if max(across, along) > _WIDEST_M or high > _TALLEST_M or size.max() < _SMALLEST_M:
        raise InputError(
            f"{path.name} would be {across:.4g} by {along:.4g} m, and {high:.4g} m high. It must "
            f"be from {_SMALLEST_M} to {_WIDEST_M:,} m wide, and at most {_TALLEST_M} m high. "
            "Check its unit and which axis is up."
        )
    origin = np.round(vertices.mean(axis=0))  # far from it, a float32 would lose the leaves
    east, north, level = origin.tolist()
    return Mesh((vertices - origin).astype(np.float32), triangles, organs), (east, north, level)


def read_obj_vertices(path: Path) -> Floats:
    """All of them (n, 3), as the file has them."""
    numbers = array("d")
    for line, key, words in _statements(path):
        if key == "v":
            numbers.extend(_vertex(path, line, words))
    return np.reshape(numbers, (-1, 3))


def write_obj(path: Path, mesh: Mesh) -> None:
    """With a group for each organ."""
    with whole_file(path) as draft, draft.open("w", encoding="ascii") as file:
        file.write("# In metres, with z up. Each blade is one sheet, with no second side.\n")
        _write_rows(file, "v %.5f %.5f %.5f\n", mesh.vertices)
        for organ in map(Organ, np.unique(mesh.organs)):
            file.write(f"g {organ.name.lower()}\n")
            _write_rows(file, "f %d %d %d\n", mesh.triangles[mesh.organs == organ] + 1)


def _write_rows(file: TextIO, form: str, rows: Floats | Ints) -> None:
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        file.write(form * len(some) % tuple(some.ravel().tolist()))


def _surfaces(path: Path) -> tuple[Floats, Ints, Ints]:
    """The vertices that faces use, the triangles, and their organs."""
    vertices, faces = _parse(path)
    if not faces:
        raise InputError(
            f"{path.name} has no faces, so a beam could hit nothing. Export the mesh as OBJ."
        )
    used = np.zeros(len(vertices), bool)
    for rows in faces:
        if len(lost := rows[((rows[:, 2:] < 0) | (rows[:, 2:] >= len(vertices))).any(axis=1), 0]):
            raise _damaged(path, lost[0], "the face has a vertex that the file lacks")
        used[rows[:, 2:]] = True
    if not np.isfinite(vertices[used]).all():
        raise InputError(f"{path.name} has a vertex that is not a number. Export it again.")
    # Modellers give a leaf a second face so that it shows from behind. Its area is to count once.
    vertices, merged = np.unique(vertices[used], axis=0, return_inverse=True)
    renumbered = merged[used.cumsum() - 1]
    triangles, organs = [], []
    for rows in faces:
        corners = renumbered[rows[:, 2:]]
        single = np.sort(np.unique(np.sort(corners), axis=0, return_index=True)[1])
        cut, sources = triangulate(vertices, corners[single])
        triangles.append(cut)
        organs.append(rows[single, 1][sources])
    return vertices, np.concatenate(triangles), np.concatenate(organs).astype(np.uint8)


def _parse(path: Path) -> tuple[Floats, list[Ints]]:
    """The vertices, and a table for each size of face: its line, its organ and its corners."""
    numbers = array("d")
    faces: dict[int, array[int]] = defaultdict(lambda: array("q"))
    named: dict[str, Organ | None] = dict.fromkeys(("g", "o", "usemtl"))
    organ = Organ.BLADE
    for line, key, words in _statements(path):
        if key == "v":
            numbers.extend(_vertex(path, line, words))
        elif key == "f":
            if len(words) < 3:
                raise _damaged(path, line, "the face has under three corners")
            try:
                corners = [int(word.partition("/")[0]) for word in words]
                corners = [len(numbers) // 3 + n if n < 0 else n - 1 for n in corners]
                faces[len(words)].extend([line, organ, *corners])
            except (ValueError, OverflowError) as error:
                raise _damaged(path, line, "a corner is not a vertex's number") from error
        elif key in named:
            named |= {"g": None} if key == "o" else {}
            named[key] = _organ_named(" ".join(words))
            organ = next((one for one in named.values() if one is not None), Organ.BLADE)
    tables = [np.reshape(rows, (-1, size + 2)) for size, rows in faces.items()]
    return np.reshape(numbers, (-1, 3)), tables


def _statements(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each one's line, keyword and values."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        words: list[str] = []
        for line, text in enumerate(lines_of(path, file), start=1):
            words += text.partition("#")[0].split()
            if words and words[-1] == "\\":
                words.pop()
            elif words:
                yield line, words[0], words[1:]
                words = []


def _vertex(path: Path, line: int, words: list[str]) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, words[:3])
    except ValueError as error:
        raise _damaged(path, line, "a vertex is not three numbers with decimal points") from error
    return x, y, z


def _organ_named(name: str) -> Organ | None:
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower()
    return next((o for o, names in _ORGANS.items() if re.search(rf"\b({names})\b", words)), None)


def _damaged(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path.name} is cut off or damaged (line {line}: {cause}). Export it again.")
