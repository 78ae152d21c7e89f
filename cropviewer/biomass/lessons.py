"""Cuts with their canopies, and what a method makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cropviewer.biomass.observing import Canopy
from cropviewer.core.arrays import Arrays, Floats, Ints
from cropviewer.core.readings import Sample
from cropviewer.learning.folds import numbered

UNDATED = 0  # as a day
_LEAST_SHARE = 0.1  # of its date's mean, that a cut counts as in logarithms
_THINNED = 4  # the common density, as a part of the sparsest plot's
_DENSEST_PER_M2 = 100.0  # and at most this, so that a dense survey's model suits a usual one


@dataclass(frozen=True)
class Lessons:
    """Each field has a value for each cut."""

    canopies: Sequence[Canopy]
    grams: Floats  # to the m²
    days: Ints  # the survey's date, as an ordinal
    plots: Ints
    points_per_m2: float  # at which voxels are counted

    @classmethod
    def of(cls, samples: Sequence[Sample], canopies: Sequence[Canopy]) -> "Lessons":
        sparsest = min(canopy.structure.points_per_m2 for canopy in canopies)
        return cls(
            canopies,
            np.array([sample.value for sample in samples]),
            np.array([sample.date.toordinal() if sample.date else UNDATED for sample in samples]),
            numbered([sample.plot_id for sample in samples]),
            float(f"{min(sparsest / _THINNED, _DENSEST_PER_M2):.3g}"),
        )

    def __getitem__(self, rows: Ints) -> "Lessons":
        canopies = [self.canopies[row] for row in rows]
        return Lessons(
            canopies, self.grams[rows], self.days[rows], self.plots[rows], self.points_per_m2
        )

    @property
    def dates(self) -> Ints:
        """Numbered from 0."""
        return np.unique(self.days, return_inverse=True)[1]

    @property
    def scales(self) -> Floats:
        """Each cut's date's mean, which is never zero."""
        return np.maximum(self.date_means(self.grams), 1e-3 * self.grams.mean() + 1e-9)

    @property
    def logs(self) -> Floats:
        return np.log(np.maximum(self.grams, _LEAST_SHARE * self.scales))

    def date_means(self, values: Floats) -> Floats:
        """For each cut, the mean of `values` (cuts, ...) over its date."""
        members = self.dates == np.arange(self.dates.max() + 1)[:, None]
        return (members / members.sum(axis=1, keepdims=True) @ values)[self.dates]


class Scorer(Protocol):
    """Ranks canopies, on a scale of logarithms. A calibration turns its scores into grams."""

    def scores(self, canopies: Sequence[Canopy]) -> Floats:
        """NaN for a canopy that is too sparse."""

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Its settings and its weights."""
