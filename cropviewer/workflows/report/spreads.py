"""A set of values in a few figures."""

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.workflows.report.blocks import Column, Swatch
from cropviewer.workflows.report.charts import THEIRS

MEAN_KEY = Swatch("The mean", THEIRS, "line")
_TITLES = {"mean": "Mean", "sd": "SD", "least": "Least", "median": "Median", "most": "Greatest"}


def spread_columns(number: str) -> list[Column]:
    return [Column(name, title, number) for name, title in _TITLES.items()]


def spread_of(values: Floats) -> dict[str, float]:
    """Of those that are known. What they cannot tell is absent."""
    known = values[np.isfinite(values)]
    figures: dict[str, float] = {"n": len(known)}
    if len(known):
        least, median, most = np.quantile(known, [0, 0.5, 1]).tolist()
        figures |= {"mean": float(known.mean()), "least": least, "median": median, "most": most}
    return figures | ({"sd": float(known.std(ddof=1))} if len(known) > 1 else {})
