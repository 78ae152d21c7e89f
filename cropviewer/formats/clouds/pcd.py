"""The Point Cloud Library's PCD: text, binary or compressed."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path

from cropviewer.core import limits
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.reader import Request, Stated, damaged, miscounted
from cropviewer.formats.clouds.records import Records, header_lines, row_type

_MOST_FIELDS = 10_000
_COMPRESSED = {"ascii": False, "binary": False, "binary_compressed": True}


def describe(path: Path) -> Stated:
    records, compressed = _records(path)
    if compressed:
        _check_block(records)
    else:
        records.check_length()
    return records.stated


def chunks(path: Path, request: Request) -> Iterator[Cloud]:
    records, compressed = _records(path)
    if not compressed:
        yield from records.chunks(request)
        return
    from pypcd4.pypcd4 import PointCloud

    try:
        rows = PointCloud.from_path(path).pc_data.view(records.dtype)
    except (ValueError, RuntimeError, TypeError) as error:
        raise damaged(path, "its points cannot be unpacked") from error
    for done in range(0, len(rows), request.size):
        part = rows[done : done + request.size]
        yield records.cloud({name: part[name] for name in records.names}, request)


def _records(path: Path) -> tuple[Records, bool]:
    lines, start = header_lines(path, "data")
    said = {keyword: words for keyword, *words in lines}
    if "fields" not in said:
        raise InputError(f"{path.name} does not start with a whole PCD header. Export it again.")
    try:
        repeats = [int(word) for word in said.get("count", ["1"] * len(said["fields"]))]
        sides = said.get("points") or said["width"] + said["height"]
        if sum(map(abs, repeats)) > _MOST_FIELDS or not all(map(str.isdigit, sides)):
            raise ValueError("a count is wrong")
        if not set(said["type"]) <= set("fiu"):
            raise ValueError("a type is not F, I or U")
        count = math.prod(map(int, sides))
        columns = zip(said["fields"], said["type"], said["size"], repeats, strict=True)
        dtype = row_type([(name, f"<{t}{size}") for name, t, size, n in columns for _ in range(n)])
        as_text, compressed = said["data"][0] == "ascii", _COMPRESSED[said["data"][0]]
    except (LookupError, ValueError, TypeError) as error:
        raise damaged(path, f"its header cannot be understood: {error}") from error
    # The library pads its binary files, so only text must end with its points.
    return Records(path, start, count, dtype, as_text, last=as_text), compressed


def _check_block(records: Records) -> None:
    path = records.path
    with path.open("rb") as file:
        file.seek(records.start)
        packed, unpacked = struct.unpack("<II", file.read(8).ljust(8, b"\0"))
    if records.count and records.start + 8 + packed > path.stat().st_size:
        raise InputError(f"{path.name} is cut off before the end of its points. Copy it again.")
    if unpacked != records.count * records.dtype.itemsize:
        raise miscounted(path, f"{unpacked // records.dtype.itemsize:,}", records.count)
    if unpacked > limits.COMPRESSED_PCD_MB * 1e6:
        raise InputError(
            f"{path.name} unpacks to over {limits.COMPRESSED_PCD_MB} MB, and compressed PCD cannot "
            "be read in parts. Save it as binary PCD, or as LAZ."
        )
