"""LAI, and how it stands against the user's readings."""

from collections.abc import Iterator

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.flags import LAI_FLAGS, PLOT_FLAGS
from cropviewer.formats.tables import read_table
from cropviewer.lai.estimators import Estimator
from cropviewer.lai.transfer.strategies import STRATEGIES
from cropviewer.learning.metrics import rmse
from cropviewer.workflows.card_words import is_scored_on_own_data
from cropviewer.workflows.lai_tuning_files import table_paths
from cropviewer.workflows.report import charts
from cropviewer.workflows.report.blocks import (
    Block,
    Bullets,
    Chart,
    Column,
    Figures,
    Heading,
    Table,
    Text,
)
from cropviewer.workflows.report.cards import anchor_of, cards_of
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.estimate_views import estimated, left_out
from cropviewer.workflows.report.trait_views import TraitView
from cropviewer.workflows.report.words import counted

_COMPARED = (
    Column("strategy", "Way"),
    Column("n", "Samples", "s"),
    Column("rmse", "RMSE", "s"),
    Column("r2", "R²", "s"),
    Column("r2_within_dates", "R² within dates", "s"),
    Column("bias", "Bias", "s"),
)
_SEEN = (
    "The model has learned from readings. If it was these, this chart flatters it: trust the "
    "scores on its card, which are of plots that it had not seen."
)


def blocks(contents: Contents) -> Iterator[Block]:
    lai, cards = contents.field.lai, cards_of(contents, "lai")
    if not (lai.is_on and contents.has_trial):
        return
    for card in cards:
        words = f"By {card.id}, which learned from {card.data}."
        yield Text(words, "finding", [("Its card", anchor_of(card))])
        yield from [Bullets(card.notes)] * bool(card.notes)
    view = TraitView(contents, Column("lai", "LAI", ".2f"), frozenset(PLOT_FLAGS | LAI_FLAGS))
    yield from estimated(view, lai)
    for model in lai.models.each:
        if model.id in contents.lai_models:
            yield from _comparison(model)
    yield from _against_readings(view, any(is_scored_on_own_data(card.scores) for card in cards))
    yield from left_out(lai)


def _comparison(model: Estimator) -> Iterator[Block]:
    """That which was written beside a model when it learned from readings, if it is still there."""
    spellings = {column.name: (column.name,) for column in _COMPARED} | {"date": ("date",)}
    try:
        table = read_table(table_paths(model.path)[0], spellings)
    except (InputError, OSError):
        return
    rows = [
        row.cells | {"strategy": STRATEGIES[row.cells["strategy"]].title}
        for row in table.rows
        if row.cells["date"] == "all" and row.cells["strategy"] in STRATEGIES
    ]
    yield Heading(f"The ways of learning from readings, for {model.sensor} surveys")
    yield Text("Each plot was estimated by a model that never saw it.", "aside")
    yield Table(_COMPARED, rows)


def _against_readings(view: TraitView, has_learned: bool) -> Iterator[Block]:
    values = view.contents.values
    both = view.known & np.isfinite(values["lai_measured"])
    if not both.any():
        return
    ours, low, high, theirs = (
        values[f"lai{end}"][both] for end in ("", "_low", "_high", "_measured")
    )
    held = np.count_nonzero((low <= theirs) & (theirs <= high))
    caption = (
        f"{counted(len(ours), 'pair')}. RMSE {rmse(ours, theirs):.2f}, bias "
        f"{np.mean(ours - theirs):+z.2f}. The interval holds the reading in {held:,} of them."
    )
    svg = charts.against(theirs, ours, ("Reading", "Estimated LAI"))
    yield Heading("Against the readings")
    yield from [Text(_SEEN, "warning")] * has_learned
    yield Figures([Chart("All surveys together", svg, caption=caption)])
