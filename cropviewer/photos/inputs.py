"""What a build starts from: the photos' tags, and the user's options."""

from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.builds import (
    BuildOptions,
)
from cropviewer.core.progress import Progress
from cropviewer.formats.photos import fitted_size
from cropviewer.photos.sfm.controlling import survey_control
from cropviewer.photos.sfm.gps import Fixes, read_fixes
from cropviewer.photos.sfm.marks import check_marks
from cropviewer.photos.sfm.optics import Start, starting_lens
from cropviewer.photos.sfm.pairs import Pair, choose_pairs
from cropviewer.photos.sfm.roll import Roll, read_roll


@dataclass(frozen=True)
class Effort:
    matched_px: int
    features: int
    dense_px: int


_EFFORTS = {"quick": Effort(1000, 4096, 800), "full": Effort(2000, 8192, 2000)}


@dataclass(frozen=True)
class Inputs:
    roll: Roll
    fixes: Fixes
    start: Start
    options: BuildOptions

    @classmethod
    def read(cls, photos: Path, options: BuildOptions, progress: Progress) -> "Inputs":
        roll = read_roll(photos, progress)
        fixes = read_fixes(roll.tags)
        check_marks(options, roll)
        if options.control:
            survey_control(options.control, fixes)
        return cls(roll, fixes, starting_lens(roll.usual, options.calibration), options)

    @property
    def effort(self) -> Effort:
        return _EFFORTS[self.options.quality]

    @property
    def matched_size(self) -> tuple[int, int]:
        return fitted_size(self.roll.size, self.effort.matched_px)

    @property
    def in_order(self) -> list[str]:
        """The photos as they were taken or, if some do not say when, by name."""
        tags = self.roll.tags
        timed = all(one.taken for one in tags.values())
        return sorted(tags, key=lambda name: str(tags[name].taken)) if timed else list(tags)

    @property
    def pairs(self) -> list[Pair]:
        return choose_pairs(self.in_order, self.fixes.places)
