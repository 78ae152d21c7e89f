"""How much an ear needs a second look."""

from cropviewer.core.ears import EarResult

# What a flag adds to an ear's doubt. They rank ears for review, and estimate nothing.
_DOUBTS = {
    "poor_fit": 0.2,
    "unusual_size": 0.2,
    "end_hidden": 0.05,
    "far": 0.05,
    "tip_unsure": 0.01,
}
_USUAL_DOUBT = 0.1


def doubt(result: EarResult) -> float:
    """From 0 to 1: the wider interval's half as a share of its size, and more for each flag."""
    if not (ear := result.measurement):
        return 1.0
    sizes = (ear.length_m, ear.length_range_m), (ear.width_m, ear.width_range_m)
    margin = max((high - low) / (2 * size) for size, (low, high) in sizes)
    return min(margin + sum(_DOUBTS.get(flag, _USUAL_DOUBT) for flag in result.flags), 1.0)
