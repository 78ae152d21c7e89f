"""The simpler estimators that a network has to beat."""

from itertools import product

import numpy as np

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.lai.tiles import per_plot
from cropviewer.learning.metrics import rmse

_TREES = 150
_FEATURE_SHARES, _LEAF_SIZES = (0.2, 0.5), (2, 6)
_TRIAL_TREES = 20
_FLOOR = 0.02


def line_of_the_others(values: Floats, truth: Floats) -> Floats:
    """Each plot's LAI by the straight line that fits all the other plots best."""
    offsets = values - values.mean()
    leverage = 1 / len(values) + offsets**2 / (offsets @ offsets)
    misses = truth - np.polyval(np.polyfit(values, truth, 1), values)
    return truth - misses / (1 - leverage)


class Forest:
    """A random forest on each tile's structural features, which are those that the networks get
    of a whole tile. Like them, it learns a factor on Beer-Lambert's figure."""

    def __init__(self, train: Arrays, validation: Arrays, seed: int) -> None:
        from sklearn.ensemble import RandomForestRegressor

        base = train["beer_lambert"] + _FLOOR
        truth = per_plot(validation, validation["lai"])

        def error_with(share: float, leaf: int, trees: int = _TRIAL_TREES) -> float:
            self._trees = RandomForestRegressor(
                trees, max_features=share, min_samples_leaf=leaf, n_jobs=-1, random_state=seed
            ).fit(train["summary"], train["lai"] / base, base)
            return rmse(self.estimate(validation), truth)

        best = min(product(_FEATURE_SHARES, _LEAF_SIZES), key=lambda tried: error_with(*tried))
        error_with(*best, _TREES)

    def estimate(self, tiles: Arrays) -> Floats:
        factors = self._trees.predict(tiles["summary"])
        return per_plot(tiles, factors * (tiles["beer_lambert"] + _FLOOR))
