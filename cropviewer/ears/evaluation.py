"""How well a model measures simulated ears, from the mask and depth to the reported numbers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import SupportsFloat

import numpy as np

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.ears.measure import measure_ear
from cropviewer.ears.model import CompletionModel
from cropviewer.simulate.captures.views import View


def errors_on(model: CompletionModel, views: Iterable[View]) -> Arrays:
    """Named columns with a row per view that got a size. Flagged ears count like any other."""
    rows = []
    for number, view in enumerate(views):
        result = measure_ear(view.frame, view.mask, model).result
        if (ear := result.measurement) is None:
            continue
        true = view.body
        rows.append(
            {
                "view": number,
                "length": ear.length_m / true.length_m - 1,
                "width": ear.width_m / true.width_m - 1,
                "volume": ear.volume_m3 / true.volume_m3 - 1,
                "length_margin": np.log(ear.length_range_m[1] / ear.length_m),
                "width_margin": np.log(ear.width_range_m[1] / ear.width_m),
                "center_m": np.linalg.norm(ear.center_m - true.center),
                "alignment": np.array(ear.rotation)[:, 0] @ true.axis,
                "hidden": view.hidden_fraction,
                "end_hidden": view.end_hidden,
                "flagged": "end_hidden" in result.flags,
                "size_flagged": bool(set(result.flags) - {"tip_unsure"}),
            }
        )
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def margins_needed(errors: Arrays, size: str) -> Floats:
    """For each ear, the multiple of its margin that would just take in the true size."""
    return np.abs(np.log1p(errors[size])) / errors[f"{size}_margin"]


def calibrated(model: CompletionModel, errors: Arrays) -> CompletionModel:
    """The model with intervals that hold for 90% of the ears on which it made these errors."""
    # Among few ears, the plain 90th percentile would hold for fewer of the next ones.
    level = min(0.9 * (1 + 1 / len(errors["length"])), 1)
    length, width = (
        factor * float(np.quantile(margins_needed(errors, size), level))
        for size, factor in zip(("length", "width"), model.margin_factors, strict=True)
    )
    return replace(model, margin_factors=(length, width))


def scores(errors: Arrays, count: int, has_ends: bool) -> dict[str, float]:
    """Errors are means of absolute values, and centre and axis errors are medians."""
    found: dict[str, SupportsFloat] = {
        "test_ears": count,
        "measured_pct": 100 * len(errors["length"]) / count,
    }
    if has_ends:
        groups = {
            "ends_visible": errors["end_hidden"] == 0,
            "end_hidden": errors["end_hidden"] == 1,
        }
    else:
        groups = {"unhidden": errors["hidden"] < 0.1, "hidden": errors["hidden"] >= 0.1}
    groups["over_half_hidden"] = errors["hidden"] > 0.5
    groups["unflagged"] = errors["size_flagged"] == 0
    covers = {size: margins_needed(errors, size) <= 1 for size in ("length", "width")}
    for group, rows in groups.items():
        if not rows.any():
            continue
        found[f"{group}_ears"] = rows.sum()
        for size in ("length", "width", "volume"):
            found[f"{group}_{size}_error_pct"] = 100 * np.abs(errors[size][rows]).mean()
        for size, covered in covers.items():
            found[f"{group}_{size}_interval_covers_pct"] = 100 * covered[rows].mean()
        if group in ("ends_visible", "end_hidden"):
            found[f"{group}_flagged_pct"] = 100 * errors["flagged"][rows].mean()
    found["center_error_mm"] = 1000 * np.median(errors["center_m"])
    if has_ends:
        found["axis_error_deg"] = np.degrees(np.median(np.arccos(errors["alignment"].clip(-1, 1))))
        found["tip_right_pct"] = 100 * (errors["alignment"] > 0).mean()
    for size, covered in covers.items():
        found[f"{size}_interval_covers_pct"] = 100 * covered.mean()
    return {name: round(float(value), 2) for name, value in found.items()}
