"""The options that say how a table of cuts is to be read."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cropviewer.core.cuts import CutChoices


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    SWAPPED = "swapped"
    AS_STORED = "as-stored"


CutsOption = Annotated[Path, Option(help="A table of plot_id, biomass_g_m2, and maybe date.")]
ValueColumnOption = Annotated[str | None, Option(help="The cuts' column of biomass.")]
UnitOption = Annotated[
    str | None, Option(help="The cuts' unit: g/m2, kg/ha, t/ha..., or g or kg with --cut-area.")
]
CutAreaOption = Annotated[float | None, Option(help="The area of one cut (m2).")]
WeightOption = Annotated[str | None, Option(help="Whether the cuts were weighed dry or fresh.")]
CutIdColumnOption = Annotated[str | None, Option(help="The cuts' column of plot IDs.")]
DateColumnOption = Annotated[str | None, Option(help="The cuts' column of dates.")]
DatesOption = Annotated[
    DateOrder | None, Option(case_sensitive=False, help="How to read a date such as 03/04/2021.")
]
YearOption = Annotated[int | None, Option(help="The year of dates such as 25-Jan.")]
SheetOption = Annotated[str | None, Option(help="The workbook's sheet that holds the cuts.")]


def cut_choices(given: Mapping[str, Any]) -> CutChoices:
    """From a command's parameters, which have the names of these options and default to None."""
    return CutChoices(
        given["value_column"],
        given["unit"],
        given["cut_area"],
        given["weight"],
        given["cut_id_column"],
        given["date_column"],
        {DateOrder.DAY_FIRST: True, DateOrder.MONTH_FIRST: False}.get(given["dates"]),
        given["year"],
        given["sheet"],
        {DateOrder.SWAPPED: True, DateOrder.AS_STORED: False}.get(given["dates"]),
    )
