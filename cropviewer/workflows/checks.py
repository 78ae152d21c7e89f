"""Ears against their calipers and reference balls, and as those correct them.

No correction is stored. Each is fitted on the sizes as they are now, so it cannot outlive the
model, the shape or the camera that gave them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cropviewer.core.capture import Intrinsics
from cropviewer.core.checks import SIZES, BallView, Calipers, LeftOut, Size
from cropviewer.core.ears import EarMeasurement, EarResult, EarView
from cropviewer.ears.camera_scale import CameraScale, camera_scale, same_camera
from cropviewer.ears.correction import Comparison, Correction, Pair, compare
from cropviewer.ears.pairing import Reading, pair_calipers
from cropviewer.workflows.rows import Row, ear_row


@dataclass(frozen=True)
class Group:
    """Ears that err alike, and so share a correction."""

    camera: Intrinsics | None
    husk: str


@dataclass(frozen=True)
class Checks:
    views: Sequence[EarView] = ()
    calipers: Calipers | None = None
    balls: Sequence[BallView] = ()
    fruit: bool = False  # length and width are the largest and smallest diameters

    @cached_property
    def cameras(self) -> list[Intrinsics]:
        results = [*(ball.result for ball in self.balls), *(view.result for view in self.views)]
        distinct: list[Intrinsics] = []
        for camera in dict.fromkeys(r.camera for r in results if r and r.camera):
            if not any(same_camera(camera, known) for known in distinct):
                distinct.append(camera)
        return distinct

    @cached_property
    def groups(self) -> list[Group]:
        return [group for group in dict.fromkeys(map(self.group_of, self.views)) if group.camera]

    @property
    def corrects(self) -> bool:
        return any(map(self.correction_of, self.groups))

    def camera_like(self, camera: Intrinsics | None) -> Intrinsics | None:
        return next((one for one in self.cameras if camera and same_camera(camera, one)), None)

    def camera_of(self, ball: BallView) -> Intrinsics | None:
        return self.camera_like(ball.result.camera) if ball.result else None

    @cached_property
    def scales(self) -> dict[Intrinsics | None, CameraScale]:
        cameras = dict.fromkeys(map(self.camera_of, self.balls))
        found = {c: camera_scale(b for b in self.balls if self.camera_of(b) == c) for c in cameras}
        return {camera: scale for camera, scale in found.items() if scale}

    @cached_property
    def applied_scales(self) -> dict[Intrinsics | None, CameraScale]:
        """Each rests on all of its camera's balls, so that a later one can contradict it."""
        wanted = {self.camera_of(ball) for ball in self.balls if ball.applied}
        return {c: scale for c, scale in self.scales.items() if c in wanted and scale.factor != 1}

    @cached_property
    def readings(self) -> dict[Group, dict[Size, list[Reading]]]:
        groups: dict[Group, dict[Size, list[Reading]]] = defaultdict(lambda: defaultdict(list))
        for reading in self._paired[0]:
            groups[self.group_of(reading.view)][reading.size].append(reading)
        return {group: dict(sizes) for group, sizes in groups.items()}

    @cached_property
    def comparisons(self) -> dict[Group, dict[Size, Comparison]]:
        """Of sizes that a ball has already corrected, if one has. Pairs are as in `readings`."""
        return {
            group: {s: compare(tuple(map(self._pair, sizes[s]))) for s in SIZES if s in sizes}
            for group, sizes in self.readings.items()
        }

    @cached_property
    def corrections(self) -> dict[Group, dict[Size, Correction]]:
        """Those that the calipers support, applied or not."""
        found = {
            group: {size: one.correction for size, one in sizes.items() if one.correction}
            for group, sizes in self.comparisons.items()
        }
        return {group: sizes for group, sizes in found.items() if sizes}

    @cached_property
    def left_out(self) -> list[LeftOut]:
        strays = [
            LeftOut(line, _stray(reading, pair))
            for group, sizes in self.comparisons.items()
            for size, found in sizes.items()
            for reading, pair, is_stray in zip(
                self.readings[group][size],
                found.pairs,
                found.far if found.verdict == "mixed" else found.stray,
                strict=True,
            )
            for line in reading.lines * is_stray
        ]
        return sorted([*self._paired[1], *strays])

    def group_of(self, view: EarView) -> Group:
        return Group(self.camera_like(view.result.camera if view.result else None), view.husk)

    def applied_to(self, group: Group) -> dict[Size, Correction]:
        return self.corrections.get(group, {}) if self.calipers and self.calipers.applied else {}

    def correction_of(self, group: Group) -> str:
        """What is applied to the group's ears, as the tables state it. Empty if nothing is."""
        scale = self.applied_scales.get(group.camera)
        parts = [f"ball x{scale.factor:.3f}"] if scale else []
        parts += [f"{size} {formula(one)}" for size, one in self.applied_to(group).items()]
        parts += [f"{size} in proportion" for size in SIZES if self._source(group, size) != size]
        return "; ".join(parts)

    def corrected(self, result: EarResult, husk: str) -> EarResult:
        group = Group(self.camera_like(result.camera), husk)
        if not result.measurement or not (words := self.correction_of(group)):
            return result
        ear = self._by_calipers(self._scaled(result.measurement, group.camera), group)
        return replace(result, measurement=ear, correction=words)

    def row(self, view: EarView) -> Row:
        result = view.result and self.corrected(view.result, view.husk)
        row = ear_row(view.capture, view.number, view.tie, view.husk, result)
        for size in SIZES:
            if view.result and (ear := view.result.measurement):
                row[f"uncorrected_{size}_mm"] = round(1000 * _sized(ear, size)[0], 1)
            if true_m := self._true_m.get((view.key, size)):
                row[f"caliper_{size}_mm"] = round(1000 * true_m, 1)
        return row

    @cached_property
    def _paired(self) -> tuple[list[Reading], list[LeftOut]]:
        return pair_calipers(self.calipers, self.views, self.fruit) if self.calipers else ([], [])

    @cached_property
    def _true_m(self) -> dict[tuple[object, Size], float]:
        return {(reading.view.key, reading.size): reading.true_m for reading in self._paired[0]}

    def _source(self, group: Group, size: Size) -> Size:
        """The size whose correction this one takes.

        A fruit's two sizes are diameters of one body, so one that is not judged follows the other.
        """
        found, other = self.comparisons.get(group, {}).get(size), SIZES[size == "length"]
        judged = found and found.verdict == "judged"
        return other if self.fruit and not judged and other in self.applied_to(group) else size

    def _by_calipers(self, ear: EarMeasurement, group: Group) -> EarMeasurement:
        sources = [self._source(group, size) for size in SIZES]
        length, width = (self.applied_to(group).get(size, Correction()) for size in sources)
        along = float(length.factor(_sized(ear, sources[0])[0]))
        across = float(width.factor(_sized(ear, sources[1])[0]))
        if self.fruit:
            across = min(across, along * ear.length_m / ear.width_m)
        return ear.resized(along, across).widened(
            lambda margin: margin * length.widening, lambda margin: margin * width.widening
        )

    def _scaled(self, ear: EarMeasurement, camera: Intrinsics | None) -> EarMeasurement:
        if not (scale := self.applied_scales.get(camera)):
            return ear
        # The focal length or the depth may be at fault. Either scales x and y; z cannot be told.
        x, y, z = ear.center_m
        ear = replace(ear, center_m=(x * scale.factor, y * scale.factor, z))
        return ear.resized(scale.factor, scale.factor).widened(
            *[lambda margin: math.hypot(margin, scale.margin)] * 2
        )

    def _pair(self, reading: Reading) -> Pair:
        view = reading.view
        assert view.result and view.result.measurement
        ear = self._scaled(view.result.measurement, self.group_of(view).camera)
        return Pair(view.ear, *_sized(ear, reading.size), reading.true_m)


def formula(correction: Correction) -> str:
    parts = [f"x{correction.slope:.3f}"] * (correction.kind != "none")
    parts += [f"{1000 * correction.offset_m:+.1f} mm"] * (correction.kind == "line")
    parts += [f"(interval x{correction.widening:.2f})"] * (correction.widening > 1)
    return " ".join(parts)


def _sized(ear: EarMeasurement, size: Size) -> tuple[float, float, float]:
    if size == "length":
        return ear.length_m, *ear.length_range_m
    return ear.width_m, *ear.width_range_m


def _stray(reading: Reading, pair: Pair) -> str:
    return (
        f"Its {reading.size} of {1000 * pair.true_m:.1f} mm is far from the "
        f"{1000 * pair.measured_m:.1f} mm of ear {reading.view.number} in {reading.view.capture}. "
        "Check the reading and the mask."
    )
