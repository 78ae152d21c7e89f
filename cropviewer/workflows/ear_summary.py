"""Ears summarised by plot."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

from natsort import natsorted

from cropviewer.workflows.rows import Row

_SIZES = {"length": "mm", "width": "mm", "volume": "cm3"}

SUMMARY_COLUMNS = {
    "plot_id": "The plot that the ears' captures are tied to.",
    "husk": "husked or in_husk; empty for ears of which the user has not said.",
    "n": "The ears that have a size. Views with one plant and ear number are one ear.",
    "views": "The measurements behind them.",
    "flagged_views": "Those of the views that have a flag.",
    **{
        f"{size}_{figure}_{unit}": f"The {words} of the ears' {size}s."
        for size, unit in _SIZES.items()
        for figure, words in (("mean", "mean"), ("sd", "sample standard deviation"))
    },
    "correction": "The corrections in the views' sizes, parted by |; empty if none has any.",
}


def summarise_ears(ears: Iterable[Row]) -> list[Row]:
    """A row for each plot and state of husk. Ears with no plot or no size are left out."""
    groups: dict[tuple[str, str], dict[object, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in ears:
        if row.get("plot_id") and row.get("length_mm") is not None:
            plant = ("plant", row["plant_id"]) if row["plant_id"] else ("capture", row["capture"])
            groups[str(row["plot_id"]), str(row["husk"])][plant, row["ear"]].append(row)
    return [
        {"plot_id": plot, "husk": husk} | _figures(list(groups[plot, husk].values()))
        for plot, husk in natsorted(groups)
    ]


def _figures(ears: list[list[Row]]) -> Row:
    views = [view for ear in ears for view in ear]
    flagged = sum(bool(view["flags"]) for view in views)
    row: Row = {"n": len(ears), "views": len(views), "flagged_views": flagged}
    for size, unit in _SIZES.items():
        means = [statistics.fmean(float(v[f"{size}_{unit}"] or 0) for v in ear) for ear in ears]
        row[f"{size}_mean_{unit}"] = round(statistics.fmean(means), 1)
        row[f"{size}_sd_{unit}"] = round(statistics.stdev(means), 1) if len(means) > 1 else None
    corrections = {str(view.get("correction") or "none") for view in views}
    row["correction"] = "" if corrections == {"none"} else " | ".join(sorted(corrections))
    return row
