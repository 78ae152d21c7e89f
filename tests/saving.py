"""Saves tables as other programs would."""

import openpyxl


def save(folder, text, encoding="utf-8", name="table.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def save_workbook(folder, *sheets, merged=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"
