"""A model's card as a page. Its subject says how a figure is written."""

from collections.abc import Callable, Iterable, Mapping
from html import escape

from cropviewer.learning.cards import Card, Comparison
from cropviewer.workflows.card_words import Style, style_of

Line = Callable[..., str]  # a row of a table, from a figure's name and its values


def card_html(card: Card, line: Line, scores: str, purpose: str = "", made: str = "") -> str:
    """`scores` and `purpose` are sections of the page. `made` leads up to its data."""
    made = made or f"{card.network} with {card.parameters:,} parameters, trained on"
    comparison = _comparison(card.comparison, line) if card.comparison else ""
    command = f"<h3>To reproduce it</h3><p><code>{escape(card.command)}</code></p>"
    return (
        f"<h2>{escape(card.id)}</h2>{purpose}{comparison}"
        f"<h3>What it learned from</h3><p>{escape(f'{made} {card.data}')}.</p>"
        f"{bullets(card.notes)}{scores}{card.command and command}"
    )


def bullets(lines: Iterable[object]) -> str:
    items = "".join(f"<li>{escape(str(line))}</li>" for line in lines)
    return items and f"<ul>{items}</ul>"


def figures(styles: Mapping[str, Style]) -> Line:
    def line(name: str, *values: float) -> str:
        title, form, unit = style_of(name, styles)
        return table_row(title, values, form, unit)

    return line


def table_row(title: str, values: Iterable[float | None], form: str, unit: str = "") -> str:
    texts = ("" if value is None else f"{value:{form}}{unit}" for value in values)
    cells = "".join(f"<td align=right>{text}</td>" for text in texts)
    return f"<tr><td>{escape(title)}</td>{cells}</tr>"


def _comparison(comparison: Comparison, line: Line) -> str:
    contests = comparison.contests
    titles = "".join(
        f"<th colspan=2 width=200 align=right>On {escape(c.cases)}</th>" for c in contests
    )
    sides = "<td align=right>Current</td><td align=right>New</td>" * len(contests)
    rows = "".join(
        line(name, *(value for contest in contests for value in contest.figures[name]))
        for name in contests[0].figures
    )
    return (
        f"<p><b>{escape(comparison.verdict)}</b></p><table cellpadding=2>"
        f"<tr><td></td>{titles}</tr><tr><td></td>{sides}</tr>"
        f"{rows}</table><p>“Current” is {escape(comparison.rival)}. {escape(comparison.basis)}</p>"
    )
