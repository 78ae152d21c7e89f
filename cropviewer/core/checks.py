"""Known sizes that ears are checked against: the user's calipers, and a reference ball."""

from dataclasses import dataclass
from typing import Literal

from cropviewer.core.capture import Intrinsics
from cropviewer.core.errors import InputError

Size = Literal["length", "width"]
SIZES: tuple[Size, ...] = "length", "width"
BALL_MM = 10, 500


@dataclass(frozen=True)
class CaliperRow:
    """One row of the user's table. It names an ear by its capture, or else by plot and plant."""

    line: int
    capture: str = ""
    plot_id: str = ""
    plant_id: str = ""
    ear: int | None = None
    husk: str = ""
    length_m: tuple[float, ...] = ()  # each repeat
    width_m: tuple[float, ...] = ()
    # Which size a diameter is depends on the crop, which may be changed after the table is read.
    diameter_m: tuple[float, ...] = ()
    largest_m: tuple[float, ...] = ()
    smallest_m: tuple[float, ...] = ()

    def readings_m(self, size: Size) -> tuple[float, ...]:
        return self.length_m if size == "length" else self.width_m


@dataclass(frozen=True, order=True)
class LeftOut:
    line: int
    reason: str


@dataclass(frozen=True)
class Calipers:
    name: str
    rows: tuple[CaliperRow, ...]
    left_out: tuple[LeftOut, ...] = ()  # in reading the file
    applied: bool = False  # the user wants the sizes corrected by them


@dataclass(frozen=True)
class BallResult:
    diameter_m: float | None
    margin: float = 0.0  # the diameter's logarithm lies within this 9 times in 10
    camera: Intrinsics | None = None
    flags: tuple[str, ...] = ()
    problem: str = ""  # why there is no diameter


@dataclass(frozen=True)
class BallView:
    capture: str
    true_m: float
    result: BallResult | None  # None until it has been measured
    applied: bool = False


def ball_diameter_m(diameter_mm: float) -> float:
    if not BALL_MM[0] <= diameter_mm <= BALL_MM[1]:
        raise InputError(
            f"A ball's diameter is in millimetres, from {BALL_MM[0]} to {BALL_MM[1]}, "
            f"not {diameter_mm:g}."
        )
    return diameter_mm / 1000
