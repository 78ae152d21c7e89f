"""Which column of a table names the plots."""

import re
from collections.abc import Collection, Sequence

from cropviewer.core.books import pair_ids
from cropviewer.core.errors import InputError
from cropviewer.formats.tables import Table, is_number, plain_name

PLOT_ID = (
    "plot_id", "plot", "plot_name", "plot_number", "plot_no", "plot_num", "plot_nr", "plot_code",
    "plot_label", "plots", "id_plot", "observation_unit_name", "unique_id", "parcela", "parcelle",
    "parzelle",
)  # fmt: skip
ANY_ID = ("id", "name", "label")

_NUMBERED = r"(id|no|nr|num|number|name|code)?"
# Columns that place a plot in the trial: they count from 1, so they match plot numbers by chance.
_DESIGN = re.compile(
    r"(block|blk|bloc|iblock|rep|replicate|replication|row|range|col|column|pass|bed|entry"
    r"|treatment|trt|trial|experiment|site|location|field|year|season|genotype|geno|variety"
    r"|cultivar|accession|germplasm|line|hybrid|pedigree)" + _NUMBERED
)
_SERIAL = re.compile(r"|n|s?no|nr|number|index|order|rank|serial|fid|objectid|column\d+|x|unnamed0")
# `Ear number` is left out, being more often a count than a label.
_SAMPLE = re.compile(
    rf"(sub)?(sample|plant|quadrat|reading){_NUMBERED}|(ear|stem|tiller|leaf)(id)?"
)
_BOOKKEEPING = re.compile(
    r"(rep|repeat|replicate|block)\d*|notes?|comments?|remarks?|time|type|operator|observer|instrument"
)


class IdColumnError(InputError):
    """The user has to say which of `choices` holds the plot IDs."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


def is_design(column: str) -> bool:
    return bool(_DESIGN.fullmatch(plain_name(column)))


def is_sample_label(column: str) -> bool:
    return bool(_SAMPLE.fullmatch(plain_name(column)))


def is_serial(column: str) -> bool:
    return bool(_SERIAL.fullmatch(plain_name(column)))


def is_bookkeeping(column: str) -> bool:
    """Whether it tells of the taking of a reading, and is no trait of the plot."""
    kept = _BOOKKEEPING.fullmatch(plain_name(column))
    return is_serial(column) or is_sample_label(column) or bool(kept)


def named_column(table: Table, name: str) -> str:
    """The column that the user asked for."""
    if name in table.columns:
        return name
    if found := table.find([name]):
        return found[0]
    raise _ask(table, f"has no column named {name}", table.columns)


def layout_id_column(table: Table) -> str | None:
    """None if no column could name the plots."""
    # GIS programs add an `id` that nobody fills in.
    spelled = [name for name in table.find(PLOT_ID) if any(table.cells(name))]
    spelled += [name for name in table.find(ANY_ID) if set(table.cells(name)) - {"", "0"}]
    if spelled:
        twins = [*table.find([spelled[0]]), *table.find([f"{spelled[0]}_2"])]
        return _only(table, [name for name in twins if any(table.cells(name))])
    choices = [name for name in table.columns if not is_serial(name) and _could_name(table, name)]
    if choices and not grid_names(table):
        raise _ask(table, "has no column named plot_id", choices)
    return None


def check_unique(table: Table, column: str, chosen: bool) -> None:
    """Refuses an ID used twice. If the column was our guess, the user may know a better one."""
    seen = set()
    for row in table.rows:
        if (plot_id := table.text(row, column)) in seen:
            cause = f"plot {plot_id} appears twice. Give each plot its own ID"
            others = table.columns if column in table.find(ANY_ID) else table.find(PLOT_ID)
            choices = [name for name in others if not chosen and _could_name(table, name)]
            if not choices:
                raise table.error(row, f"{cause}.")
            error = table.error(row, f"{cause}, or take the IDs from {' or '.join(choices)}.")
            raise IdColumnError(str(error), choices)
        seen.add(plot_id)


def grid_names(table: Table) -> list[str]:
    """IDs such as R2C7, if the table gives each plot a row and a column of its own."""
    rows, ranges = table.find(("row", "row_number")), table.find(("range", "range_number"))
    columns = table.find(("col", "column", "col_number"))
    axes = [found[0] for found in (ranges, rows, columns) if found][-2:]
    if len(axes) < 2 or not all(all(table.cells(axis)) for axis in axes):
        return []
    names = [f"R{row.cells[axes[0]]}C{row.cells[axes[1]]}" for row in table.rows]
    return names if len(set(names)) == len(names) else []


def book_id_column(table: Table, plot_ids: Collection[str]) -> str:
    """The column that names the most plots, of those that would not do so by chance."""
    typed = {name: set(table.cells(name)) - {""} for name in table.columns}
    hits = {name: pair_ids(ids, plot_ids) for name, ids in typed.items()}
    spelled = [n for n in table.find(PLOT_ID) if typed[n]]
    spelled = spelled or [n for n in table.find(ANY_ID) if typed[n]]

    def fits(name: str) -> bool:
        return len(hits[name]) >= 0.9 * max(len(typed[name]), len(plot_ids) / 2, 1)

    def is_telling(name: str) -> bool:
        if is_design(name) or is_sample_label(name) or not hits[name]:
            return False
        if not all(hit.isdecimal() for hit in hits[name]):
            return 2 * len(hits[name]) >= min(len(typed[name]), len(plot_ids))
        counts_from_one = min(map(int, hits[name])) < 100
        return fits(name) and not (counts_from_one and (spelled or is_serial(name)))

    likely = spelled + [name for name in table.columns if name not in spelled and is_telling(name)]
    choices = sorted((name for name in typed if typed[name]), key=lambda name: -len(hits[name]))
    if not likely:
        raise _ask(table, "has no column named plot_id, nor one that plainly holds IDs", choices)
    best = max(likely, key=lambda name: len(hits[name]))
    rivals = [name for name in choices if len(hits[name]) > len(hits[best]) and fits(name)]
    if rivals and 2 * len(hits[best]) < len(typed[best]):
        raise _ask(table, f"matches the layout better by {rivals[0]} than by {best}", choices)
    if not hits[best]:
        return best
    return _only(table, [name for name in likely if len(hits[name]) == len(hits[best])])


def _only(table: Table, columns: list[str]) -> str:
    if any(table.cells(name) != table.cells(columns[0]) for name in columns):
        raise _ask(table, "has two columns that could name the plots, and they disagree", columns)
    return columns[0]


def _could_name(table: Table, column: str) -> bool:
    cells = table.cells(column)
    measured = any(is_number(cell) and not cell.isdecimal() for cell in cells)
    return all(cells) and len(set(cells)) == len(cells) and not measured


def _ask(table: Table, cause: str, choices: Sequence[str]) -> IdColumnError:
    listed = ", ".join(choices[:12]) + (", ..." if len(choices) > 12 else "")
    advice = f"Say which column holds the plot IDs: {listed}." if choices else "Add a plot_id."
    return IdColumnError(f"{table.path.name} {cause}. {advice}", choices)
