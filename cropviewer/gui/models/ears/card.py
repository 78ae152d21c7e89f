"""The page of a completion model."""

from html import escape

from cropviewer.gui.models.card import card_html, table_row
from cropviewer.gui.models.subject import Scores
from cropviewer.learning.cards import Card

_UNITS = {"pct": "%", "mm": " mm", "deg": "°"}
_GROUPS = "ends_visible", "end_hidden", "unhidden", "hidden", "over_half_hidden", "unflagged"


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
    grouped: dict[str, Scores] = {}
    overall = ""
    for name, value in scores.items():
        if group := next((group for group in _GROUPS if name.startswith(f"{group}_")), None):
            grouped.setdefault(group, {})[name.removeprefix(f"{group}_")] = value
        else:
            overall += _row(name, value)
    titles = "".join(f"<th width=110 align=right>{escape(_title(g))}</th>" for g in grouped)
    names = dict.fromkeys(name for figures in grouped.values() for name in figures)
    rows = "".join(_row(name, *(one.get(name) for one in grouped.values())) for name in names)
    return (
        f"<table cellpadding=2><tr><td></td>{titles}</tr>{rows}</table>"
        f"<p></p><table cellpadding=2>{overall}</table>"
    )


def _row(name: str, *values: float | None) -> str:
    words, _, unit = name.rpartition("_")
    if unit in _UNITS:
        return table_row(_title(words), values, ".1f", _UNITS[unit])
    return table_row(_title(name), values, ",.0f")


def _title(name: str) -> str:
    return name.replace("_", " ").replace("center", "centre").capitalize()
