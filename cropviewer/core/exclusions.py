"""Land that is left out of the traits, such as the hole that a cut leaves."""

import datetime
from dataclasses import dataclass

from cropviewer.core.plots import Plot


@dataclass(frozen=True)
class Exclusion:
    area: Plot
    since: datetime.date | None = None  # None is from the start

    def applies_on(self, date: datetime.date | None) -> bool:
        """A survey with no date may show the hole, so it applies there too."""
        return self.since is None or date is None or date >= self.since
