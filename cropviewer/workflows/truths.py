"""The known sizes of a simulated project, found by where an ear or a plot is."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cropviewer.core.plots import Plot
from cropviewer.project.records import Truth
from cropviewer.workflows.rows import TRUTH_COLUMNS

_SAME_EAR_M, _SAME_PLOT_M = 0.08, 0.5


class Truths:
    def __init__(self, truths: Iterable[Truth]) -> None:
        self._alike: dict[tuple[str, int], list[Truth]] = defaultdict(list)
        self._columns: dict[str, set[str]] = defaultdict(set)
        for truth in truths:
            self._alike[truth.seen_in, len(truth.place)].append(truth)
            self._columns[truth.seen_in].update(truth.values)
        self._places = {key: np.array([t.place for t in some]) for key, some in self._alike.items()}

    def columns(self, seen_in: Iterable[str]) -> list[str]:
        """Those that any of these captures or surveys has."""
        names = seen_in if self._columns else ()
        present = {column for name in names for column in self._columns.get(name, ())}
        return [column for column in TRUTH_COLUMNS if column in present]

    def of_ear(self, capture: str, center_m: tuple[float, ...]) -> dict[str, float]:
        return self._near(capture, center_m, _SAME_EAR_M)

    def of_plot(self, survey: str, plot: Plot) -> dict[str, float]:
        return self._near(survey, plot.middle, _SAME_PLOT_M)

    def _near(self, seen_in: str, place: tuple[float, ...], within_m: float) -> dict[str, float]:
        if (key := (seen_in, len(place))) not in self._places:
            return {}
        near = np.linalg.norm(self._places[key] - place, axis=1) < within_m
        return self._alike[key][near.argmax()].values if near.any() else {}
