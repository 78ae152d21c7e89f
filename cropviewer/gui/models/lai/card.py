"""The page of an LAI model."""

from cropviewer.gui.models.card import card_html, figures
from cropviewer.gui.models.scoring import Scores
from cropviewer.learning.cards import Card
from cropviewer.workflows.card_words import LAI_FIGURES, is_scored_on_own_data

_PURPOSES = {
    "lai-airborne": "It estimates the LAI of maize from airborne LiDAR.",
    "lai-tripod": "It estimates the LAI of maize from a tripod's scan.",
    "lai-surface": "It estimates LAI in clouds from photos, for the trial and stages read.",
}
_LINE = figures(LAI_FIGURES)
_ON_READINGS = (
    "<h3>Against the readings</h3>{}<p>Each plot was estimated by a model that never saw it. "
    "The errors include the readings' own.</p>"
)
_ON_SIMULATION = (
    "<h3>On simulated plots that it never saw</h3>{}<p>A real field differs from these, so check "
    "it against readings of your own.</p>"
)


def lai_page(card: Card, scores: Scores) -> str:
    rows = "".join(_LINE(name, value) for name, value in scores.items())
    section = _ON_READINGS if is_scored_on_own_data(scores) else _ON_SIMULATION
    scored = rows and section.format(f"<table cellpadding=2>{rows}</table>")
    return card_html(card, _LINE, scored, f"<p>{_PURPOSES[card.subject]} {_range(card)}</p>")


def _range(card: Card) -> str:
    match card.settings:
        case {"lai": [float(least), float(most)], "top_m": [float(low_m), float(high_m)]} if most:
            return (
                f"It knows LAI from {least:.1f} to {most:.1f}, in crops {low_m:.1f} to "
                f"{high_m:.1f} m tall."
            )
    return ""
