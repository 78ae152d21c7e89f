"""Leaf area index: one side of the blades, over the ground beneath them. Stems are left out."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from cropviewer.core.errors import InputError

ScannerKind = Literal["airborne", "tripod"]
SCANNER_KINDS: tuple[ScannerKind, ...] = get_args(ScannerKind)
SENSORS = (*SCANNER_KINDS, "photos")


def lai_subject(kind: str) -> str:
    """What a model's card says that it measures."""
    return f"lai-{kind}"


@dataclass(frozen=True)
class Sensing:
    """What the user says of how a survey was made. What is left unsaid is read from its points."""

    sensor: str = ""  # one of SENSORS; a position alone means a tripod
    position: tuple[float, float, float] | None = None  # in the survey's own coordinates and units

    def __post_init__(self) -> None:
        if self.sensor and self.sensor not in SENSORS:
            raise InputError(f"'{self.sensor}' is no sensor. Write one of {', '.join(SENSORS)}.")
        if self.position and self.sensor not in ("", "tripod"):
            raise InputError(
                f"Only a tripod has a position, but the sensor is {self.sensor}. Leave one out."
            )
        if self.position and not all(map(math.isfinite, self.position)):
            raise InputError("A scanner's position is three numbers: x, y and z.")

    def __bool__(self) -> bool:
        return bool(self.sensor or self.position)


@dataclass(frozen=True)
class PlotLai:
    """Named as the table's columns are. None is unknown."""

    lai: float | None = None
    lai_low: float | None = None
    lai_high: float | None = None
    lai_beer_lambert: float | None = None
    flags: tuple[str, ...] = ()
    model: str = ""  # its card's ID
    sensor: str = ""  # that the survey was taken to be from
    problem: str = ""  # why no plot of the survey has a value, and what to do
