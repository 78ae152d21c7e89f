"""The ears against calipers and reference balls. It is a part of the ears' section."""

from collections.abc import Iterator

import numpy as np

from cropviewer.ears.correction import Comparison
from cropviewer.workflows.check_words import (
    advice,
    agreement,
    camera_name,
    group_name,
    in_force,
    scale_verdict,
    trial,
)
from cropviewer.workflows.report import charts
from cropviewer.workflows.report.blocks import (
    Block,
    Chart,
    Column,
    Figures,
    Folded,
    Heading,
    Table,
    Text,
)
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.methods import method_of

_BALLS = (
    Column("capture", "Ball in"),
    Column("true", "True (mm)", "g"),
    Column("measured", "Measured (mm)", ".1f"),
)


def blocks(contents: Contents) -> Iterator[Block]:
    checks = contents.results.checks
    if not (checks.calipers or checks.balls):
        return
    yield Heading("Against known sizes")
    links = [("Method", method_of("ears", "correction").anchor)]
    yield Text(f"Correction applied: {in_force(checks) or 'none.'}", "finding", links)
    if checks.balls:
        rows = [
            {"capture": ball.capture, "true": 1000 * ball.true_m}
            | ({"measured": 1000 * found.diameter_m} if found and found.diameter_m else {})
            | {"problem": found.problem if found else ""}
            for ball, found in ((ball, ball.result) for ball in checks.balls)
        ]
        yield Table([*_BALLS, *[Column("problem", "")] * any(r["problem"] for r in rows)], rows)
    for camera, scale in checks.scales.items():
        yield Text(f"{camera_name(camera).capitalize()}. {scale_verdict(scale)}")
    for group, sizes in checks.comparisons.items():
        name, scaled = group_name(checks, group), group.camera in checks.applied_scales
        yield Figures([_chart(f"{name}: {size}", found, scaled) for size, found in sizes.items()])
    if left_out := [vars(one) for one in checks.left_out]:
        table = Table([Column("line", "Line", "d"), Column("reason", "Why")], left_out)
        yield Folded(f"Caliper readings that were left out: {len(left_out):,}", [table])


def _chart(title: str, found: Comparison, scaled: bool) -> Chart:
    true_mm, measured_mm = 1000 * np.array([(p.true_m, p.measured_m) for p in found.pairs]).T
    ours = "Corrected by the ball (mm)" if scaled else "As measured (mm)"
    svg = charts.against(true_mm, measured_mm, ("Calipers (mm)", ours))
    return Chart(title, svg, caption=" ".join(say(found) for say in (agreement, trial, advice)))
