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
_ALIGNED_DEPTH = re.compile(
    r"(aligned[ _-]?depth|depth[ _-]?(?:aligned|registered))(?:[ _-]to[ _-](?:colou?r|rgb))?",
    re.IGNORECASE,
)
_VIEWER = re.compile(r"(?:DepthViewer_(Left)|depth_P[NF][GM])_(\d+_\d+)_([\d-]{19})", re.IGNORECASE)
_VIEWER_LAG = datetime.timedelta(seconds=15)  # ZED's Depth Viewer saves the two one by one
_NO_LAG = datetime.timedelta()

Times = dict[Path, datetime.datetime]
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
    ours = _gathered(filter(None, map(_ours, paths)))
    halves = [(stem, *h) for stem, pair in ours.items() if len(pair) == 1 for h in pair.items()]
    worded = _all_worded([p for p in paths if not _ours(p) and not _VIEWER.fullmatch(p.stem)])
    # A lone file is half a capture only if files named like it make whole ones.
    whole = [pair for pair in _gathered([*worded, *halves]).values() if len(pair) == 2]
    usual = {_shape(path) for pair in whole for path in pair.values()}
    worded = [named for named in worded if _shape(named[2]) in usual]
    pairs = _gathered([*worded, *_by_time(viewer)])
    return pairs | {stem: pairs.get(stem, {}) | pair for stem, pair in ours.items()}


def _all_worded(paths: Sequence[Path]) -> list[Named]:
    """aligned_depth_3.png is for color_3.png, unless there is an aligned_color_3.png."""
    plain = {path: _worded(path) for path in paths}
    photos = {named[0] for named in plain.values() if named and named[1] == "color"}
    found = (
        named if named and named[0] in photos else _worded(path, _ALIGNED_DEPTH) or named
        for path, named in plain.items()
    )
    return list(filter(None, found))


def _ours(path: Path) -> Named | None:
    match = _OURS.fullmatch(path.name)
    return (path.parent / match[1], "color" if match[2] else "depth", path) if match else None


def _worded(path: Path, kinds: re.Pattern[str] = _KIND) -> Named | None:
    """Such as left000012.png, depth_0.npy or IMAGE/1700000000.png."""
    in_folder = kinds.fullmatch(path.parent.name)
    if not (words := [*kinds.finditer(path.stem), *filter(None, [in_folder])]):
        return None
    kind = "depth" if any(word[1] for word in words) else "color"  # left_depth_3.png is depth
    if path.suffix.lower() not in (DEPTHS if kind == "depth" else PHOTOS):
        return None
    rest = _KIND.sub("", kinds.sub("", path.stem))
    name = re.sub(r"[ _.-]{2,}", "_", rest).strip(" _.-") or "capture"
    return (path.parent.parent if in_folder else path.parent) / name, kind, path


def _by_time(paths: Sequence[Path]) -> Iterator[Named]:
    """Depth Viewer's files, whose names share only the camera."""
    times: dict[tuple[Path, str], dict[str, Times]] = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        if match := _VIEWER.fullmatch(path.stem):
            with suppress(ValueError):
                time = datetime.datetime.strptime(match[3], "%d-%m-%Y-%H-%M-%S")
                times[path.parent, match[2]]["color" if match[1] else path.suffix][path] = time
    for (folder, camera), kinds in times.items():
        photos = kinds.pop("color", {})
        stems = {photo: folder / f"{camera}_{t:%d-%m-%Y-%H-%M-%S}" for photo, t in photos.items()}
        yield from ((stem, "color", photo) for photo, stem in stems.items())
        for depths in kinds.values():
            yield from ((stems[photo], "depth", depth) for photo, depth in _matched(photos, depths))


def _matched(photos: Times, depths: Times) -> list[tuple[Path, Path]]:
    """In order if none is missing: in a quick series, the nearest depth is the last photo's."""
    in_order = (sorted(files, key=files.__getitem__) for files in (photos, depths))
    pairs = list(zip(*in_order, strict=False))
    lags = [depths[depth] - photos[photo] for photo, depth in pairs]
    one_way = all(lag >= _NO_LAG for lag in lags) or all(lag <= _NO_LAG for lag in lags)
    if len(photos) == len(depths) and one_way and max(map(abs, lags)) <= _VIEWER_LAG:
        return pairs
    nearest = ((photo, _nearest(depths, time)) for photo, time in photos.items())
    return [(photo, d) for photo, d in nearest if d and _nearest(photos, depths[d]) == photo]


def _nearest(times: Times, time: datetime.datetime) -> Path | None:
    """None if it is too far off, or another is nearly as near."""
    (lag, path), *others = sorted((abs(at - time), path) for path, at in times.items())
    return path if lag <= _VIEWER_LAG and not (others and others[0][0] <= 1.5 * lag) else None


def _gathered(files: Iterable[Named]) -> dict[Path, Pair]:
    def rank(named: Named) -> tuple[bool, bool, int]:
        suffix, raw = named[2].suffix.lower(), not _ALIGNED_DEPTH.search(named[2].as_posix())
        # color_depth_3.png, beside depth_3.png, is likely a picture of it.
        mixed = named[1] == "depth" and len(_KIND.findall(named[2].stem)) > 1
        return raw, mixed, DEPTHS.index(suffix) if suffix in DEPTHS else len(DEPTHS)

    pairs: dict[Path, Pair] = defaultdict(dict)
    for stem, kind, path in sorted(files, key=rank):
        pairs[stem].setdefault(kind, path)
    return pairs


def _shape(path: Path) -> str:
    return re.sub(r"\d+", "#", f"{path.parent.name}/{path.name}").casefold()
