"""LAI, and how it stands against the user's readings."""

from collections.abc import Iterator

import numpy as np

from cropviewer.core.flags import LAI_FLAGS, PLOT_FLAGS
from cropviewer.learning.metrics import rmse
from cropviewer.workflows.card_words import is_scored_on_own_data
from cropviewer.workflows.report import charts
from cropviewer.workflows.report.blocks import Block, Chart, Charts, Column, Heading, Text
from cropviewer.workflows.report.cards import anchor_of, cards_of
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.estimate_views import estimated, left_out
from cropviewer.workflows.report.trait_views import TraitView
from cropviewer.workflows.report.words import counted

_SEEN = (
    "The model has learned from readings. If it was these, this chart flatters it: trust the "
    "scores on its card, which are of plots that it had not seen."
)


def blocks(contents: Contents) -> Iterator[Block]:
    lai, cards = contents.field.lai, cards_of(contents, "lai")
    if not (lai.is_on and contents.has_trial):
        return
    for card in cards:
        words = " ".join([f"By {card.id}, which learned from {card.data}.", *card.notes])
        yield Text(words, "finding", [("Its card", anchor_of(card))])
    view = TraitView(contents, Column("lai", "LAI", ".2f"), frozenset(PLOT_FLAGS | LAI_FLAGS))
    yield from estimated(view, lai)
    yield from _against_readings(view, any(is_scored_on_own_data(card.scores) for card in cards))
    yield from left_out(lai)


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
    svg = charts.against(theirs, ours, ("Your reading", "Estimated LAI"))
    yield Heading("Against your readings")
    yield from [Text(_SEEN, "warning")] * has_learned
    yield Charts([Chart("All surveys together", svg, caption=caption)])
