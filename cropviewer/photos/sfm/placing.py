"""From blocks of no size or direction to one in metres, whose heights can be trusted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildOptions, BuildReport, LeftOut
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.progress import Progress, nth, part, silent
from cropviewer.core.shots import Flight, Shot
from cropviewer.photos.sfm.adjusting import NO_PULL, Priors, Pull, adjust
from cropviewer.photos.sfm.block import Block
from cropviewer.photos.sfm.controlling import SURVEYED_M, Anchors, survey_control
from cropviewer.photos.sfm.focusing import Heights, looks_several_ways, stretch_to
from cropviewer.photos.sfm.gps import Fixes, read_fixes
from cropviewer.photos.sfm.ground import flying_height
from cropviewer.photos.sfm.joining import Joined, join
from cropviewer.photos.sfm.marks import length_in
from cropviewer.photos.sfm.optics import LAYING_DOWN, SENSOR, YOURS, Start, stood_up
from cropviewer.photos.sfm.roll import Roll, in_brief

ASK_FOR_SCALE = "Give a known distance, a flying height, or two or more control points."
_BENDS = {"k1": 0.1, "k2": 0.1, "k3": 0.05, "p1": 0.001, "p2": 0.001}
_FOCAL_SIGMA = 0.1
_SMALL_STRETCH = 0.1
_STRAY_PX = 4
_POINTS_PER_CELL, _MANY_PHOTOS = 3, 300
_DOUBTFUL = 0.02  # of a scale
_TAGS_ERROR = 0.05  # EXIF's focal length is seldom further off
_CONTRADICTION = 1.4  # between two figures for one length
_SAME_DATUM_M, _SAME_DATUM_HEIGHTS = 0.3, 0.05
_HEIGHT, _DISTANCE = "the flying height that you gave", "the known distance"
_TILTS, _LEVELS = "the photos, which look several ways", "known heights at several levels"


@dataclass(frozen=True, eq=False)
class Placement:
    flight: Flight
    ties: Floats  # (n, 3), in the flight's coordinates
    report: BuildReport


def place(
    parts: list[Block], roll: Roll, start: Start, options: BuildOptions, progress: Progress = silent
) -> Placement:
    """`parts` come largest first, and `start` is at their size."""
    fixes = read_fixes(roll.tags)
    if not (joined := join(parts, roll, fixes)):
        raise InputError(
            f"The {len(roll.tags)} photos overlap too little to be tied together, or show too "
            f"little detail.{in_brief(roll.left_out)} Fly with 75% overlap along the lines and 65% "
            "between them."
        )
    placer = _Placer(joined, roll, fixes, start, options)
    placer.find_size(part(progress, 0, 0.5))
    placer.find_focal_length(part(progress, 0.5, 1))
    placer.rescale()
    return placer.finish()


class _Placer:
    def __init__(
        self, joined: Joined, roll: Roll, fixes: Fixes, start: Start, options: BuildOptions
    ) -> None:
        self._joined, self._roll, self._fixes = joined, roll, fixes
        self._start, self._options = start, options
        self._by_gps = joined.scale_sigma is not None
        self._frame, self._origin = fixes.frame, fixes.origin
        self._anchors: Anchors | None = None
        self._floating = False
        self._focal_from, self._scale_from = start.source, ""
        self._notes = [*roll.notes, *fixes.notes]
        few = len(joined.block.photos) < _MANY_PHOTOS
        self._block = joined.block.thinned(_POINTS_PER_CELL if few else 1)

    def find_size(self, progress: Progress) -> None:
        """Puts the block on the map, or at least into metres."""
        options, up_sigma = self._options, self._joined.up_sigma
        if self._by_gps:
            self._scale_from = "RTK GPS" if self._has_rtk() else "GPS"
        else:
            self._frame, self._origin = Frame(), np.zeros(3)
            self._stand_at(options.flying_height_m or 30)
        # The second time, the fixes' scatter no longer includes the dome that the first removed.
        for first in (0, 0.5) if self._by_gps else (0,):
            self._adjust(part(progress, first, first + 0.5))
        if options.control:
            surveyed = survey_control(options.control, self._fixes)
            self._frame, self._origin = surveyed.frame, surveyed.origin
            self._anchors = Anchors.of(options.control, surveyed, self._block, self._roll)
            if self._anchors.span(self._block):
                self._scale_from = "control points"
            self._floating = self._by_gps and not self._shares_datum(self._anchors)
            self._note_datum(self._anchors)
            if self._floating or not self._by_gps:
                self._block = self._anchors.carry(self._block, up_sigma)
        if self._scale_from not in ("control points", "RTK GPS"):
            self._choose_scale()
        self.rescale()

    def find_focal_length(self, progress: Progress) -> None:
        height_m, before = self._options.flying_height_m, self._block
        if self._start.source == YOURS:
            pass
        elif looks_several_ways(self._block):
            self._focal_from = _TILTS
        elif gain := self._stretch_to_levels():
            self._focal_from = _LEVELS
            self._refocus(gain)
        elif height_m and self._scale_from != _HEIGHT:
            self._focal_from = _HEIGHT
        if not self._focal_from:
            raise InputError(
                "The photos' tags give no focal length, so heights cannot be told from this "
                "flight. Give a camera calibration, or both a flying height and a known distance."
            )
        # Cameras that tilt a little resist part of a stretch, so it is repeated.
        for step in range(3 if self._focal_from in (_LEVELS, _HEIGHT) else 1):
            hold = False
            if self._focal_from == _HEIGHT and height_m:
                self._refocus(gain := height_m / flying_height(self._block))
                # Left free, the distortion would undo a small stretch by doming the land.
                hold = abs(gain - 1) < _SMALL_STRETCH
            self._adjust(nth(progress, step, 3), hold_distortion=hold)
            self.rescale()
        if self._anchors:
            self._anchors.check(self._block, before)

    def rescale(self) -> None:
        options, block = self._options, self._block
        if self._scale_from == _DISTANCE and options.distance:
            gain = options.distance.metres / length_in(block, options.distance, self._roll)
        elif self._scale_from == _HEIGHT and options.flying_height_m:
            gain = options.flying_height_m / flying_height(block)
        else:
            return
        if self._by_gps and abs(math.log(gain)) > math.log(_CONTRADICTION):
            raise InputError(
                f"{self._scale_from.capitalize()} is {gain:.2f} times what the GPS makes it. "
                "Check it, and give it in metres."
            )
        self._block = block.moved(gain, shift=(1 - gain) * block.centers.mean(axis=0))
        if self._anchors:
            self._block = self._block.moved(shift=self._anchors.offset(self._block))
        elif not self._by_gps:
            self._stand_at(flying_height(self._block))

    def finish(self) -> Placement:
        block = self._joined.block.seen_as(self._block)
        block = block.sighted(block.errors_px() < _STRAY_PX)
        height_m, gaps = flying_height(block), self._gps_gaps()
        self._compare(block, height_m)
        missing = "it has too little overlap or detail to be tied to the others"
        unplaced = (name for name in self._roll.tags if name not in block.photos)
        report = BuildReport(
            placed=tuple(name for name in self._roll.tags if name in block.photos),
            left_out=(
                *self._roll.left_out,
                *(LeftOut(name, self._joined.left_out.get(name, missing)) for name in unplaced),
            ),
            crs=self._frame.crs,
            date=self._roll.date,
            tie_points=len(block.points),
            reprojection_px=round(float(block.errors_px().mean()), 3),
            matched_px=block.lens.width,
            gps_horizontal_m=_rms(gaps[:, :2]),
            gps_vertical_m=_rms(gaps[:, 2:]),
            bad_fixes=tuple(sorted(self._joined.bad_fixes)),
            focal_px=round(block.lens.fx * self._roll.size[0] / block.lens.width, 1),
            focal_from=self._focal_from,
            scale_from=self._scale_from,
            heights_from=self._heights_from(),
            flying_height_m=round(height_m, 2),
            control=self._anchors.residuals(block) if self._anchors else (),
            parts=self._joined.parts,
            notes=tuple(self._notes),
        )
        shots = tuple(self._shot(block, block.photos.index(name)) for name in report.placed)
        return Placement(Flight(shots, self._frame), block.points + self._origin, report)

    def _choose_scale(self) -> None:
        """A flying height gives the scale only if it is not needed for the focal length more."""
        options, doubt = self._options, self._joined.scale_sigma
        calibrated = self._start.source == YOURS
        if options.distance:
            self._scale_from = _DISTANCE
        elif options.flying_height_m and (doubt is None or (calibrated and doubt > _DOUBTFUL)):
            self._scale_from = _HEIGHT
        elif doubt is None:
            cause = "is too poor for so small a flight" if self._fixes.places else "is missing"
            raise InputError(f"The photos' GPS {cause}, so nothing gives a scale. {ASK_FOR_SCALE}")
        elif doubt > _DOUBTFUL:
            self._notes.append(
                f"The GPS gives the scale, and so the heights, only to about {doubt:.0%}. "
                "A known distance or control points would do better."
            )

    def _stand_at(self, height_m: float) -> None:
        """In a frame of its own, with the soil under the middle of the flight at the origin."""
        block = self._block.moved(height_m / flying_height(self._block))
        self._block = block.moved(shift=(0, 0, height_m) - np.median(block.centers, axis=0))

    def _adjust(self, progress: Progress, hold_distortion: bool = False) -> None:
        block, anchors, control = self._block, self._anchors, NO_PULL
        calibrated = self._start.source == YOURS and self._start.knows_distortion
        sigmas = {} if calibrated or hold_distortion else _BENDS
        if self._focal_from in (_TILTS, _LEVELS):
            sigmas = {"fx": _FOCAL_SIGMA, **sigmas}
        fixes = self._pull()
        if not self._by_gps:  # only to keep it from drifting
            loose = np.full_like(block.centers, 10 * flying_height(block))
            fixes = Pull(np.arange(len(loose)), block.centers, loose)
        if anchors:
            control = anchors.pull(first=len(block.points))
            block = block.with_points_of(anchors.marks.seen_as(block))
        lens = replace(self._start.lens, fx=block.lens.fx)
        priors = Priors(fixes, lens, sigmas, self._joined.up_sigma, control, self._floating)
        block = adjust(block, priors, progress)
        self._block = block.sighted(~np.isin(block.point, control.which))

    def _pull(self) -> Pull:
        return self._fixes.pull(self._block, self._joined.bad_fixes) if self._by_gps else NO_PULL

    def _has_rtk(self) -> bool:
        return self._fixes.rtk > len(self._fixes.places) / 2

    def _shares_datum(self, anchors: Anchors) -> bool:
        """Heights above the ellipsoid and above the sea differ by tens of metres in most places."""
        east, north, up = anchors.offset(self._block)
        near = math.hypot(east, north) < _SAME_DATUM_M
        level = abs(up) < _SAME_DATUM_HEIGHTS * flying_height(self._block)
        return self._has_rtk() and near and level

    def _note_datum(self, anchors: Anchors) -> None:
        """A wrong focal length and another datum both put the ground at another level."""
        if not (self._by_gps and self._has_rtk()) or self._start.source == YOURS:
            return
        up_m = abs(float(anchors.offset(self._block)[2]))
        share = up_m / flying_height(self._block)
        cause = "another datum" if self._floating else "the focal length"
        if _DOUBTFUL / 2 < share < _SMALL_STRETCH * 2:
            self._notes.append(
                f"By RTK, the control points lie {up_m:.2f} m from their given level, which was "
                f"put down to {cause}. If that is not the cause, heights are "
                f"{share:.0%} off. A camera calibration would settle it."
            )

    def _stretch_to_levels(self) -> float | None:
        pull, block = self._pull(), self._block
        stated = np.array([self._fixes.sigmas[block.photos[index]][2] for index in pull.which])
        # Without RTK, an altitude can jump by metres between two batteries.
        flown = block.centers[pull.which], pull.to[:, 2], stated
        groups: list[Heights] = [flown] if self._by_gps and self._has_rtk() else []
        if self._anchors:
            known = self._anchors.places[:, 2]
            groups.append((self._anchors.found_in(block), known, np.full_like(known, SURVEYED_M)))
        if groups[1:] and not self._floating:
            places, known, sigmas = (np.concatenate(both) for both in zip(*groups, strict=True))
            groups = [(places, known, sigmas)]
        return stretch_to(groups, flying_height(block)) if groups else None

    def _refocus(self, gain: float) -> None:
        change = gain * self._block.lens.fx / self._start.lens.fx
        if abs(math.log(change)) > math.log(_CONTRADICTION if self._start.source else 4):
            raise InputError(
                f"By {self._focal_from}, the focal length would be {change:.2f} times what the "
                "photos say. Check your figures, in metres, or give a camera calibration."
            )
        self._block = self._block.refocused(gain)
        if self._anchors and (self._floating or not self._by_gps):
            self._block = self._block.moved(shift=self._anchors.offset(self._block))

    def _gps_gaps(self) -> Floats:
        pull = self._pull()
        gaps = self._block.centers[pull.which] - pull.to
        return gaps - gaps.mean(axis=0) if self._floating else gaps

    def _heights_from(self) -> str:
        if _HEIGHT in (self._focal_from, self._scale_from):
            return _HEIGHT
        return f"{self._scale_from}, with the focal length from {self._focal_from}"

    def _compare(self, block: Block, height_m: float) -> None:
        """Sets the result beside every figure that was not used to make it."""
        options, notes, roll = self._options, self._notes, self._roll
        given, recorded = options.flying_height_m, roll.recorded_height_m
        if given and abs(height_m / given - 1) > 0.05:
            notes.append(
                f"You gave a flying height of {given:g} m, but by {self._heights_from()} it is "
                f"{height_m:.1f} m, and that was kept."
            )
        elif recorded and not given and abs(height_m / recorded - 1) > 0.1:
            both = (
                f"The flying height comes out at {height_m:.1f} m, and the drone recorded "
                f"{recorded:.1f} m above take-off."
            )
            apart = abs(math.log(height_m / recorded)) > math.log(_CONTRADICTION)
            if apart and self._focal_from == SENSOR and not roll.usual.optics.equivalent_mm:
                raise InputError(
                    f"{both} Resizing may have spoiled the photos' tags. Give a camera calibration "
                    "or the flying height."
                )
            notes.append(f"{both} If it took off level with the field, give that flying height.")
        if self._focal_from == self._start.source:
            notes += self._start.notes
        change = block.lens.fx / self._start.lens.fx - 1
        if self._start.source and self._focal_from == _HEIGHT and abs(change) > _TAGS_ERROR:
            notes.append(
                f"Your flying height makes the focal length, and so every height, {change:+.0%} "
                "from what the photos' tags give. Check that it is above the soil, not take-off."
            )
        if options.distance and self._scale_from != _DISTANCE:
            notes.append(
                f"The known distance of {options.distance.metres:g} m measures "
                f"{length_in(block, options.distance, roll):.2f} m by {self._scale_from}."
            )
        if self._joined.parts > 1:
            notes.append(
                f"The flight fell into {self._joined.parts} parts that share no points. Each is "
                "placed by its own GPS, so there may be a step where they meet."
            )
        if not self._frame.crs:
            notes.append("The survey is in a frame of its own: it has no place on the map.")
        for point in options.control.points if options.control and self._anchors else ():
            if self._anchors and point.name not in self._anchors.names:
                notes.append(f"Control point {point.name} is not marked in two placed photos.")

    def _shot(self, block: Block, index: int) -> Shot:
        photo, lens, rotation = block.photos[index], block.lens, block.rotations[index]
        width, height = self._roll.tags[photo].size
        if height > width:
            lens, rotation = stood_up(lens), LAYING_DOWN.T @ rotation
        center = block.centers[index] + self._origin
        return Shot.of(photo, lens.resized(width, height), center, rotation)


def _rms(gaps: Floats) -> float | None:
    return round(float(np.sqrt((gaps**2).sum(axis=1).mean())), 3) if len(gaps) else None
