"""The options that say how a table of cuts is to be read."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from cropviewer.core.cuts import CutChoices

_UNIT = "The cuts' unit: g/m2, kg/ha, t/ha..., or g or kg with --cut-area."
_DATES = "How to read a date such as 03/04/2021."

WithinDaysOption = Annotated[int, Option(help="The most from a cut to its survey.")]


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    SWAPPED = "swapped"
    AS_STORED = "as-stored"


def cut_choices(
    value_column: Annotated[str | None, Option(help="The cuts' column of biomass.")] = None,
    unit: Annotated[str | None, Option(help=_UNIT)] = None,
    cut_area: Annotated[float | None, Option(help="The area of one cut (m2).")] = None,
    weight: Annotated[str | None, Option(help="How the cuts were weighed: dry or fresh.")] = None,
    cut_id_column: Annotated[str | None, Option(help="The cuts' column of plot IDs.")] = None,
    date_column: Annotated[str | None, Option(help="The cuts' column of dates.")] = None,
    dates: Annotated[DateOrder | None, Option(case_sensitive=False, help=_DATES)] = None,
    year: Annotated[int | None, Option(help="The year of dates such as 25-Jan.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet that holds the cuts.")] = None,
) -> CutChoices:
    day_first = {None: None, DateOrder.DAY_FIRST: True, DateOrder.MONTH_FIRST: False}.get(dates)
    swapped = {None: None, DateOrder.SWAPPED: True, DateOrder.AS_STORED: False}.get(dates)
    return CutChoices(
        value_column, unit, cut_area, weight, cut_id_column, date_column, day_first, year, sheet,
        swapped,
    )  # fmt: skip
