"""The cards of the models behind a project's numbers."""

from contextlib import suppress

from cropviewer.core.errors import InputError
from cropviewer.learning.cards import Card, read_card
from cropviewer.workflows.report.contents import Contents


def cards_of(contents: Contents, subject: str) -> list[Card]:
    """For ears, lai or biomass. A model that cannot be read gave no numbers."""
    field, paths = contents.field, []
    if subject == "ears" and contents.ears:
        paths = [contents.results.model_path]
    elif subject == "lai" and field.lai.is_on:
        paths = [model.path for model in field.lai.models.each if model.id in contents.lai_models]
    elif subject == "biomass" and field.biomass.model_path:
        paths = [field.biomass.model_path]
    cards = []
    for path in paths:
        with suppress(InputError):
            cards.append(read_card(path))
    return cards


def anchor_of(card: Card) -> str:
    return f"model-{card.digest[:16]}"
