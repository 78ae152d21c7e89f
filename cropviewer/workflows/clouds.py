"""What a survey holds."""

import datetime
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.frames import DEGREES, Units, unit_of_size
from cropviewer.core.progress import Progress, silent
from cropviewer.formats.clouds import find_survey, read_chunks, read_header


@dataclass(frozen=True)
class CloudInfo:
    """Named as the keys of `cloud info --json` are."""

    points: int
    crs: str | None
    size_m: tuple[float, ...]  # x, y and z
    units: str  # of the file's x and y
    z_units: str
    has_color: bool
    files: int
    flown: datetime.date | None
    notes: tuple[str, ...]

    @property
    def lines(self) -> list[tuple[str, str]]:
        """In words, each with its title."""
        lines = {
            "Points": f"{self.points:,}" + (f" in {self.files} files" if self.files > 1 else ""),
            "CRS": self.crs or "none",
            "Size": " x ".join(f"{side:,.2f}" for side in self.size_m) + " m",
            "Units": f"x and y in {self.units}, z in {self.z_units}",
            "Colour": "yes" if self.has_color else "no",
            "Flown": str(self.flown or "unknown"),
        }
        return [*lines.items(), *(("Note", note) for note in self.notes)]


def cloud_info(path: Path, units: Units | None = None, progress: Progress = silent) -> CloudInfo:
    """Of a file, or a folder of tiles. Every point is read, since headers lie."""
    files = find_survey(path, units or Units())
    header = read_header(files)
    points, has_color, ends = 0, False, []
    for chunk in read_chunks(files, header.site.metric):
        progress(min(points / header.points, 1), f"Reading {path.name}")
        points += len(chunk.x)
        has_color = has_color or (chunk.colors is not None and bool(chunk.colors.any()))
        ends += [[end(axis) for axis in (chunk.x, chunk.y, chunk.z)] for end in (np.min, np.max)]
    frame = header.frame
    return CloudInfo(
        points=points,
        crs=frame.name or None,
        size_m=tuple(np.ptp(ends, axis=0).round(6).tolist()),
        units=DEGREES if frame.in_degrees else _unit(frame.unit_m),
        z_units=_unit(header.vertical_m),
        has_color=has_color,
        files=len(files.tiles),
        flown=header.flown,
        notes=header.notes,
    )


def _unit(unit_m: float) -> str:
    return unit_of_size(unit_m) or f"{unit_m:g} m"
