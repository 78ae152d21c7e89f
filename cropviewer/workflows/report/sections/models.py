"""The card of each model that gave a number."""

from collections.abc import Iterator, Mapping

from cropviewer.learning.cards import Card
from cropviewer.workflows.card_words import (
    BIOMASS_FIGURES,
    LAI_FIGURES,
    Style,
    ear_groups,
    ear_style,
    is_scored_on_own_data,
    style_of,
)
from cropviewer.workflows.report.blocks import Block, Bullets, Column, Facts, Heading, Table, Text
from cropviewer.workflows.report.cards import anchor_of, cards_of
from cropviewer.workflows.report.contents import Contents

_SIMULATED = (
    "These scores are simulated: they are of simulated {} that it never saw. A real field and a "
    "real sensor add errors of their own."
)
_OWN = "These scores are against the user's {}, each estimated by a model that never saw its plot."


def blocks(contents: Contents) -> Iterator[Block]:
    for card in cards_of(contents, "ears"):
        yield from _facts(card, contents.noun.lower())
        yield Text(_SIMULATED.format("shapes"), "warning")
        grouped, overall = ear_groups(card.scores)
        for columns in filter(None, [grouped, {"All": overall} if overall else {}]):
            names = dict.fromkeys(name for scores in columns.values() for name in scores)
            yield _scores({name: ear_style(name) for name in names}, columns)
        yield Text("Size errors are means; centre and axis errors are medians.", "aside")
    for subject, words, own, figures in (
        ("lai", "LAI", "readings", LAI_FIGURES),
        ("biomass", "biomass", "cuts", BIOMASS_FIGURES),
    ):
        for card in cards_of(contents, subject):
            yield from _facts(card, words)
            if is_scored_on_own_data(card.scores):
                yield Text(_OWN.format(own), "finding")
            elif card.scores:
                yield Text(_SIMULATED.format("plots"), "warning")
            styles = {name: style_of(name, figures) for name in card.scores}
            yield from [_scores(styles, {"": card.scores})] * bool(styles)


def _facts(card: Card, subject: str) -> Iterator[Block]:
    yield Heading(f"For {subject}: {card.id}", anchor_of(card))
    size = f", with {card.parameters:,} parameters" * bool(card.parameters)
    facts = {"Kind": card.network + size, "Learned from": card.data, "Digest": card.digest}
    yield Facts(facts | ({"Made by": card.command} if card.command else {}))
    if notes := [*card.notes, *([card.comparison.verdict] if card.comparison else [])]:
        yield Bullets(notes)


def _scores(styles: Mapping[str, Style], columns: Mapping[str, Mapping[str, float]]) -> Table:
    rows = [
        {"score": title}
        | {f"of {group}": f"{s[name]:{form}}{unit}" for group, s in columns.items() if name in s}
        for name, (title, form, unit) in styles.items()
    ]
    return Table([Column("score", "Score"), *(Column(f"of {g}", g, "s") for g in columns)], rows)
