"""What the comparisons against the user's own values share."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from cropviewer.gui.widgets import Choice
from cropviewer.workflows.rows import Row

_ALL = "all"


class DateChoice(Choice):
    @property
    def date(self) -> str | None:
        """None is all of them."""
        return None if self.chosen == _ALL else self.chosen

    def offer_dates(self, dates: Iterable[str]) -> None:
        self.offer({_ALL: "All dates"} | {date: date or "No date" for date in sorted(set(dates))})
        self.setVisible(self.count() > 2)


def known(score: Mapping[str, Any]) -> Row:
    """Without its NaNs."""
    return {k: v for k, v in score.items() if not (isinstance(v, float) and math.isnan(v))}
