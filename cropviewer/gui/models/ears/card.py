"""The page of a completion model."""

from html import escape

from cropviewer.gui.models.card import card_html, table_row
from cropviewer.gui.models.scoring import Scores
from cropviewer.learning.cards import Card
from cropviewer.workflows.card_words import ear_groups, ear_style


def ear_page(card: Card, scores: Scores) -> str:
    return card_html(
        card,
        _row,
        f"<h3>On simulated shapes that it never saw</h3>{_scores(scores)}"
        "<p>Size errors are means; centre and axis errors are medians. A real camera adds errors "
        "of its own, so check a few ears with calipers.</p>",
    )


def _scores(scores: Scores) -> str:
    """A column for each group of shapes, and then the scores of them all."""
    grouped, of_all = ear_groups(scores)
    overall = "".join(_row(name, value) for name, value in of_all.items())
    titles = "".join(f"<th width=110 align=right>{escape(g)}</th>" for g in grouped)
    names = dict.fromkeys(name for figures in grouped.values() for name in figures)
    rows = "".join(_row(name, *(one.get(name) for one in grouped.values())) for name in names)
    return (
        f"<table cellpadding=2><tr><td></td>{titles}</tr>{rows}</table>"
        f"<p></p><table cellpadding=2>{overall}</table>"
    )


def _row(name: str, *values: float | None) -> str:
    title, form, unit = ear_style(name)
    return table_row(title, values, form, unit)
