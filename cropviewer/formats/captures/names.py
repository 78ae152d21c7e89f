"""Pairs photos with depth by their names."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.errors import InputError

PHOTOS = ".png", ".jpg", ".jpeg"
DEPTHS = ".npy", ".pfm", ".tif", ".tiff", ".png"  # best first: a PNG may be only a picture
_OURS = re.compile(r"(.+)_(?:(colou?r)\.(?:png|jpe?g)|depth\.png)", re.IGNORECASE)
_KIND = re.compile(
    r"(?<![a-z])(?:(depths?)(?:[ _-]?(?:image|map))?"
    r"|(?:left|rgb|colou?r)(?:[ _-]?image)?|images?)(?![a-z])",
    re.IGNORECASE,
)
_VIEWER = re.compile(r"(?:DepthViewer_(Left)|depth_P[NF][GM])_(\d+_\d+)_([\d-]{19})", re.IGNORECASE)
_VIEWER_LAG = datetime.timedelta(seconds=15)  # ZED's Depth Viewer saves the two one by one

Pair = dict[str, Path]  # "color" and "depth", or one of them
Named = tuple[Path, str, Path]  # a capture's folder and name, "color" or "depth", and the file


@dataclass(frozen=True)
class Patterns:
    """The user's own file names, in which * stands for the capture's."""

    color: str
    depth: str

    def __post_init__(self) -> None:
        if self.color.count("*") != 1 or self.depth.count("*") != 1 or self.color == self.depth:
            raise InputError("Give two different patterns with one * each, as in photo_*.jpg.")

    def name(self, path: Path) -> Named | None:
        # The longer pattern goes first, since *.png would also match *_d.png.
        for kind, pattern in sorted(vars(self).items(), key=lambda item: -len(item[1])):
            before, after = map(re.escape, pattern.replace("\\", "/").split("*"))
            if match := re.fullmatch(
                f"(.*/)?{before}([^/]+){after}", path.as_posix(), re.IGNORECASE
            ):
                return Path(match[1] or "", match[2]), kind, path
        return None


def capture_name(text: str) -> str:
    """The capture that a user means, whether they typed its name or one of its files' names."""
    path = Path(text.replace("\\", "/"))
    named = _ours(path) or _worded(path)
    return named[0].as_posix() if named else text.replace("\\", "/")


def pair_files(paths: Sequence[Path], patterns: Patterns | None = None) -> dict[Path, Pair]:
    """Each capture's files, by its folder and name. The paths are relative."""
    if patterns:
        return _gathered(filter(None, map(patterns.name, paths)))
    viewer = [path for path in paths if _VIEWER.fullmatch(path.stem)]
    others = (path for path in paths if not _ours(path) and not _VIEWER.fullmatch(path.stem))
    worded = list(filter(None, map(_worded, others)))
    # A lone file is half a capture only if files named like it make whole ones.
    whole = [pair for pair in _gathered(worded).values() if len(pair) == 2]
    usual = {_shape(path) for pair in whole for path in pair.values()}
    worded = [named for named in worded if _shape(named[2]) in usual]
    return _gathered([*worded, *_by_time(viewer)]) | _gathered(filter(None, map(_ours, paths)))


def _ours(path: Path) -> Named | None:
    match = _OURS.fullmatch(path.name)
    return (path.parent / match[1], "color" if match[2] else "depth", path) if match else None


def _worded(path: Path) -> Named | None:
    """Such as left000012.png, depth_0.npy or IMAGE/1700000000.png."""
    in_name, in_folder = _KIND.search(path.stem), _KIND.fullmatch(path.parent.name)
    if not (word := in_name or in_folder):
        return None
    kind = "depth" if word[1] or in_folder and in_folder[1] else "color"
    if path.suffix.lower() not in (DEPTHS if kind == "depth" else PHOTOS):
        return None
    name = re.sub(r"[ _.-]{2,}", "_", _KIND.sub("", path.stem)).strip(" _.-") or "capture"
    return (path.parent.parent if in_folder else path.parent) / name, kind, path


def _by_time(paths: Sequence[Path]) -> Iterator[Named]:
    """Depth Viewer's files. A photo and a depth pair up if each is the other's nearest in time."""
    times: dict[tuple[Path, str], dict[str, dict[Path, datetime.datetime]]] = defaultdict(
        lambda: {"color": {}, "depth": {}}
    )
    for path in paths:
        if match := _VIEWER.fullmatch(path.stem):
            with suppress(ValueError):
                time = datetime.datetime.strptime(match[3], "%d-%m-%Y-%H-%M-%S")
                times[path.parent, match[2]]["color" if match[1] else "depth"][path] = time
    for (folder, camera), kinds in times.items():
        photos, depths = kinds["color"], kinds["depth"]
        for photo, time in photos.items():
            stem = folder / f"{camera}_{time:%d-%m-%Y-%H-%M-%S}"
            yield stem, "color", photo
            if depth := _nearest(depths, time):
                mutual = _nearest(photos, depths[depth]) == photo
                if mutual and abs(depths[depth] - time) <= _VIEWER_LAG:
                    yield stem, "depth", depth


def _nearest(times: dict[Path, datetime.datetime], time: datetime.datetime) -> Path | None:
    return min(times, key=lambda path: abs(times[path] - time), default=None)


def _gathered(files: Iterable[Named]) -> dict[Path, Pair]:
    def rank(named: Named) -> int:
        suffix = named[2].suffix.lower()
        return DEPTHS.index(suffix) if suffix in DEPTHS else len(DEPTHS)

    pairs: dict[Path, Pair] = defaultdict(dict)
    for stem, kind, path in sorted(files, key=rank):
        pairs[stem].setdefault(kind, path)
    return pairs


def _shape(path: Path) -> str:
    return re.sub(r"\d+", "#", f"{path.parent.name}/{path.name}").casefold()
