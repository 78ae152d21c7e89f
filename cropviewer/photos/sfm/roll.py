"""The photos of one camera on one flight, and those of the folder that do not belong."""

import datetime
import math
import statistics
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from cropviewer.core.builds import LeftOut
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress
from cropviewer.formats.photo_tags import Tags, read_tags
from cropviewer.formats.photos import find_photos

FEWEST_PHOTOS = 3
_SMALLEST_PX = 200
_SAME_SHAPE = 0.004  # what rounding in a resize does to the ratio of the sides
_SAME_ZOOM = 0.02


@dataclass(frozen=True)
class Roll:
    folder: Path
    tags: dict[str, Tags]  # by photo, in the order of their names
    left_out: tuple[LeftOut, ...] = ()

    @cached_property
    def usual(self) -> Tags:
        """A photo of the commonest size that says most about the camera."""
        sizes = Counter(tags.size for tags in self.tags.values())
        return max(self.tags.values(), key=lambda tags: (bool(tags.camera), sizes[tags.size]))

    @property
    def size(self) -> tuple[int, int]:
        """Lying down, as all photos are matched."""
        return max(self.usual.size), min(self.usual.size)

    @cached_property
    def days(self) -> dict[str, datetime.date]:
        return {name: tags.taken.date() for name, tags in self.tags.items() if tags.taken}

    @property
    def date(self) -> datetime.date | None:
        return next((day for day, _ in Counter(self.days.values()).most_common(1)), None)

    @property
    def recorded_height_m(self) -> float | None:
        heights = [tags.height_m for tags in self.tags.values() if tags.height_m]
        return statistics.median(heights) if heights else None

    @property
    def notes(self) -> tuple[str, ...]:
        days = sorted(self.days.values())
        if not days or (days[-1] - days[0]).days <= 1:
            return ()
        return (f"The photos are dated from {days[0]} to {days[-1]}. A survey should be of a day.",)

    def without(self, left_out: tuple[LeftOut, ...]) -> "Roll":
        gone = {one.photo for one in left_out}
        tags = {name: one for name, one in self.tags.items() if name not in gone}
        return Roll(self.folder, tags, self.left_out + left_out)


def read_roll(folder: Path, progress: Progress) -> Roll:
    names, tags, left_out = find_photos(folder), {}, []
    for count, name in enumerate(names):
        progress(count / len(names), "Reading the photos' tags")
        try:
            tags[name] = read_tags(folder / name)
        except InputError as error:
            left_out.append(unreadable(name, error))
    for sieve in (_too_small, _copies, _strangers):
        for one in sieve(tags):
            left_out.append(one)
            del tags[one.photo]
    if len(tags) < FEWEST_PHOTOS:
        raise InputError(
            f"{folder} holds {len(tags)} usable photos, and a survey needs {FEWEST_PHOTOS} or more."
            f"{in_brief(left_out)} Add the rest of the flight."
        )
    roll = Roll(folder, tags, tuple(left_out))
    _check_one_flight(roll)
    return roll


def unreadable(name: str, error: Exception) -> LeftOut:
    cause = str(error).rpartition(PurePosixPath(name).name)[2]
    return LeftOut(name, f"it{cause.rstrip('.')}")


def in_brief(left_out: list[LeftOut] | tuple[LeftOut, ...]) -> str:
    """A sentence, with a space before it, for a failure that these may have caused."""
    if not left_out:
        return ""
    others = f" ({len(left_out) - 1} more were left out too)" if left_out[1:] else ""
    return f" {left_out[0].photo} was left out{others}: {left_out[0].why}."


def _too_small(tags: dict[str, Tags]) -> list[LeftOut]:
    why = f"it is under {_SMALLEST_PX} pixels wide"
    return [LeftOut(name, why) for name in tags if max(tags[name].size) < _SMALLEST_PX]


def _copies(tags: dict[str, Tags]) -> list[LeftOut]:
    """Of the same bytes, or of the same name, time and place. The largest is kept."""
    first: dict[Hashable, str] = {}
    copies = []
    for name in sorted(tags, key=lambda name: (-max(tags[name].size), len(name))):
        one = tags[name]
        moment = (PurePosixPath(name).stem, one.taken, one.fix) if one.taken and one.fix else name
        if original := first.get(one.digest) or first.get(moment):
            copies.append(LeftOut(name, f"it is a copy of {original}"))
        else:
            first[one.digest] = first[moment] = name
    return copies


def _strangers(tags: dict[str, Tags]) -> list[LeftOut]:
    """A drone with several cameras fires them together, so the sharp, coloured one is preferred."""
    votes = Counter[Hashable]()
    kinds = {name: (t.camera, t.optics.focal_mm, t.grey, max(t.size)) for name, t in tags.items()}
    for name, one in tags.items():
        votes[kinds[name]] += math.isqrt(max(one.size)) * (1 if one.grey else 10)
    main = max(tags, key=lambda name: votes[kinds[name]], default="")
    causes = ((name, _difference(one, tags[main])) for name, one in tags.items())
    return [LeftOut(name, why) for name, why in causes if why]


def _difference(one: Tags, main: Tags) -> str:
    focal, usual = one.optics.focal_mm, main.optics.focal_mm
    if one.camera and main.camera and one.camera != main.camera:
        return f"it is from another camera ({one.camera}, not {main.camera})"
    if focal and usual and not math.isclose(focal, usual, rel_tol=_SAME_ZOOM):
        return f"it has another focal length ({focal:g} mm, not {usual:g})"
    if one.grey and not main.grey:
        return "it has one band, and the others are in colour"
    shapes = (max(tags.size) / min(tags.size) for tags in (one, main))
    if not math.isclose(*shapes, rel_tol=_SAME_SHAPE):
        return "it has another shape ({} x {} pixels, not {} x {})".format(*one.size, *main.size)
    return ""


def _check_one_flight(roll: Roll) -> None:
    """A season's folder would give one survey that mixes its dates."""
    firsts: dict[str, datetime.date] = {}
    for name, day in roll.days.items():
        firsts.setdefault(str(PurePosixPath(name).parent), day)
    early, late = (pick(firsts, key=firsts.__getitem__, default="") for pick in (min, max))
    if firsts and (firsts[late] - firsts[early]).days > 1:
        raise InputError(
            f"{roll.folder / early} is from {firsts[early]} and {roll.folder / late} from "
            f"{firsts[late]}. Build each flight's folder by itself."
        )
