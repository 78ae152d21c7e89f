"""A model's card as a page."""

import re
from html import escape

from cropviewer.learning.cards import Card, Comparison

_UNITS = {"pct": "%", "mm": " mm", "deg": "°"}
_GROUP = "^(Ends visible|End hidden|Over half hidden|Unhidden|Unflagged|Hidden) "


def card_html(card: Card, scores: dict[str, float]) -> str:
    notes = "".join(f"<li>{escape(note)}</li>" for note in card.notes)
    rows = "".join(_row(name, value) for name, value in scores.items())
    return (
        f"<h2>{escape(card.id)}</h2>{_comparison(card.comparison) if card.comparison else ''}"
        f"<h3>What it learned from</h3><p>{escape(card.network)} with {card.parameters:,} "
        f"parameters, trained on {escape(card.data)}.</p>{notes and f'<ul>{notes}</ul>'}"
        f"<h3>On simulated shapes that it never saw</h3><table cellpadding=2>{rows}</table>"
        "<p>Size errors are means; centre and axis errors are medians. A real camera adds errors "
        "of its own, so check a few ears with calipers.</p>"
        f"<h3>To reproduce it</h3><p><code>{escape(card.command)}</code></p>"
    )


def _comparison(comparison: Comparison) -> str:
    contests = comparison.contests
    titles = "".join(
        f"<th colspan=2 width=200 align=right>On {escape(c.cases)}</th>" for c in contests
    )
    sides = "<td align=right>Current</td><td align=right>New</td>" * len(contests)
    rows = "".join(
        _row(name, *(value for contest in contests for value in contest.figures[name]))
        for name in contests[0].figures
    )
    return (
        f"<p><b>{escape(comparison.verdict)}</b></p><table cellpadding=2>"
        f"<tr><td></td>{titles}</tr><tr><td></td>{sides}</tr>"
        f"{rows}</table><p>“Current” is {escape(comparison.rival)}. {escape(comparison.basis)}</p>"
    )


def _row(name: str, *values: float) -> str:
    words, _, unit = name.rpartition("_")
    title = (words if unit in _UNITS else name).replace("_", " ").capitalize()
    title = re.sub(_GROUP, r"\1: ", title)
    cells = "".join(f"<td align=right>{value:g}{_UNITS.get(unit, '')}</td>" for value in values)
    return f"<tr><td>{escape(title)}</td>{cells}</tr>"
