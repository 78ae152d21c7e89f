"""Writes workbooks in which text stays text."""

import io
import math
import traceback
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, XlsxInputError

from cropviewer.core.errors import InputError
from cropviewer.formats.csv_out import Cell
from cropviewer.formats.files import whole_file

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767

Sheet = tuple[Sequence[str], Iterable[Mapping[str, Cell]]]  # its columns, and its rows


def write_xlsx(path: Path, sheets: Mapping[str, Sheet]) -> None:
    content = io.BytesIO()
    try:
        with Workbook(content, {"constant_memory": True}) as book:
            for name, (columns, rows) in sheets.items():
                _write_sheet(book, name, columns, rows)
    except XlsxInputError as error:
        raise InputError(f"{path.name} cannot be written: {error} Export CSV instead.") from error
    except FileCreateError as error:
        cause = error.args[0]  # the disk's own error
        traceback.clear_frames(cause.__traceback__)  # or the unclosed archive complains at exit
        raise cause from None
    with whole_file(path) as draft:
        draft.write_bytes(content.getvalue())


def _write_sheet(
    book: Any, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]
) -> None:
    if len(columns) > MOST_COLUMNS:
        raise XlsxInputError(f"Excel holds {MOST_COLUMNS:,} columns, and {name} has more.")
    sheet = book.add_worksheet(name)
    # The text format keeps 007 and =A1 as they are even when the user edits the cell.
    text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for place, column in enumerate(columns):
        sheet.set_column(place, place, min(max(len(column) + 2, 11), 40))
        sheet.write_string(0, place, column, bold)
    for line, row in enumerate(rows, start=1):
        if line >= MOST_ROWS:
            raise XlsxInputError(f"Excel holds {MOST_ROWS:,} rows, and {name} has more.")
        for place, value in enumerate(map(row.get, columns)):
            if isinstance(value, str):
                if len(value) > LONGEST_TEXT:
                    raise XlsxInputError(
                        f"Excel's cells hold {LONGEST_TEXT:,} characters, "
                        f"and {columns[place]} has more."
                    )
                if value:
                    sheet.write_string(line, place, value, text)
            elif value is not None and math.isfinite(value):
                sheet.write_number(line, place, value)
