"""The comparison's figures, each with its spread and its difference from the first method's."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import stats

from cropviewer.core.arrays import Floats

COLUMNS = (
    "method", "parameters", "figure", "hidden", "n", "mean", "median", "sd", "ci_low", "ci_high",
    "difference", "difference_ci_low", "difference_ci_high",
)  # fmt: skip

_GROUPS = {"all": (-1, 1), "under 25%": (-1, 0.25), "25 to 50%": (0.25, 0.5), "over 50%": (0.5, 1)}

Ears = Sequence[Mapping[str, float]]


def figures(ears: Ears, reference: Ears) -> Iterator[dict[str, str | float]]:
    """A row for each figure and share hidden. `reference` is another method on the same ears."""
    hidden = np.array([ear["hidden"] for ear in ears])
    for figure in (name for name in ears[0] if name != "hidden"):
        values = np.array([ear[figure] for ear in ears])
        gaps = values - [ear.get(figure, np.nan) for ear in reference]
        for group, (least, most) in _GROUPS.items():
            rows = (least < hidden) & (hidden <= most)
            if rows.sum() < 2:
                continue
            spread = np.median(values[rows]), values[rows].std(ddof=1)
            mean, low, high = _mean_and_interval(values[rows])
            numbers = mean, *spread, low, high, *_mean_and_interval(gaps[rows])
            rounded = {c: round(float(n), 3) for c, n in zip(COLUMNS[5:], numbers, strict=True)}
            yield {"figure": figure, "hidden": group, "n": int(rows.sum()), **rounded}


def _mean_and_interval(values: Floats) -> tuple[float, float, float]:
    """The 95% confidence interval is that of the mean."""
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return values.mean(), values.mean() - margin, values.mean() + margin
