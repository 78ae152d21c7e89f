"""What suggesting the next cuts needs to know of those that were taken."""

import datetime
from collections.abc import Collection

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import Taken
from cropviewer.core.errors import InputError
from cropviewer.core.readings import plots_named


def check_count(count: int) -> None:
    if count < 1:
        raise InputError("Ask for at least one plot to cut.")


def plots_cut(
    taken: Collection[Taken], plot_ids: Collection[str], date: datetime.date | None
) -> tuple[set[str], set[str]]:
    """Those that were cut for the survey of that date, and those that were ever cut."""
    now, ever, named = set(), set(), plots_named({typed for typed, _ in taken}, plot_ids)
    for typed, day in taken:
        if plot_id := named.get(typed):
            ever.add(plot_id)
            if not (date and day) or abs(date - day).days <= NEAR_DAYS:
                now.add(plot_id)
    return now, ever
