"""The pages of a biomass model and of a pretrained network, and the page for having none."""

from html import escape

from cropviewer.core.biomass import METHODS, PRETRAINED
from cropviewer.gui.models.card import card_html, figures
from cropviewer.gui.models.scoring import Scores
from cropviewer.learning.cards import Card
from cropviewer.workflows.card_words import BIOMASS_FIGURES

NO_MODEL = (
    "<h2>No biomass model is shipped</h2><p>No model holds for every crop, season and sensor, so "
    "you fit one to a few cuts of your own. It then gives every plot a biomass, with a 90% "
    "interval.</p><ol><li>Cut and weigh some plots just after a survey. In Field, <b>Suggest plots "
    "to cut</b> tells you which.</li><li>Press <b>Import cuts</b>.</li><li>Press <b>Fit</b>.</li>"
    "</ol><p>To try it first, choose <b>File > Simulate > Trial with cuts</b>. To use a model from "
    "another project, press <b>Add a model file</b>.</p>"
)
_LINE = figures(BIOMASS_FIGURES)
_ON_CUTS = (
    "<h3>Against the cuts</h3>{}<p>Each plot was estimated by a model that never saw it. The "
    "errors include the cuts' own. Pooling dates flatters R² and the rank correlation.</p>"
)
_ON_SIMULATION = "<h3>On simulated tiles that it never saw</h3>{}"
_NO_SKILL = "<p><b>It does not clearly beat the date's mean. Do not rank plots by it.</b></p>"
_A_START = "<p>A fit can start from it: under Advanced, see “Networks start from”.</p>"


def biomass_page(card: Card, scores: Scores) -> str:
    rows = "".join(_LINE(name, value) for name, value in scores.items())
    table = f"<table cellpadding=2>{rows}</table>"
    if card.subject == PRETRAINED:
        return card_html(card, _LINE, _ON_SIMULATION.format(table), _A_START)
    basis = escape(str(card.settings.get("basis", "")))
    purpose = f"<p>It estimates {basis} biomass in g/m², for the crop and the stages cut.</p>"
    purpose += "" if card.settings.get("has_skill") else _NO_SKILL
    method = f"{METHODS.get(card.network, card.network)}, fitted to"
    return card_html(card, _LINE, _ON_CUTS.format(table), purpose, method)
