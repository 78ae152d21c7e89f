"""Refuses a file that is past a limit, before the memory or the time is spent on it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from cropviewer.core import limits
from cropviewer.core.errors import InputError

_BLOCK = 1 << 18


def check_file(path: Path, largest_mb: int) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name.")
    if path.stat().st_size > largest_mb * 1e6:
        raise InputError(
            f"{path.name} is over {largest_mb:,} MB. "
            "Save only what is needed, in a file of its own."
        )


def check_table(path: Path, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, limits.TABLE_ROWS, "rows"),
        (columns, limits.TABLE_COLUMNS, "columns"),
        (rows * columns, limits.TABLE_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{path.name} makes a table of over {most:,} {what}. "
                "Keep only this trial's, and delete any cell that lies far from the others."
            )


def lines_of(path: Path, file: TextIO) -> Iterator[str]:
    """Without their endings. A copy that broke off can leave gigabytes of zeros, as one line."""
    longest = limits.LINE_MB * 1_000_000
    while block := file.read(_BLOCK):
        if len(rest := file.readline(longest)) == longest:
            raise InputError(
                f"{path.name} has a line of over {limits.LINE_MB} MB, so it is damaged or is not "
                "text. Copy or export it again."
            )
        yield from (block + rest).removesuffix("\n").split("\n")
