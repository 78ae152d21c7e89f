"""A plot's laser returns, and what their gaps tell of the foliage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.lai import ScannerKind
from cropviewer.core.plots import Bounds

CUT_M = 0.07  # foliage starts here; soil, clods and range noise lie under it
SPHERICAL_G = 0.5  # the mean shadow of a unit of leaf area, if leaves face every way alike

Keeps = Callable[[Floats, Floats], Mask]  # whether places, as along and across, are to count


@dataclass(frozen=True)
class Returns:
    """Every return over some land, in its plot's frame. Thinning them would falsify the gaps."""

    along: Floats
    across: Floats
    z: Floats  # the elevation
    height: Floats  # above the ground
    share: Floats  # of its pulse: one over the pulse's number of returns
    angle_deg: Floats  # from straight down, unsigned; NaN if it was not recorded

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, rows: Ints) -> "Returns":
        return Returns(*(values.take(rows) for values in vars(self).values()))


@dataclass(frozen=True)
class Gaps:
    """The first three fields have a row for each of a tile's returns."""

    beam_m2: Floats  # the cross-section of the pulses' share of space
    light: Floats  # the share of the pulses that get as far into the canopy
    shadow: Floats  # of the foliage that it stands for, seen or hidden, per unit of ground
    summary: Floats  # of the whole tile, scaled for a network
    lights: Floats  # maps of how many pulses reach each storey; from above, the returns tell it
    seen: float  # the share of the canopy's volume that the scanner can judge
    # For some rows: their beams' directions (n, 3), and features (n, 3) of the gaps around them.
    around: Callable[[Ints], tuple[Floats, Floats]]


class View(Protocol):
    """How a scanner saw a plot."""

    @property
    def kind(self) -> ScannerKind: ...

    def gaps(self, returns: Returns, tile: Bounds, top_m: float, keeps: Keeps) -> Gaps:
        """In `tile`, east is along the plot and north is across it."""
