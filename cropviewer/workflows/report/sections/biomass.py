"""Biomass, and the comparison of methods that its model came from."""

from collections.abc import Iterator
from dataclasses import asdict

from cropviewer.biomass.standings import Standings
from cropviewer.core.biomass import DATE_MEAN, METHODS
from cropviewer.core.flags import BIOMASS_FLAGS, PLOT_FLAGS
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

_DOUBTS = frozenset(PLOT_FLAGS | BIOMASS_FLAGS) - {"was_cut"}
_COLUMNS = (
    Column("title", "Method"),
    Column("mae", "MAE (g/m²)", ",.0f"),
    Column("mare", "MARE", ".1%"),
    Column("rmse", "RMSE (g/m²)", ",.0f"),
    Column("r2", "R²", "z.2f"),
    Column("r2_within_dates", "R² within dates", "z.2f"),
    Column("spearman_within_dates", "Rank within dates", "z.2f"),
    Column("standing", ""),
)
_HOW = (
    "Each plot was estimated by a model that never saw it, and the errors include the cuts' own. "
    "With several dates the crop's growth alone makes R² high, so look within dates."
)


def blocks(contents: Contents) -> Iterator[Block]:
    biomass = contents.field.biomass
    if biomass.is_on and contents.has_trial:
        title = f"{biomass.basis} biomass (g/m²)".strip().capitalize()
        cards = cards_of(contents, "biomass")
        for card in cards:
            method = METHODS.get(card.network, card.network)
            words = f"By {card.id}: {method}, fitted to {card.data}."
            yield Text(words, "finding", [("Its card", anchor_of(card))])
        doubts = (doubt for survey in contents.crops for doubt in biomass.doubts(survey.name))
        yield from (Text(doubt, "warning") for doubt in dict.fromkeys(doubts))
        yield from estimated(
            TraitView(contents, Column("biomass_g_m2", title, ",.0f"), _DOUBTS), biomass
        )
        if cards and biomass.record:
            yield from _comparison(biomass.record.standings, cards[0].network)
            yield from [Bullets(biomass.record.notes)] * bool(biomass.record.notes)
    elif contents.project.cuts:
        yield Text("The project has cuts, but no plot has a biomass until a model is in use.")
    yield from left_out(biomass)


def _comparison(standings: Standings, used: str) -> Iterator[Block]:
    is_sound = standings.chosen != DATE_MEAN and not standings.are_few
    yield Heading("The comparison of methods")
    yield Text(standings.verdict, "finding" if is_sound else "warning")
    if used != standings.chosen:
        yield Text(f"The estimates above are by another method: {METHODS[used]}.", "warning")
    rows = [
        asdict(score) | {"title": METHODS[score.method]} | _standing(standings, score.method, used)
        for score in standings.scores
    ]
    yield Table(_COLUMNS, rows)
    yield Text(_HOW, "aside")
    titles = "Cut (g/m²)", "On unseen plots (g/m²)"
    shown = dict.fromkeys((used, DATE_MEAN))
    drawn = {
        name: charts.against(standings.cuts, standings.estimates[name], titles) for name in shown
    }
    yield Figures([Chart(METHODS[name], svg) for name, svg in drawn.items()])


def _standing(standings: Standings, method: str, used: str) -> dict[str, str]:
    holds = {
        "the one to beat": method == DATE_MEAN,
        "no clear skill": method != DATE_MEAN and not standings.has_skill(method),
        "chosen": method == standings.chosen,
        "in use": method == used,
    }
    return {"standing": ", ".join(words for words, is_so in holds.items() if is_so)}
