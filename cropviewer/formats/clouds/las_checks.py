"""Holds a LAS header against its file, since the libraries hang or panic on one that lies."""

import struct
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs  # type: ignore[import-untyped]
import numpy as np
from laspy.vlrs.vlrlist import VLRList

from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.reader import cut_off, damaged, miscounted

_SHORTEST_HEADER, _VLR_HEADER, _EVLR_HEADER = 227, 54, 60
_MOST_EVLRS = 10_000
_LARGEST_EVLR = 1_000_000  # larger ones are waveforms and indexes
_ABSURD = 1e15
_UNCHUNKED, _LAYERED = 1, 3  # LASzip's compressors


def check_start(path: Path, file: BinaryIO) -> None:
    start = file.read(_SHORTEST_HEADER)
    if not start.startswith(b"LASF"):
        raise InputError(f"{path.name} is not a LAS or LAZ file. Convert it to one first.")
    if len(start) < _SHORTEST_HEADER:
        raise damaged(path, "it ends inside its header")
    first_point, vlrs = struct.unpack_from("<II", start, 96)
    if not _SHORTEST_HEADER + vlrs * _VLR_HEADER <= first_point <= path.stat().st_size:
        raise damaged(path, "its header does not fit in it")
    file.seek(0)


def read_evlrs(path: Path, file: BinaryIO, header: laspy.LasHeader) -> VLRList:
    """The small records that follow the points. One of them may be the CRS."""
    found, place, size = VLRList(), header.start_of_first_evlr, path.stat().st_size
    if header.number_of_evlrs > _MOST_EVLRS:
        raise damaged(path, f"it claims {header.number_of_evlrs:,} records after its points")
    for _ in range(header.number_of_evlrs):
        length = _number(file, "<Q", place + 20) if place + _EVLR_HEADER <= size else size
        if place + _EVLR_HEADER + length > size:
            raise damaged(path, "it ends before the records that follow its points")
        if length <= _LARGEST_EVLR:
            file.seek(place)
            found.extend(VLRList.read_from(file, 1, extended=True))
        place += _EVLR_HEADER + length
    return found


def check_points(path: Path, file: BinaryIO, header: laspy.LasHeader) -> int:
    """The number of points in the largest compressed chunk."""
    if not (np.abs([header.scales, header.offsets]).max() < _ABSURD and header.scales.all()):
        raise damaged(path, "its scale or offset is not a usable number")
    if header.are_points_compressed:
        return _check_compressed(path, file, header)
    later = header.start_of_waveform_data_packet_record, header.start_of_first_evlr
    ends = [place for place in later if place >= header.offset_to_point_data]
    room = min([path.stat().st_size, *ends]) - header.offset_to_point_data
    held, spare = divmod(room, header.point_format.size)
    if held < header.point_count:
        raise cut_off(path, held, header.point_count)
    if held > header.point_count and not spare:
        raise miscounted(path, f"{held:,}", header.point_count)
    return 0


def _check_compressed(path: Path, file: BinaryIO, header: laspy.LasHeader) -> int:
    if not (zips := header.vlrs.get("LasZipVlr")):
        raise damaged(path, "it does not say how it was compressed")
    compressor, chunk_size = struct.unpack_from("<H10xI", zips[0].record_data)
    if compressor == _UNCHUNKED:
        raise InputError(
            f"{path.name} uses the compression of LASzip 1, from before 2011, which cannot be "
            "read here. Unpack it to LAS with LAStools' laszip, and open that."
        )
    settings = lazrs.LazVlr(zips[0].record_data)
    if not chunk_size or settings.item_size() != header.point_format.size:
        raise damaged(path, "its compression does not match its points")
    first, size = header.offset_to_point_data, path.stat().st_size
    if not header.point_count and size <= first + 16:
        return 0
    table = _number(file, "<q", first) if first + 8 <= size else 0
    table = _number(file, "<q", size - 8) if table == -1 else table  # it was written as a stream
    if not first < table <= size - 8:
        raise InputError(f"{path.name} is cut off before the end of its points. Copy it again.")
    if _number(file, "<I", table + 4) > (table - first) // header.point_format.size + 1:
        raise damaged(path, "its table of chunks is wrong")
    file.seek(first)
    chunks = [chunk for chunk in lazrs.read_chunk_table(file, settings) if all(chunk)]
    packed = sum(length for _, length in chunks)
    if first + packed > table:
        raise damaged(path, "its table of chunks is wrong")
    fewest = most = sum(count for count, _ in chunks)
    if chunks and not settings.uses_variable_size_chunks():  # the last chunk is seldom full
        fewest = most - chunk_size + 1
        if compressor == _LAYERED:
            last = first + 8 + packed - chunks[-1][1]
            fewest = most = most - chunk_size + _number(file, "<I", last + settings.item_size())
    if not fewest <= header.point_count <= most:
        held = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        raise miscounted(path, held, header.point_count)
    return max((count for count, _ in chunks), default=0)


def _number(file: BinaryIO, layout: str, place: int) -> int:
    file.seek(place)
    return int(struct.unpack(layout, file.read(struct.calcsize(layout)))[0])
