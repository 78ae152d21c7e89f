"""A random forest that corrects a ridge regression on a canopy's traits.

A forest alone gives every plot beyond its cuts the same answer, and spends its splits on dates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cropviewer.biomass.indices import log_voxel_indices
from cropviewer.biomass.lessons import Lessons
from cropviewer.biomass.observing import Canopy
from cropviewer.core.arrays import Arrays, Floats, Ints
from cropviewer.learning.folds import grouped_folds, out_of_fold

_TREES, _LEAF_CUTS, _DEEPEST = 40, 5, 8
_PENALTIES = 0.001, 0.01, 0.1, 1.0
_DATES_SHARE = 0.2  # of the differences between dates, that the regression is to explain


@dataclass(frozen=True)
class Forest:
    points_per_m2: float
    slopes: Floats  # (traits,)
    # Each tree's nodes: the trait, the threshold, the lesser and the greater child, and the value.
    trees: Floats  # (trees, nodes, 5)

    def __post_init__(self) -> None:
        trait, _, lesser, greater, _ = self.trees.reshape(-1, self.trees.shape[2]).T
        if (
            trait.max() >= len(self.slopes)
            or np.maximum(lesser, greater).max() >= self.trees.shape[1]
        ):
            raise ValueError("a node leads out of its tree")

    @classmethod
    def learn(cls, cuts: Lessons, seed: int) -> tuple["Forest", Floats]:
        """With each cut's score from the parts of the model that did not learn from it."""
        from sklearn import config_context
        from sklearn.ensemble import RandomForestRegressor

        traits = _traits(cuts.canopies, cuts.points_per_m2)
        slopes, held_out = _ridge(traits, cuts, seed)
        misses = cuts.logs - traits @ slopes
        forest = RandomForestRegressor(
            _TREES, max_depth=_DEEPEST, min_samples_leaf=_LEAF_CUTS, max_features=1 / 3,
            oob_score=True, random_state=seed,
        )  # fmt: skip
        with config_context(assume_finite=True, skip_parameter_validation=True):  # twice as fast
            forest.fit(traits, misses - cuts.date_means(misses))
        grown = [estimator.tree_ for estimator in forest.estimators_]
        trees = np.zeros((_TREES, max(tree.node_count for tree in grown), 5))
        for nodes, tree in zip(trees, grown, strict=True):
            fields = tree.feature, tree.threshold, tree.children_left, tree.children_right
            nodes[: tree.node_count] = np.column_stack([*fields, tree.value.ravel()])
        return cls(cuts.points_per_m2, slopes, trees), held_out + forest.oob_prediction_

    def scores(self, canopies: Sequence[Canopy]) -> Floats:
        traits = _traits(canopies, self.points_per_m2)
        every = np.arange(len(self.trees))
        nodes = np.broadcast_to(self.trees[:, 0], (len(traits), len(every), 5))
        for _ in range(_DEEPEST):
            trait, threshold, lesser, greater, _ = np.moveaxis(nodes, -1, 0)
            values = np.take_along_axis(traits, trait.clip(0).astype(int), axis=1)
            child = np.where(values <= threshold, lesser, greater).astype(int)
            nodes = np.where(child[..., None] < 0, nodes, self.trees[every, child])
        return traits @ self.slopes + nodes[..., 4].mean(axis=1)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"points_per_m2": self.points_per_m2}, {"slopes": self.slopes, "trees": self.trees}


def _traits(canopies: Sequence[Canopy], points_per_m2: float) -> Floats:
    return np.array(
        [
            [*np.log([*s.heights_m, s.bulk_m, s.share]), s.share]
            + [*log_voxel_indices(s, points_per_m2)]
            for s in (canopy.structure for canopy in canopies)
        ]
    )


def _ridge(traits: Floats, cuts: Lessons, seed: int) -> tuple[Floats, Floats]:
    """The slopes, with the penalty that does best on held-out plots, and those plots' scores."""
    both = np.column_stack([traits, cuts.logs])
    both = both - (1 - _DATES_SHARE) * cuts.date_means(both)
    both -= both.mean(axis=0)
    spreads = both[:, :-1].std(axis=0) + 1e-3
    x, y, folds = both[:, :-1] / spreads, both[:, -1], grouped_folds(cuts.plots, seed)

    def slopes(rows: Ints, penalty: float) -> Floats:
        gram = x[rows].T @ x[rows] + penalty * len(rows) * np.eye(x.shape[1])
        return np.linalg.solve(gram, x[rows].T @ y[rows])

    def held_out(penalty: float) -> Floats:
        return out_of_fold(folds, lambda known, asked: x[asked] @ slopes(known, penalty))

    penalty = min(_PENALTIES, key=lambda one: np.abs(held_out(one) - y).mean())
    found = slopes(np.arange(len(y)), penalty)
    return found / spreads, traits @ (found / spreads) + held_out(penalty) - x @ found
