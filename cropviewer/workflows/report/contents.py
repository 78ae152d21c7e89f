"""The export's tables, in the shapes that a report draws from."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np
from natsort import natsorted

from cropviewer.core.arrays import Floats, Mask
from cropviewer.core.books import VARIETY
from cropviewer.core.progress import Progress
from cropviewer.workflows.project_tables import tables_of
from cropviewer.workflows.report.heat_maps import Stencil
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import Row

_MOST_COLORED, _MAPPED_SURVEYS = 24_000, (4, 30)  # for each trait


class Contents:
    """Arrays are (plots, surveys of the crop), and NaN is unknown."""

    def __init__(self, results: Results, problems: Sequence[str], progress: Progress) -> None:
        self.results, self.project, self.field = results, results.project, results.field
        self.problems = list(dict.fromkeys(problems))
        self.plots, self.crops = list(self.project.plots.values()), self.field.crops
        self.noun = "Fruit" if results.settings.shape == "round" else "Ears"
        tables = tables_of(results, progress)
        self.ears, self.ears_by_plot = list(tables["ears"][1]), list(tables["ears_by_plot"][1])
        self.meanings: dict[str, dict[str, str]] = defaultdict(dict)  # by table and column
        for entry in tables["dictionary"][1]:
            self.meanings[str(entry["table"])][str(entry["name"])] = str(entry["meaning"])
        shape = len(self.plots), len(self.crops)
        self.values: dict[str, Floats] = defaultdict(lambda: np.full(shape, np.nan))
        self.flags: dict[str, Mask] = defaultdict(lambda: np.zeros(shape, bool))
        self.lai_models: set[object] = set()
        self._nothing = np.zeros(shape, bool)
        plots = {plot.id: number for number, plot in enumerate(self.plots)}
        surveys = {survey.name: number for number, survey in enumerate(self.crops)}
        for row in tables["traits"][1]:
            self._take(row, (plots[str(row["plot_id"])], surveys[str(row["survey"])]))

    @property
    def has_trial(self) -> bool:
        return bool(self.plots and self.crops)

    def flagged(self, among: Container[str]) -> Mask:
        raised = [where for flag, where in self.flags.items() if flag in among]
        return np.logical_or.reduce([self._nothing, *raised])

    @cached_property
    def variety(self) -> str:
        """The joined column that names the varieties. Empty if none does."""
        return next(filter(VARIETY.search, self.field.joined.meanings), "")

    def variety_of(self, plot_id: object) -> str:
        value = self.field.joined.values(plot_id).get(self.variety)
        return "" if value is None else str(value)

    @cached_property
    def varieties(self) -> dict[str, list[int]]:
        """The numbers of each one's plots."""
        found = defaultdict(list)
        for number, plot in enumerate(self.plots if self.variety else ()):
            found[self.variety_of(plot.id)].append(number)
        return {name: found[name] for name in natsorted(found) if name}

    def title_of(self, survey: int) -> str:
        """Its date, if that tells it from the others."""
        dates = [one.date for one in self.crops]
        date = dates[survey]
        return str(date) if date and dates.count(date) == 1 else self.crops[survey].name

    @cached_property
    def mapped(self) -> list[int]:
        """The surveys that get heat maps: all, or as many as keep the file small, evenly."""
        most = np.clip(_MOST_COLORED // max(len(self.plots), 1), *_MAPPED_SURVEYS)
        return evenly(len(self.crops), int(most))

    @cached_property
    def stencil(self) -> Stencil:
        is_large = len(self.mapped) <= _MAPPED_SURVEYS[0]
        return Stencil(self.plots, 960 if is_large else 560, self.has_crs)

    @property
    def has_crs(self) -> bool:
        return bool(self.field.site.metric.crs)

    def _take(self, row: Row, place: tuple[int, int]) -> None:
        for name, value in row.items():
            if isinstance(value, int | float):
                self.values[name][place] = value
        self.lai_models.add(row.get(self.field.lai.names.model))
        for flag in flags_of(row):
            self.flags[flag][place] = True


def flags_of(row: Row) -> list[str]:
    return str(row["flags"]).split(";") if row.get("flags") else []


def evenly(count: int, most: int) -> list[int]:
    """At most so many of the numbers under `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
