"""Dates as people type them, and as spreadsheets and field apps write them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser

from cropviewer.core.errors import InputError
from cropviewer.formats.cells import Stored
from cropviewer.formats.tables import Row, Table

_TIME = r"\.?(?:(?:T|,? +)\d{1,2}[:.]?\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/._ ](\d{1,2})[-/._ ](\d{1,2})|(\d\d)(\d\d))" + _TIME)
YEAR_LAST = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(\d{4}|\d\d)" + _TIME)
_EXCEL_DAYS = re.compile(r"([2-7]\d{4})([.,]\d+)?")  # a date whose cell lost its format
_EXCEL_EPOCH = date(1899, 12, 30)
_ORDERS = ("dmy", "mdy", "ymd")
_NO_DATE = ("", "na", "n/a", "#n/a", "-")
_ADVICE = "Write the year first, as in 2024-06-30."


def parse_date(text: str) -> date:
    meanings = set(date_meanings(text.strip()).values())
    if len(meanings) != 1:
        raise InputError(f"'{text}' {_doubt(meanings)}")
    return meanings.pop()


def read_dates(table: Table, column: str) -> list[date | None]:
    """A date for each row, or None for an empty cell. The whole column tells day from month."""
    rows: dict[str, Row] = {}  # where each spelling first appears
    for row in table.rows:
        if row.cells[column].casefold() not in _NO_DATE:
            rows.setdefault(row.cells[column], row)
    meanings = {text: date_meanings(text) for text in rows}
    orders = set(_ORDERS)
    for text, row in rows.items():
        if not meanings[text]:
            raise table.error(row, f"{column} is '{text}', which {_doubt(set())}")
        orders &= set(meanings[text])
        if not orders:
            cause = "which has day and month in another order than the dates above it"
            raise table.error(row, f"{column} is '{text}', {cause}. {_ADVICE}")
    dates = {}
    for text, row in rows.items():
        possible = {meanings[text][order] for order in orders}
        if len(possible) > 1:
            raise table.error(row, f"{column} is '{text}', which {_doubt(possible)}")
        dates[text] = possible.pop()
    if swapped := swapped_by_excel(dates):
        raise table.error(
            rows[swapped], f"{column} is {swapped}, but Excel left the dates after the 12th as "
            f"text, so it may have swapped day and month in the others. {_ADVICE}",
        )  # fmt: skip
    return [dates.get(text) for text in table.cells(column)]


def swapped_by_excel(dates: dict[str, date]) -> str:
    """Excel in another country converts 05/03/2024 the wrong way, and leaves 23/03/2024 as text."""
    stored = [text for text in dates if isinstance(text, Stored)]
    left = [text for text in dates if YEAR_LAST.fullmatch(text)]
    if not left or any(dates[t].day <= 12 for t in left) or any(dates[t].day > 12 for t in stored):
        return ""
    return next((text for text in stored if dates[text].day != dates[text].month), "")


def _doubt(meanings: set[date]) -> str:
    if not meanings:
        return f"is not a date. {_ADVICE}"
    return f"could be {' or '.join(f'{d.day} {d:%B %Y}' for d in sorted(meanings))}. {_ADVICE}"


def date_meanings(text: str) -> dict[str, date]:
    """The date under each order of day, month and year that makes one."""
    if not (found := YEAR_LAST.fullmatch(text)):
        with suppress(ValueError, ArithmeticError):
            if 1900 < (only := _plain_date(text)).year < 2200:
                return dict.fromkeys(_ORDERS, only)
        return {}
    first, mark, second, last = found.groups()
    spelled = {"dmy": (last, second, first), "mdy": (last, first, second)}
    if mark == "-" and len(first) == len(last) == 2:
        spelled["ymd"] = first, second, last
    meanings = {}
    for order, (year, month, day) in spelled.items():
        with suppress(ValueError):
            form = "%Y %m %d" if len(year) == 4 else "%y %m %d"
            meanings[order] = datetime.strptime(f"{year} {month} {day}", form).date()
    return meanings


def _plain_date(text: str) -> date:
    """A date that can be read in one way only. A timestamp keeps the day of its own time zone."""
    if found := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in found.groups() if part))
    if found := _EXCEL_DAYS.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(int(found[1]))
    if not any(parser.parserinfo().month(word) for word in re.findall("[A-Za-z]+", text)):
        raise ValueError(text)
    # The parser fills in what the text leaves out, which shows when its defaults differ.
    one, other = (
        parser.parse(text, default=default, dayfirst=True, ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError(text)
    return one
