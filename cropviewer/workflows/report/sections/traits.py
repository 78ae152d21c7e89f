"""The traits that are measured straight from the points."""

from collections.abc import Iterator
from itertools import filterfalse

from cropviewer.workflows.report.blocks import (
    Block,
    Column,
    Folded,
    Heading,
    Text,
)
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.plot_tables import tables_of_plots
from cropviewer.workflows.report.trait_views import TraitView

_CHARTED = (
    Column("height_m", "Height (m)", ".3f"),
    Column("cover", "Cover", ".1%"),
    Column("volume_m3", "Volume (m³)", ",.2f"),
)
_OTHERS = (
    Column("height_top_m", "Top height (m)", ".3f"),
    Column("height_mean_m", "Mean height (m)", ".3f"),
    Column("gap_share", "Gaps", ".1%"),
    Column("lodged_share", "Lodging", ".1%"),
    Column("index_3dvi", "3DVI", ".2f"),
    Column("index_3dpi", "3DPI", ".2f"),
)
_WORTH_SHOWING = 0.1  # of a plot that is lodged


def blocks(contents: Contents) -> Iterator[Block]:
    if not contents.has_trial:
        return
    views = [TraitView(contents, column) for column in (*_CHARTED, *_OTHERS)]
    if not (views := [view for view in views if view.known.any()]):
        yield Text("No plot has any trait.", "warning", [("See the flags", "flags")])
        return
    for view in filter(_is_shown, views):
        yield Heading(view.column.title)
        yield view.meaning()
        yield from view.figures() if view.column in _CHARTED else [view.maps()]
        yield view.table()
    yield Heading("More traits, and the numbers")
    for view in filterfalse(_is_shown, views):
        yield Folded(view.column.title, [view.meaning(), view.maps(), view.table()])
    yield from tables_of_plots(views)


def _is_shown(view: TraitView) -> bool:
    is_lodged = view.column.name == "lodged_share" and (view.values >= _WORTH_SHOWING).any()
    return view.column in _CHARTED or bool(is_lodged)
