"""Writes tables that open correctly in Excel, R and pandas."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cropviewer.formats.files import whole_file

Cell = str | int | float | None

_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)\s*[=+@-]")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    content = text.getvalue()
    with whole_file(path) as draft:
        # Excel needs the byte order mark to read accents; without accents it only gets in the way.
        draft.write_bytes(content.encode("ascii" if content.isascii() else "utf-8-sig"))


def _cell(value: Cell) -> Cell:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
