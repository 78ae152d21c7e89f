"""What the sections of LAI and of biomass share."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cropviewer.workflows.field_estimates import FieldEstimates
from cropviewer.workflows.report.blocks import Block, Column, Folded, Table, Text
from cropviewer.workflows.report.plot_tables import tables_of_plots
from cropviewer.workflows.report.trait_views import TraitView

_LEFT_OUT = Column("file", "File"), Column("line", "Line", "d"), Column("reason", "Why")


def estimated(view: TraitView, estimates: FieldEstimates[Any, Any]) -> Iterator[Block]:
    if not view.known.any():
        yield Text("No plot has a value.", "warning", [("See the flags", "flags")])
        return
    names, number, own = estimates.names, view.column.number, estimates.noun.capitalize()
    intervals = view.intervals(names, own * estimates.is_comparable)
    yield from (view.meaning(), *view.figures(intervals), view.table())
    beside = [Column(names.low, "90% from", number), Column(names.high, "90% to", number)]
    if np.isfinite(view.contents.values[names.measured]).any():
        beside.append(Column(names.measured, own, number))
    yield from tables_of_plots([view], beside)


def left_out(estimates: FieldEstimates[Any, Any]) -> Iterator[Block]:
    if rows := [vars(row) for row in estimates.left_out]:
        title = f"Rows of {estimates.noun} that were not used: {len(rows):,}"
        yield Folded(title, [Table(_LEFT_OUT, rows)])
