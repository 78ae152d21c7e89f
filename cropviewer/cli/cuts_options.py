"""The options that say how a table of cuts is to be read."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from cropviewer.core.cuts import CutChoices


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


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


def cut_choices(
    *,
    value_column: str | None,
    unit: str | None,
    cut_area: float | None,
    weight: str | None,
    cut_id_column: str | None,
    date_column: str | None,
    dates: DateOrder | None,
    year: int | None,
    sheet: str | None,
) -> CutChoices:
    """Each argument has the name of its option, and every option's default is None."""
    day_first = None if dates is None else dates is DateOrder.DAY_FIRST
    return CutChoices(
        value_column, unit, cut_area, weight, cut_id_column, date_column, day_first, year, sheet
    )
