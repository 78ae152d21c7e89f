"""Cuts: plants that the user harvested from a known area, and weighed."""

import datetime
from dataclasses import dataclass
from typing import Literal

from cropviewer.core.errors import InputError
from cropviewer.core.readings import Readings

Weight = Literal["dry", "fresh", ""]  # empty if nobody said which
Taken = tuple[str, datetime.date | None]  # a cut's plot, as typed, and its date


@dataclass(frozen=True)
class CutChoices:
    """What the user may say about a table of cuts. What is left as None is taken from the table."""

    value_column: str | None = None
    unit: str | None = None  # g/m2, kg/ha, t/ha and the like, or g or kg with an area
    area_m2: float | None = None  # of one cut
    weight: str | None = None  # dry or fresh
    id_column: str | None = None
    date_column: str | None = None  # empty if the cuts are to have no dates
    day_first: bool | None = None  # whether 03/04/2021 is in April
    year: int | None = None  # of dates such as 25-Jan
    sheet: str | None = None
    swapped: bool | None = None  # whether Excel swapped day and month in the dates that it stored


class ChoiceError(InputError):
    """The table leaves one of the `CutChoices` open, or contradicts it."""

    def __init__(self, choice: str, cause: str, advice: str) -> None:
        super().__init__(choice, cause, advice)
        self.choice, self.cause, self.advice = choice, cause, advice

    def __str__(self) -> str:
        """The advice names options of the command line, so the window shows only the cause."""
        return f"{self.cause} {self.advice}"


@dataclass(frozen=True)
class Cuts:
    readings: Readings  # in g/m2
    weight: Weight = ""
    area_m2: float | None = None  # of one cut, if it is known and the same for all

    @property
    def name(self) -> str:
        return self.readings.name

    @property
    def taken(self) -> list[Taken]:
        return [(row.plot_id, row.date) for row in self.readings.rows]
