"""Model files: weights in safetensors, which cannot run code, with a card that describes them."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.formats.files import whole_file
from cropviewer.formats.sizes import check_file

SUFFIX = ".safetensors"
SHIPPED = Path(__file__).parents[1] / "resources" / "models"


@dataclass(frozen=True)
class Contest:
    """The current model and a new one, on the same cases."""

    cases: str  # in words
    count: int  # of those that are independent
    figures: dict[str, tuple[float, float]]  # the current model's, then the new one's
    change: tuple[float, float] | None  # a 95% interval for the rise in error, given enough cases

    @property
    def outcome(self) -> Literal["better", "worse", "unclear", "too few"]:
        if self.change is None:
            return "too few"
        return "better" if self.change[1] < 0 else "worse" if self.change[0] > 0 else "unclear"


@dataclass(frozen=True)
class Comparison:
    rival: str  # the ID of the model that was current
    contests: tuple[Contest, ...]
    verdict: str
    basis: str = ""  # what the figures were measured against


@dataclass(frozen=True)
class Card:
    name: str
    network: str
    subject: str  # what it measures
    data: str  # what it learned from, in words
    command: str  # that reproduces it
    parameters: int
    settings: dict[str, Any]  # what is needed to build and use the network
    scores: dict[str, float]  # on examples that it never trained on
    digest: str = ""  # of the weights and the settings, which together decide its answers
    comparison: Comparison | None = None
    notes: tuple[str, ...] = ()
    learned_from: tuple[str, ...] = ()  # the user's cases, which can no longer test it
    validated_on: tuple[str, ...] = ()  # and those that chose its weights and intervals

    @property
    def id(self) -> str:
        return f"{self.name}-{self.digest[:8]}"


_CARD = TypeAdapter(Card)


def save_model(path: Path, weights: dict[str, Floats], card: Card) -> Card:
    """The card goes inside the file, and beside it as JSON for people to read."""
    card = replace(card, digest=_digest(card, weights))
    text = _CARD.dump_json(card, indent=2, exclude_defaults=True).decode()
    with whole_file(path) as draft:
        draft.write_bytes(save(weights, {"card": text}))
    with whole_file(path.with_suffix(".json")) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
    return card


def _is_intact(card: Card, weights: dict[str, Floats]) -> bool:
    """The first models of ears have a digest of their weights alone."""
    return card.digest == _digest(card, weights) or (
        card.digest == hashlib.sha256(save(weights)).hexdigest()
    )


def _digest(card: Card, weights: dict[str, Floats]) -> str:
    settings = json.dumps(card.settings, sort_keys=True).encode()
    return hashlib.sha256(save(weights) + settings).hexdigest()


def read_card(path: Path) -> Card:
    if not path.is_file():
        raise InputError(f"The model {path} is missing.")
    check_file(path, limits.MODEL_MB)
    try:
        with safe_open(path, "numpy") as file:
            card = _CARD.validate_json((file.metadata() or {}).get("card", ""))
    except (SafetensorError, ValidationError) as error:
        raise InputError(f"{path.name} is not a cropviewer model ({SUFFIX}).") from error
    if card.comparison and len({frozenset(one.figures) for one in card.comparison.contests}) != 1:
        raise damaged(path.name)
    return card


def read_weights(path: Path, card: Card) -> dict[str, Floats]:
    """Only as they were saved, with the card's settings: one changed bit would change answers."""
    try:
        weights = load_file(path)
        json.dumps(card.settings, allow_nan=False)
    except (SafetensorError, TypeError, AttributeError, ValueError) as error:  # a type not numpy's
        raise damaged(path.name) from error
    if not _is_intact(card, weights) or not all(
        values.dtype.kind != "c" and np.isfinite(values).all() for values in weights.values()
    ):
        raise damaged(path.name)
    return weights


@contextmanager
def building_from(path: Path) -> Iterator[None]:
    """For building a model from a card's settings, which another person may have written."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, RuntimeError) as error:
        raise InputError(
            f"The weights in {path.name} do not fit its card. Copy it again, or update cropviewer."
        ) from error


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged. Copy it again, or make the model again.")


def shipped_model(subject: str) -> Path:
    return SHIPPED / f"{subject}{SUFFIX}"
