"""PLY, as text or in either byte order. Of a mesh, the vertices are read."""

from collections.abc import Iterator
from pathlib import Path

from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.reader import Request, Stated, damaged
from cropviewer.formats.clouds.records import Records, header_lines, row_type

_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float": "f4", "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip

Element = tuple[str, int, list[list[str]]]  # its name, its count, and the words of its properties


def describe(path: Path) -> Stated:
    vertices = _vertices(path)
    vertices.check_length()
    return vertices.stated


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    return _vertices(path).chunks(request)


def _vertices(path: Path) -> Records:
    lines, start = header_lines(path, "end_header")
    if lines[:1] != [["ply"]]:
        raise InputError(f"{path.name} does not start with a whole PLY header. Export it again.")
    try:
        order = _ORDERS[{words[0]: words[1:] for words in lines}["format"][0]]
        elements, as_text, lines_before = _elements(lines), order == "=", 0
        for place, (name, count, properties) in enumerate(elements, start=1):
            if as_text and name != "vertex":
                lines_before += count
                continue
            if count and any(words[0] == "list" for words in properties):
                raise InputError(
                    f"{path.name} has lists in or before its vertices, which cannot be read here. "
                    "Export it as a plain point cloud."
                )
            dtype = row_type([(words[-1], order + _TYPES[words[-2]]) for words in properties])
            if name == "vertex":
                last = not any(count for _, count, _ in elements[place:])
                return Records(path, start, count, dtype, as_text, lines_before, last)
            start += count * dtype.itemsize
    except (LookupError, ValueError) as error:
        raise damaged(path, f"its header cannot be understood: {error}") from error
    raise InputError(f"{path.name} holds no vertices. Export it as a point cloud.")


def _elements(lines: list[list[str]]) -> list[Element]:
    elements: list[Element] = []
    for keyword, *words in lines:
        if keyword == "element":
            if not words[1].isdigit():
                raise ValueError(f"'{words[1]}' is not a count")
            elements.append((words[0], int(words[1]), []))
        elif keyword == "property":
            elements[-1][2].append(words)
    return elements
