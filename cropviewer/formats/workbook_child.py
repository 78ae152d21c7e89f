"""A script that prints each sheet of a workbook as lines of JSON, for `workbooks.py`.

It imports nothing of ours, so that it starts in a few hundredths of a second.
"""

import json
import sys

from python_calamine import CalamineError, CalamineWorkbook


def _say(value: object) -> None:
    print(json.dumps(value, default=lambda moment: [str(moment)]))


def _print_sheets(path: str) -> None:
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=path[-4:].lower() != ".ods")
            merged = sheet.merged_cell_ranges if path[-4:].lower() != ".ods" else []
            bottom, right = sheet.end or (-1, -1)
            _say({"name": name, "rows": bottom + 1, "columns": right + 1, "merged": merged})
            sys.stdout.flush()
            _say(sheet.to_python(skip_empty_area=False))
            sys.stdout.flush()


if __name__ == "__main__":
    try:
        _print_sheets(sys.argv[1])
    except CalamineError as error:
        _say({"fault": str(error)})
