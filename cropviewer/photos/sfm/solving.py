"""Settles a block's scale and focal length, each from the best of what is known."""

import math
from dataclasses import replace

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.progress import Progress, nth, part
from cropviewer.photos.sfm.adjusting import NO_PULL, Priors, Pull, adjust
from cropviewer.photos.sfm.controlling import SURVEYED_M, Anchors, survey_control
from cropviewer.photos.sfm.focusing import Heights, looks_several_ways, stretch_to
from cropviewer.photos.sfm.ground import flying_height
from cropviewer.photos.sfm.marks import length_in
from cropviewer.photos.sfm.optics import YOURS
from cropviewer.photos.sfm.solution import (
    CONTRADICTION,
    DISTANCE,
    HEIGHT,
    LEVELS,
    TILTS,
    Givens,
    Solution,
)

ASK_FOR_SCALE = "Give a known distance, a flying height, or two or more control points."
_BENDS = {"k1": 0.1, "k2": 0.1, "k3": 0.05, "p1": 0.001, "p2": 0.001}
_FOCAL_SIGMA = 0.1
_SMALL_STRETCH = 0.1
_STRAY_PX = 4
_POINTS_PER_CELL, _MANY_PHOTOS = 3, 300
_DOUBTFUL = 0.02  # of a scale
_SAME_DATUM_M, _SAME_DATUM_HEIGHTS = 0.3, 0.05


def solve(givens: Givens, progress: Progress) -> Solution:
    solver = _Solver(givens)
    solver.find_size(part(progress, 0, 0.5))
    solver.find_focal_length(part(progress, 0.5, 1))
    solver.rescale()
    return solver.solution()


class _Solver:
    def __init__(self, givens: Givens) -> None:
        self._joined, self._roll, self._fixes = givens.joined, givens.roll, givens.fixes
        self._start, self._options = givens.start, givens.options
        self._by_gps = givens.joined.scale_sigma is not None
        self._frame, self._origin = givens.fixes.frame, givens.fixes.origin
        self._anchors: Anchors | None = None
        self._floating = False
        self._focal_from, self._scale_from = givens.start.source, ""
        self._notes = [*givens.roll.notes, *givens.fixes.notes]
        few = len(givens.joined.block.photos) < _MANY_PHOTOS
        self._block = givens.joined.block.thinned(_POINTS_PER_CELL if few else 1)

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
            self._focal_from = TILTS
        elif gain := self._stretch_to_levels():
            self._focal_from = LEVELS
            self._refocus(gain)
        elif height_m and self._scale_from != HEIGHT:
            self._focal_from = HEIGHT
        if not self._focal_from:
            raise InputError(
                "The photos' tags give no focal length, so heights cannot be told from this "
                "flight. Give a camera calibration, or both a flying height and a known distance."
            )
        # Cameras that tilt a little resist part of a stretch, so it is repeated.
        for step in range(3 if self._focal_from in (LEVELS, HEIGHT) else 1):
            hold = False
            if self._focal_from == HEIGHT and height_m:
                self._refocus(gain := height_m / flying_height(self._block))
                # Left free, the distortion would undo a small stretch by doming the land.
                hold = abs(gain - 1) < _SMALL_STRETCH
            self._adjust(nth(progress, step, 3), hold_distortion=hold)
            self.rescale()
        if self._anchors:
            self._anchors.check(self._block, before)

    def rescale(self) -> None:
        options, block = self._options, self._block
        if self._scale_from == DISTANCE and options.distance:
            gain = options.distance.metres / length_in(block, options.distance, self._roll)
        elif self._scale_from == HEIGHT and options.flying_height_m:
            gain = options.flying_height_m / flying_height(block)
        else:
            return
        if self._by_gps and abs(math.log(gain)) > math.log(CONTRADICTION):
            raise InputError(
                f"{self._scale_from.capitalize()} is {gain:.2f} times what the GPS makes it. "
                "Check it, and give it in metres."
            )
        self._block = block.moved(gain, shift=(1 - gain) * block.centers.mean(axis=0))
        if self._anchors:
            self._block = self._block.moved(shift=self._anchors.offset(self._block))
        elif not self._by_gps:
            self._stand_at(flying_height(self._block))

    def solution(self) -> Solution:
        """With every tie point, though only some were adjusted."""
        block = self._joined.block.seen_as(self._block)
        return Solution(
            block.sighted(block.errors_px() < _STRAY_PX),
            self._frame,
            self._origin,
            self._anchors,
            self._gps_gaps(),
            self._focal_from,
            self._scale_from,
            tuple(self._notes),
        )

    def _choose_scale(self) -> None:
        """A flying height gives the scale only if it is not needed for the focal length more."""
        options, doubt = self._options, self._joined.scale_sigma
        calibrated = self._start.source == YOURS
        if options.distance:
            self._scale_from = DISTANCE
        elif options.flying_height_m and (doubt is None or (calibrated and doubt > _DOUBTFUL)):
            self._scale_from = HEIGHT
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
        if self._focal_from in (TILTS, LEVELS):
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
        if abs(math.log(change)) > math.log(CONTRADICTION if self._start.source else 4):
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
