"""Reads any survey as one stream of points in metres."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.clouds import Cloud, CloudFiles, CloudHeader, Traces
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame, Units, parse_crs, unit_in_words
from cropviewer.formats.clouds.precision import check_precision
from cropviewer.formats.clouds.reader import NotTilesError, Request, Stated
from cropviewer.formats.clouds.registry import format_of, reader_of
from cropviewer.formats.clouds.units import Meaning, settle

_SAMPLE = Request(size=10_000, colors=False)
_ABSURD = 1e15
_SAME_GROUND = 0.8  # of the smaller of two tiles
_ONE_VISIT = datetime.timedelta(days=2)
_FAR_OUTSIDE_DEG = 2


@dataclass(frozen=True)
class Tile:
    path: Path
    stated: Stated
    meaning: Meaning
    near: tuple[float, float]


def read_header(files: CloudFiles) -> CloudHeader:
    tiles = open_tiles(files)
    first, frame = tiles[0], tiles[0].meaning.frame
    points = sum(tile.stated.points for tile in tiles)
    notes = [*dict.fromkeys(note for tile in tiles for note in tile.meaning.notes)]
    if (metric := frame.metric(first.near)).crs != frame.crs:
        notes.append(f"{frame.name} does not keep distances, so it is measured in {metric.name}.")
    longitude = 0.0
    if frame.crs:
        [[longitude, latitude]] = frame.convert(np.array([first.near]), LONGITUDE_LATITUDE)
        if _far_outside(frame, longitude, latitude):
            notes.append(f"It lies far outside the area of {frame.name}. Check that and its units.")
    if twins := next(_twins(tiles), None):
        names = " and ".join(tile.path.name for tile in twins)
        notes.append(f"{names} cover the same ground, and are read as one survey.")
    flown = _local_date(first.stated.flown_utc, longitude)
    return CloudHeader(points, frame, first.meaning.vertical_m, first.near, tuple(notes), flown)


def read_traces(files: CloudFiles) -> Traces:
    """From the start of its first tile."""
    tile = open_tiles(files)[0]
    colors = next(native_chunks(tile.path, replace(_SAMPLE, colors=True))).colors
    colored = colors is not None and bool(np.ptp(colors, axis=0).any())
    return Traces(format_of(tile.path) == "raster", colored, tile.stated.timed)


def read_chunks(
    files: CloudFiles, into: Frame, colors: bool = True, echoes: bool = False
) -> Iterator[Cloud]:
    """x and y in `into`, z in metres, and colours on a scale of 16 bits."""
    request = Request(colors=colors, orthophoto=files.orthophoto, echoes=echoes)
    for tile in open_tiles(files):
        for chunk in native_chunks(tile.path, request):
            x, y = tile.meaning.frame.convert_xy(chunk.x, chunk.y, into)
            if x is not chunk.x and not np.isfinite(x.sum() + y.sum()):
                raise InputError(
                    f"{tile.path.name} has points that are no place in {into.name}. "
                    "Set its coordinate system or its units."
                )
            if tile.meaning.vertical_m != 1:
                np.multiply(chunk.z, tile.meaning.vertical_m, out=chunk.z)
            yield replace(chunk, x=x, y=y)


def open_tiles(files: CloudFiles) -> list[Tile]:
    """The tiles that hold points, once it is sure that they make one survey."""
    tiles = [tile for path in files.tiles if (tile := _open_tile(path, files.units))]
    if not tiles:
        others = f", nor do the other {len(files.tiles) - 1} tiles" if files.tiles[1:] else ""
        raise InputError(f"{files.tiles[0].name} holds no points{others}. Export it again.")
    _check_count(tiles[0].path.parent, sum(tile.stated.points for tile in tiles))
    _check_alike(tiles)
    for one, other in _twins(tiles):
        # Flight lines and tripod scans overlap, but surface models and other dates must not.
        times = [tile.stated.flown_utc for tile in (one, other) if tile.stated.flown_utc]
        if format_of(one.path) == "raster" or (times and abs(times[0] - times[-1]) > _ONE_VISIT):
            both = f"{one.path.name} and {other.path.name}"
            raise NotTilesError(
                f"{both} are two surveys of the same ground, not tiles of one.", files.tiles
            )
    return tiles


def native_chunks(path: Path, request: Request) -> Iterator[Cloud]:
    """A file's real points in its own units, with colours on a scale of 16 bits."""
    deep = False  # 8-bit colour is common in 16-bit fields, so only the values can tell
    for chunk in reader_of(path).chunks(path, request):
        if format_of(path) != "las":  # whose integers are always numbers
            chunk = _finite(chunk)
        if not len(chunk.x):
            continue
        if chunk.colors is not None:
            colors = chunk.colors.astype(np.uint16, copy=False)
            deep = deep or bool(colors.max() > 255)
            chunk = replace(chunk, colors=colors if deep else colors * np.uint16(257))
        yield chunk


def _finite(chunk: Cloud) -> Cloud:
    """Scanners mark a missing point with NaN, with infinity or with the largest float."""
    real = (np.abs(chunk.x) < _ABSURD) & (np.abs(chunk.y) < _ABSURD) & (np.abs(chunk.z) < _ABSURD)
    return chunk if real.all() else chunk.only(real)


def _open_tile(path: Path, units: Units) -> Tile | None:
    stated = reader_of(path).describe(path)
    _check_count(path, stated.points)
    sample = next(native_chunks(path, _SAMPLE), None)
    if sample is None:
        return None
    if len(sample.x) == _SAMPLE.size and not np.ptp(sample.x) * np.ptp(sample.y):
        sample = next(native_chunks(path, Request(colors=False)))  # one line tells too little
    meaning = settle(path, stated, sample, units)
    if format_of(path) != "raster":
        check_precision(path, sample, meaning.frame, stated.float32)
    middle = np.argsort(sample.x)[len(sample.x) // 2]  # the first point may be a stray
    return Tile(path, stated, meaning, (float(sample.x[middle]), float(sample.y[middle])))


def _check_count(path: Path, points: int) -> None:
    if points > limits.POINTS:
        raise InputError(f"{path.name} claims over {limits.POINTS:,} points. Crop it to the trial.")


def _check_alike(tiles: list[Tile]) -> None:
    """Heights from different sources seldom share a datum, so tiles are not reprojected."""
    first = next((tile for tile in tiles if tile.meaning.vertical_crs), tiles[0])
    ours = first.meaning
    for tile in tiles:
        theirs = tile.meaning
        datums = [m.vertical_crs.datum for m in (ours, theirs) if m.vertical_crs]
        same_units = (theirs.frame, theirs.vertical_m) == (ours.frame, ours.vertical_m)
        if not same_units or datums[:1] != datums[-1:]:
            raise InputError(
                f"The tiles disagree: {first.path.name} is in {_in_words(ours)} but "
                f"{tile.path.name} is in {_in_words(theirs)}. Export them alike or, if only "
                "their labels differ, set the survey's coordinate system and units."
            )


def _in_words(meaning: Meaning) -> str:
    frame, vertical = meaning.frame, meaning.vertical_crs
    unit = "degrees" if frame.in_degrees else unit_in_words(frame.unit_m)
    z = unit_in_words(meaning.vertical_m) + (f" of {vertical.name}" if vertical else "")
    return f"{frame.name or 'no named system'} ({unit}, z in {z})"


def _twins(tiles: list[Tile]) -> Iterator[tuple[Tile, Tile]]:
    """Pairs that mostly overlap."""
    boxed = [(tile, box) for tile in tiles if (box := tile.stated.bounds)]
    low = np.array([(box.west, box.south) for _, box in boxed]).reshape(-1, 2)
    high = np.array([(box.east, box.north) for _, box in boxed]).reshape(-1, 2)
    areas = (high - low).prod(axis=1)
    for i in range(1, len(boxed)):
        shared = (np.minimum(high[:i], high[i]) - np.maximum(low[:i], low[i])).clip(0).prod(axis=1)
        for twin in np.flatnonzero(shared > _SAME_GROUND * np.minimum(areas[:i], areas[i])):
            yield boxed[twin][0], boxed[i][0]


def _far_outside(frame: Frame, longitude: float, latitude: float) -> bool:
    if not (area := parse_crs(frame.crs).area_of_use):
        return False
    # Whole countries use one UTM zone, so longitude is given more room.
    west, room = area.west - 5 * _FAR_OUTSIDE_DEG, 10 * _FAR_OUTSIDE_DEG
    width = (area.east - area.west) % 360 or 360
    return not (
        area.south - _FAR_OUTSIDE_DEG <= latitude <= area.north + _FAR_OUTSIDE_DEG
        and (longitude - west) % 360 <= width + room
    )


def _local_date(utc: datetime.datetime | None, longitude: float) -> datetime.date | None:
    """By the sun: a morning's flight in Australia is on the day before in UTC."""
    hours = ((longitude + 180) % 360 - 180) / 15 if np.isfinite(longitude) else 0
    return (utc + datetime.timedelta(hours=hours)).date() if utc else None
