"""A model's card as a page."""

from html import escape

from cropviewer.learning.cards import Card, Comparison

_UNITS = {"pct": "%", "mm": " mm", "deg": "°"}
_GROUPS = "ends_visible", "end_hidden", "unhidden", "hidden", "over_half_hidden", "unflagged"


def card_html(card: Card, scores: dict[str, float]) -> str:
    notes = "".join(f"<li>{escape(note)}</li>" for note in card.notes)
    return (
        f"<h2>{escape(card.id)}</h2>{_comparison(card.comparison) if card.comparison else ''}"
        f"<h3>What it learned from</h3><p>{escape(card.network)} with {card.parameters:,} "
        f"parameters, trained on {escape(card.data)}.</p>{notes and f'<ul>{notes}</ul>'}"
        f"<h3>On simulated shapes that it never saw</h3>{_scores(scores)}"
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


def _scores(scores: dict[str, float]) -> str:
    """A column for each group of shapes, and then the scores of them all."""
    grouped: dict[str, dict[str, float]] = {}
    overall = ""
    for name, value in scores.items():
        if group := next((group for group in _GROUPS if name.startswith(f"{group}_")), None):
            grouped.setdefault(group, {})[name.removeprefix(f"{group}_")] = value
        else:
            overall += _row(name, value)
    titles = "".join(f"<th width=110 align=right>{_title(group)}</th>" for group in grouped)
    names = dict.fromkeys(name for figures in grouped.values() for name in figures)
    rows = "".join(_row(name, *(one.get(name) for one in grouped.values())) for name in names)
    return (
        f"<table cellpadding=2><tr><td></td>{titles}</tr>{rows}</table>"
        f"<p></p><table cellpadding=2>{overall}</table>"
    )


def _row(name: str, *values: float | None) -> str:
    words, _, unit = name.rpartition("_")
    form, sign = (".1f", _UNITS[unit]) if unit in _UNITS else (",.0f", "")
    texts = ("" if value is None else f"{value:{form}}{sign}" for value in values)
    cells = "".join(f"<td align=right>{text}</td>" for text in texts)
    return f"<tr><td>{_title(words if sign else name)}</td>{cells}</tr>"


def _title(name: str) -> str:
    return escape(name.replace("_", " ").replace("center", "centre").capitalize())
