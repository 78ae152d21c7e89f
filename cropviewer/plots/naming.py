"""IDs for plots that are drawn by hand."""

import re
from collections.abc import Container


def next_plot_id(previous: str, taken: Container[str]) -> str:
    """The free ID that follows `previous`: A-009 leads to A-010."""
    match = re.fullmatch(r"(.*?)([0-9]{1,9})([^0-9]*)", previous)
    before, digits, after = match.groups() if match else ("", "0", "")
    number = int(digits) + 1
    while (plot_id := f"{before}{number:0{len(digits)}}{after}") in taken:
        number += 1
    return plot_id
