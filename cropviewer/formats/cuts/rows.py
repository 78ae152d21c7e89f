"""The rows of a table of cuts: which can be used, and whether together they are believable."""

import datetime
import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cropviewer.core.cuts import ChoiceError, Weight
from cropviewer.core.readings import ReadingRow
from cropviewer.formats.cells import WORKBOOKS, Stored
from cropviewer.formats.cuts.labels import Label, read_label
from cropviewer.formats.cuts.sheets import SUMMARY
from cropviewer.formats.id_columns import is_sample_label
from cropviewer.formats.tables import Row, Table, is_number, plain_name

USUAL_MOST_G_M2: dict[Weight, int] = {"dry": 8_000, "fresh": 20_000, "": 20_000}  # as a median
MOST_G_M2 = 200_000
_USUAL_LEAST_G_M2 = 25  # for the greatest cut; t/ha taken for g/m2 falls below it
_STRAY_TIMES = 8  # the median of its date, as when a decimal mark has slipped

MISSING = re.compile(r"|n/?a|nan|null|#(n/a|[a-z/0]+[!?])|[-–—.?]+", re.IGNORECASE)
_SUMMARY = re.compile(
    r"\b((sub|grand ?)?totals?|sum|means?|average|avg|median|mittel(wert)?|summe)\b"
    r"|^(sd|se|sem|std|stdev|std\.? ?dev\.?|lsd|cv|min|max|count)\W*$",
    re.IGNORECASE,
)
_PART = re.compile(r"(plant)?(organ|part|fraction|component|tissue|species|trait|variable)(name)?")
_PARTS = re.compile(r"lea(f|ves)|stems?|roots?|grains?|straw|ears?|weeds?", re.IGNORECASE)
_PLACE = re.compile(r"year|season|site|location|trial|experiment|field")
_WHEN = re.compile(
    r"date|day|week|month|stage|bbch|timepoint|^(dap|das|doy|(cut|harvest|sampling)(no|nr|number)?)$"
)


class UnusableRowError(Exception):
    """Its message is the reason why the row is left out."""


def check_row(row: Row, id_column: str, plot_ids: Collection[str]) -> None:
    plot = row.cells[id_column]
    unnamed = plot not in plot_ids and MISSING.fullmatch(plot)
    labels = [
        cell
        for name, cell in row.cells.items()
        if unnamed or is_sample_label(name) or plain_name(name) in ("rep", "replicate")
    ]
    if any(map(_SUMMARY.search, labels if plot in plot_ids else [plot, *labels])):
        raise UnusableRowError(SUMMARY)
    if unnamed:
        raise UnusableRowError("It names no plot.")


def parts_column(table: Table) -> str:
    """The column, if any, that says which part of the crop a row's weight is of."""
    for name in table.columns:
        cells = set(table.cells(name))
        named = _PART.fullmatch(plain_name(name)) and "total" in map(str.casefold, cells)
        if named or sum(bool(_PARTS.fullmatch(cell)) for cell in cells) > 1:
            return name
    return ""


def split_unit(cell: str) -> tuple[str, Label | None]:
    """The number in a cell such as `412 g`, and its unit."""
    if found := re.fullmatch(r"(.*?\d) ?([a-zA-Z].*)", cell):
        label = read_label(found[2])
        if label.stated.mass and not label.words and is_number(found[1]):
            return found[1], label
    return cell, None


class Numbers:
    """The columns are read together, since any of them may tell which mark is the decimal one."""

    def __init__(self, table: Table, columns: Collection[str]) -> None:
        rows = [Row(r.line, {c: split_unit(r.cells[c])[0] for c in columns}) for r in table.rows]
        self._table = replace(table, rows=rows, numeric=tuple(columns))
        self._rows = {row.line: row for row in rows}

    def read(self, line: int, column: str) -> float:
        row = self._rows[line]
        if not (text := row.cells[column]):
            # The workbook's reader gives an empty cell for either.
            error = self._table.path.suffix.lower() in WORKBOOKS
            raise UnusableRowError(f"Its {column} is empty{', or an Excel error' * error}.")
        if not is_number(text):
            raise UnusableRowError(f"Its {column} is '{text}', which is not a number.")
        if (value := self._table.number(row, column)) < 0:
            raise UnusableRowError(f"Its {column} is {text}, which is negative.")
        return value

    def check_thousands(self, columns: Collection[str]) -> None:
        """Beside 856 and 990, 1.234 is no fraction, though a point is usually taken for one."""
        cells = [
            (row, c) for row in self._rows.values() for c in columns if is_number(row.cells[c])
        ]
        if self._table.usual_mark or not any(re.fullmatch(r"\d{3}", r.cells[c]) for r, c in cells):
            return
        for row, column in cells:
            text = row.cells[column]
            if re.fullmatch(r"[1-9]\d?\.\d{3}", text) and not isinstance(text, Stored):
                raise self._table.error(
                    row, f"{column} is '{text}', which could be a fraction or thousands. "
                    "Write it with no thousands separator.",
                )  # fmt: skip


def check_repeats(table: Table, cuts: Sequence[ReadingRow], in_blocks: bool) -> None:
    """Cuts of one plot and day will be averaged, so they must be of the same thing."""
    dated = any(cut.date for cut in cuts)
    telling = [
        name
        for name in table.columns
        if _PART.fullmatch(plain := plain_name(name))
        or _PLACE.fullmatch(plain)
        or (not dated and _WHEN.search(plain))
    ]
    rows = {row.line: row for row in table.rows}
    first: dict[tuple[str, datetime.date | None], Row] = {}
    for cut in cuts:
        row = rows[cut.line]
        earlier = first.setdefault((cut.plot_id, cut.date), row)
        differing = [name for name in telling if earlier.cells[name] != row.cells[name]]
        if earlier is not row and (differing or (in_blocks and not dated)):
            how = f"with another {differing[0]}" if differing else "under another header"
            raise table.error(
                row, f"plot {cut.plot_id} is also on line {earlier.line}, {how}. Give each cut "
                "one row, with the whole crop's weight and a column named date.",
            )  # fmt: skip


def doubts(file: str, cuts: Sequence[ReadingRow], unit: str, weight: Weight) -> Iterator[str]:
    """Notes on what is unusual. What is impossible is an error."""
    values = [cut.value for cut in cuts]
    median = statistics.median(values)
    read = (
        f"Read as {unit}, the median cut of {file} is {median:,.0f} g/m2 ({median / 100:,.0f} t/ha)"
    )
    if median > MOST_G_M2:
        cause = f"{read}, which no crop reaches, so the unit is probably wrong."
        raise ChoiceError("unit", cause, "Check --unit and --cut-area.")
    if median > USUAL_MOST_G_M2[weight]:
        yield f"{read}, which is more than a crop usually weighs. The unit may be wrong."
    elif max(values) < _USUAL_LEAST_G_M2:
        yield (
            f"Read as {unit}, the greatest cut of {file} is only {max(values):.3g} g/m2. "
            "Unless these are seedlings, the unit is wrong."
        )
    if strays := sorted(set(_strays(cuts))):
        yield (
            f"Check line {', '.join(map(str, strays[:8]))} of {file}: "
            f"the weight is over {_STRAY_TIMES} times the median of its date."
        )


def _strays(cuts: Sequence[ReadingRow]) -> Iterator[int]:
    by_date = defaultdict(list)
    for cut in cuts:
        by_date[cut.date].append(cut)
    for same in by_date.values():
        median = statistics.median(cut.value for cut in same)
        yield from (cut.line for cut in same if cut.value > _STRAY_TIMES * median > 0)
