"""Which sheet of a file holds the cuts, and which of its columns are their weights and dates."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cropviewer.core.cuts import ChoiceError, CutChoices, Weight
from cropviewer.core.errors import InputError
from cropviewer.formats.book_entries import DATE
from cropviewer.formats.cuts.dates import looks_like_date
from cropviewer.formats.cuts.labels import read_label
from cropviewer.formats.cuts.sheets import Series, Sheet
from cropviewer.formats.id_columns import ANY_ID, PLOT_ID, is_bookkeeping, is_design
from cropviewer.formats.tables import Table, plain_name

_OURS = "biomass_g_m2"
_CUTTING = r"(?:cut(?:ting)?|sampl(?:e|ed|ing)|harvest(?:ed)?|biomass|collect(?:ed|ion)|quadrat)"
_FORMAT = r"(?:ddmmy+|mmddy+|y+mmdd)?"
_DATE = re.compile(
    rf"(?:{_CUTTING}*date(?:of)?{_CUTTING}*|{_CUTTING}on"
    rf"|{'|'.join(map(plain_name, DATE))}){_FORMAT}"
)
_OTHER_EVENT = re.compile(
    r"sow|plant|seed|drill|emerg|flower|anthes|head|silk|matur|entered|edit|modif|weigh|dried",
    re.IGNORECASE,
)
_AREA = re.compile(rf"(?:{_CUTTING}|frame)*(?:area|size)(?:of)?{_CUTTING}*(?:in)?")


def holds_cuts(sheet: Sheet) -> bool:
    """Undated biomass beside genotypes or other traits is a field book's."""
    if not any(series.label.is_biomass for series in sheet.series):
        return False
    if any(_is_date(name) for name in sheet.headings):
        return True
    if any(series.is_wide and series.label.is_biomass for series in sheet.series):
        return True
    ours = {plain_name(name) for name in (*PLOT_ID, *ANY_ID, "unit", "units")}
    return all(
        series.label.is_weighed or is_bookkeeping(heading) or is_area(heading)
        for series in sheet.series
        if plain_name(heading := sheet.headings.get(series.name, series.name)) not in ours
    )


def likely_sheets(sheets: Sequence[Sheet], value_column: str | None = None) -> list[Sheet]:
    def promise(sheet: Sheet) -> tuple[bool, ...]:
        labels = [series.label for series in sheet.series]
        wide = any(series.is_wide and len(series.columns) > 1 for series in sheet.series)
        return (
            bool(value_column and _named(sheet.series, value_column)),
            sheet.names_plots,
            wide or any(label.is_biomass for label in labels),
            any(label.is_weighed for label in labels),
        )

    best = max(map(promise, sheets))
    return [sheet for sheet in sheets if promise(sheet) == best]


def chosen_sheet(path: Path, sheets: Sequence[Sheet], choices: CutChoices) -> Sheet:
    if not sheets:
        raise InputError(
            f"{path.name} has no header with rows under it. It must name plot_id and {_OURS}."
        )
    likely = likely_sheets(sheets, choices.value_column)
    if not sheets[0].name:
        return max(likely, key=lambda sheet: len(sheet.headings))
    if asked := choices.sheet:
        found = [sheet for sheet in sheets if sheet.name.casefold() == asked.casefold()]
        cause, likely = f"{path.name} has no table in a sheet named {asked}.", list(sheets)
    else:
        found, cause = likely, f"Several sheets of {path.name} could hold the cuts."
    if len(found) != 1:
        raise ChoiceError("sheet", cause, _give("--sheet", (sheet.name for sheet in likely)))
    return found[0]


def numeric_series(sheet: Sheet, id_column: str) -> list[Series]:
    """Those that could be asked for, the likelier first."""
    table = sheet.table
    filled = [
        series
        for series in sheet.series
        if series.name != id_column
        and not _is_date(series.name)
        and any(re.match(r"[-+−.,]?\d", cell) for c in series.columns for cell in table.cells(c))
    ]
    return sorted(filled, key=lambda one: (not one.label.is_biomass, not _could_be(one)))


def chosen_series(sheet: Sheet, id_column: str, asked: str | None, weight: Weight) -> Series:
    numeric, file = numeric_series(sheet, id_column), sheet.path.name
    possible = [series for series in numeric if _could_be(series)]
    if asked:
        found = _named(sheet.series, asked)
        cause = f"{file} has {'several columns' if found else 'no column'} named {asked}."
    else:
        found = _plainly(possible, weight)
        cause = f"In {file}, the biomass could be {' or '.join(one.name for one in found[:6])}."
        cause = cause if found else f"No column of {file} is plainly the crop's biomass."
    if len(found) == 1 and found[0].label.is_share:
        cause, found = f"In {file}, {found[0].name} is a share or a spread, not a weight.", []
    if [series.name for series in found] == [id_column]:
        cause, found = f"In {file}, {id_column} holds the plots' IDs, not their weights.", []
    if len(found) == 1:
        return found[0]
    if not numeric:
        raise InputError(f"{file} has no column of weights. Add one named {_OURS}.")
    listed = found or possible or [one for one in numeric if not is_design(one.name)] or numeric
    advice = _give("--value-column", (series.name for series in listed))
    if not asked and sorted(series.label.weight for series in found) == ["dry", "fresh"]:
        advice = "Give --weight dry or --weight fresh, or name one with --value-column."
    raise ChoiceError("value_column", cause, advice)


def chosen_dates(table: Table, asked: str | None, taken: Iterable[str]) -> str:
    """Empty if the table has no column of dates."""
    others = [name for name in table.columns if name not in set(taken)]
    if asked is not None:
        if not asked or (found := [asked] if asked in others else table.find([asked])):
            return asked and found[0]
        cause = f"{table.path.name} has no column named {asked}."
        raise ChoiceError("date_column", cause, _give("--date-column", date_columns(table, taken)))
    possible = [name for name in date_columns(table, taken) if not _OTHER_EVENT.search(name)]
    named = [name for name in possible if _is_date(name)]
    if named and all(table.cells(name) == table.cells(named[0]) for name in named):
        return named[0]
    if not possible:
        return ""
    cause = f"It is not plain which column of {table.path.name} holds the dates of the cuts."
    raise ChoiceError("date_column", cause, _give("--date-column", [*(named or possible), '""']))


def date_columns(table: Table, taken: Iterable[str]) -> list[str]:
    """By their names, or else by their first cells."""
    firsts = {name: [*filter(None, table.cells(name))][:3] for name in table.columns}
    return [
        name
        for name, cells in firsts.items()
        if cells
        and name not in set(taken)
        and (_is_date(name) or re.search(r"(?i)\bdate", name) or all(map(looks_like_date, cells)))
    ]


def is_area(heading: str) -> bool:
    """Of the cut. That of the plot or of the leaves is not."""
    label = read_label(heading)
    words = "".join(label.words)
    sized = re.fullmatch(_CUTTING, words) and label.stated.per and not label.stated.mass
    return bool(_AREA.fullmatch(words) and ("area" in words or label.stated.per) or sized)


def _is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(plain_name(name)))


def _could_be(series: Series) -> bool:
    return series.label.is_weighed or (series.is_wide and not series.label.words)


def _plainly(possible: list[Series], weight: Weight) -> list[Series]:
    def is_plain(series: Series) -> bool:
        # Beside a yield, DM with no unit is its dry matter content.
        bare = series.label.words in (("dm",), ("dry", "matter")) and not series.label.stated.mass
        if bare and len(possible) > 1:
            return False
        return series.label.is_biomass or (series.is_wide and not series.label.words)

    plain = [series for series in possible if is_plain(series)]
    ours = [series for series in plain if plain_name(series.label.text) == plain_name(_OURS)]
    stated = [series for series in plain if weight and series.label.weight == weight]
    unstated = [series for series in plain if weight and not series.label.weight]
    return ours or stated or unstated or plain


def _named(among: list[Series], asked: str) -> list[Series]:
    """By its name, however that is written, or by its name less the unit."""
    plain = plain_name(asked)
    return (
        [series for series in among if series.name == asked]
        or [
            series
            for series in among
            if not series.label.is_share
            and plain in (plain_name(series.name), plain_name(series.label.text))
        ]
        or [s for s in among if not s.label.is_share and plain == "".join(s.label.words)]
        or [series for series in among if plain_name(series.name) == plain]
        or [Series(n, s.label, {n: s.columns[n]}) for s in among for n in s.columns if n == asked]
    )


def _give(option: str, names: Iterable[str]) -> str:
    listed = list(names)
    shown = ", ".join(listed[:12]) + ", ..." * (len(listed) > 12)
    return f"Give {option} with one of: {shown}." if listed else f"Leave out {option}."
