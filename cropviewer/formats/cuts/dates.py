"""The dates of cuts. Each row is read by itself, and what stays in doubt is put to the user."""

import re
from calendar import isleap
from collections.abc import Collection, Iterable, Iterator
from datetime import date

from cropviewer.core.cuts import ChoiceError, CutChoices
from cropviewer.core.errors import InputError
from cropviewer.core.readings import MOST_DAYS
from cropviewer.formats.cells import Stored
from cropviewer.formats.dates import YEAR_LAST, date_meanings, swapped_by_excel
from cropviewer.formats.tables import is_number

YEARS = 1950, 2199

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NAMED = rf"(?:{_DAY}[-. /]{{0,2}}{_MONTH}|{_MONTH}[-. /]{{0,2}}{_DAY})"
_NO_YEAR = re.compile(rf"{_NAMED}\.?|(\d\d?/\d\d?|\d\d?\.\d\d?(?=\.))\.?", re.IGNORECASE)
_WITHIN_TEXT = re.compile(
    r"(?<![0-9])(?:\d{4}[-/. ]\d\d?[-/. ]\d\d?(?: 00:00:00)?|20\d\d[01]\d[0-3]\d"
    r"|\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)|\d\d?/\d\d?|\d\d?\.\d\d?\."
    rf"|(?<![a-z]){_NAMED}(?:[-., /]{{1,2}}(?:\d{{4}}|\d\d))?)(?![0-9a-z])",
    re.IGNORECASE,
)
_LEAP_YEAR = 2000

_Meanings = dict[str, date]  # under each order of day, month and year that makes a date


def split_date(heading: str) -> tuple[str, str]:
    """The date in a heading such as `DW 25-Jan (g)`, if it has one, and the rest."""
    if isinstance(heading, Stored) and date_meanings(heading):
        return heading, ""
    spaced = re.sub(r"^X(?=\d)|_", " ", heading)  # R puts an X before a name that is a date
    for found in _WITHIN_TEXT.finditer(spaced):
        if _meanings(found[0], _LEAP_YEAR):
            return found[0], " ".join(f"{spaced[: found.start()]} {spaced[found.end() :]}".split())
    return "", heading


def looks_like_date(text: str) -> bool:
    return not is_number(text) and bool(_meanings(text, _LEAP_YEAR))


def settle_dates(
    file: str, texts: Iterable[str], choices: CutChoices, surveyed: Collection[date]
) -> dict[str, date | str]:
    """The date that each text means, or the reason why it has none."""
    if choices.year is not None and not YEARS[0] <= choices.year <= YEARS[1]:
        raise InputError(f"{choices.year} is not a year of cuts. Give all of its four digits.")
    meanings = {text: _meanings(text, _LEAP_YEAR) for text in dict.fromkeys(texts)}
    dates = dict(_ordered(file, {t: m for t, m in meanings.items() if m}, choices.day_first))
    if doubted := swapped_by_excel(dates):
        dates |= _unswapped(file, dates, dates[doubted], choices.swapped)
    yearless = {text: day for text, day in dates.items() if _lacks_year(text)}
    unread: dict[str, date | str] = dict.fromkeys(meanings, "is not a date")
    return unread | dates | _with_years(file, yearless, choices.year, surveyed)


def _lacks_year(text: str) -> bool:
    return bool(_NO_YEAR.fullmatch(text))


def _with_year(text: str, year: int) -> str:
    if not (found := _NO_YEAR.fullmatch(text)):
        return text
    return f"{found[1]}{'/' if '/' in text else '.'}{year}" if found[1] else f"{text} {year}"


def _meanings(text: str, year: int) -> _Meanings:
    return date_meanings(_with_year(text, year))


def _ordered(
    file: str, meanings: dict[str, _Meanings], day_first: bool | None
) -> Iterator[tuple[str, date]]:
    """23/03/2021 settles 03/04/2021, but 23.03.2021 does not: another person may have typed it."""
    spellings: dict[str, dict[str, _Meanings]] = {}
    for text, possible in meanings.items():
        found = YEAR_LAST.fullmatch(_with_year(text, _LEAP_YEAR))
        spellings.setdefault(found[2] if found else "", {})[text] = possible
    said = "dmy" if day_first else "mdy"
    asked, against = False, ""
    for texts in spellings.values():
        shared = set.intersection(*map(set, texts.values()))
        for text, possible in texts.items():
            days = {possible[order] for order in shared or possible}
            if len(days) > 1 and (day_first is None or said not in (shared or possible)):
                raise _ask_order(file, text, days)
            asked |= len(days) > 1
            against = against or (text if said not in possible else "")
            yield text, days.pop() if len(days) == 1 else possible[said]
    if day_first is not None and against and not asked:
        first = "day" if day_first else "month"
        raise ChoiceError(
            "day_first",
            f"{file} has the date {against}, which does not put the {first} first.",
            f"Leave out --dates {first}-first, or correct that date.",
        )


def _ask_order(file: str, text: str, days: set[date]) -> ChoiceError:
    either = " or ".join(_spelled(day, not _lacks_year(text)) for day in sorted(days))
    advice = "Give --dates day-first or --dates month-first."
    return ChoiceError("day_first", f"In {file}, {text} could be {either}.", advice)


def _unswapped(
    file: str, dates: dict[str, date], doubted: date, swapped: bool | None
) -> dict[str, date]:
    if swapped is None:
        raise ChoiceError(
            "swapped",
            f"Excel left the dates of {file} after the 12th as text, so it may have swapped day "
            f"and month in the others: {_spelled(doubted)} may be {_spelled(_swap(doubted))}.",
            "Give --dates swapped to swap them back, or --dates as-stored.",
        )
    return {text: _swap(day) for text, day in dates.items() if swapped and isinstance(text, Stored)}


def _with_years(
    file: str, dates: dict[str, date], year: int | None, surveyed: Collection[date]
) -> dict[str, date | str]:
    years = [year] if year else sorted({day.year + more for day in surveyed for more in (-1, 0, 1)})
    fitting = {
        text: [
            day
            for day in _in_years(bare, years)
            if year or any(abs(day - survey).days <= MOST_DAYS for survey in surveyed)
        ]
        for text, bare in dates.items()
    }
    doubts = [text for text, days in fitting.items() if len(days) > 1]
    if doubts or (fitting and not year and not any(fitting.values())):
        cause = f"In {file}, {[*doubts, *fitting][0]} has no year, and the surveys do not tell it."
        raise ChoiceError("year", cause, "Give --year, or write the years in.")
    lost = f"is not a day of {year}" if year else "has no year, and is near no survey"
    return {text: days[0] if days else lost for text, days in fitting.items()}


def _in_years(day: date, years: Iterable[int]) -> list[date]:
    leap_day = (day.month, day.day) == (2, 29)
    return [day.replace(year=year) for year in years if not leap_day or isleap(year)]


def _swap(day: date) -> date:
    return date(day.year, day.day, day.month)


def _spelled(day: date, with_year: bool = True) -> str:
    return f"{day.day} {day:%B}" + f" {day.year}" * with_year
