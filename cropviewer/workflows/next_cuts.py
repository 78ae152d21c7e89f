"""What suggesting the next cuts needs to know of those that were taken."""

import datetime
from collections.abc import Collection, Iterable

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.readings import plots_named


def check_count(count: int) -> None:
    if count < 1:
        raise InputError("Ask for at least one plot to cut.")


def plots_cut(
    files: Iterable[Cuts], plot_ids: Collection[str], date: datetime.date | None
) -> tuple[set[str], set[str]]:
    """Those that were cut for the survey of that date, and those that were ever cut."""
    now, ever, rows = set(), set(), [row for file in files for row in file.readings.rows]
    named = plots_named({row.plot_id for row in rows}, plot_ids)
    for row in rows:
        if plot_id := named.get(row.plot_id):
            ever.add(plot_id)
            if not (date and row.date) or abs(date - row.date).days <= NEAR_DAYS:
                now.add(plot_id)
    return now, ever
