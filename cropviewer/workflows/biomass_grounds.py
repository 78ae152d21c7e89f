"""What a project's biomass fit rested on, so that a later change to any of it is noticed."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cropviewer.core.cuts import Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.readings import pair_readings
from cropviewer.workflows.biomass_tasks import base_tasks
from cropviewer.workflows.field_readings import FieldReadings
from cropviewer.workflows.plot_tasks import Visit


@dataclass(frozen=True)
class Grounds:
    """Digests. The first two are the same whatever the cuts' files and their order."""

    pairs: str = ""  # each cut, with its plot and the surveys that are near enough
    canopies: str = ""  # all that bears on what those surveys show of those plots
    lines: str = ""  # where the rows stand in their files

    @classmethod
    def of(
        cls, files: Sequence[Cuts], visits: Sequence[Visit], plots: Sequence[Plot], within_days: int
    ) -> "Grounds":
        plot_ids, dates = [plot.id for plot in plots], {v.name: v.date for v in visits}
        cuts = FieldReadings([file.readings for file in files], plot_ids, ()).pooled
        try:
            pairing = pair_readings(cuts, plot_ids, dates, within_days)
        except InputError:
            return cls()
        cut = {plot_id for plot_id, _ in pairing.places}
        tasks = base_tasks(visits, [plot for plot in plots if plot.id in cut])
        return cls(
            _digest(
                (plot_id, row.date, row.value, survey, dates[survey])
                for row, plot_id, surveys in pairing.near
                for survey in surveys
            ),
            _digest((place, tasks[place].key) for place in pairing.places),
            _digest([cuts.name, *cuts.rows, *pairing.left_out]),
        )


def digest_of(files: Iterable[Cuts]) -> str:
    """The same for the same cuts, whatever their files and their order."""
    return _digest(
        (row.plot_id, row.date, row.value, file.weight)
        for file in files
        for row in file.readings.rows
    )


def _digest(things: Iterable[object]) -> str:
    return hashlib.sha256(" ".join(sorted(map(repr, things))).encode()).hexdigest()[:24]
