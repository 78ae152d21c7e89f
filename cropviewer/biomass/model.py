"""A fitted biomass model, and its file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, FiniteFloat, TypeAdapter, with_config

from cropviewer.biomass.calibration import Calibration, center_of
from cropviewer.biomass.forest import Forest
from cropviewer.biomass.indices import INDICES, Index
from cropviewer.biomass.intervals import Intervals
from cropviewer.biomass.lessons import Scorer
from cropviewer.biomass.observing import Observation
from cropviewer.biomass.scope import Occasion, Scope
from cropviewer.core.biomass import DATE_MEAN, METHODS, NETWORKS, SUBJECT, PlotBiomass
from cropviewer.core.errors import InputError
from cropviewer.learning.cards import (
    Card,
    building_from,
    damaged,
    read_card,
    read_weights,
    save_model,
)

# Raise it, and keep reading the older ones, when a model's settings come to mean something else.
FORMAT = 1


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class Settings:
    method: str
    basis: Literal["dry", "fresh", ""]
    has_skill: bool
    calibration: Calibration
    intervals: Intervals
    scope: Scope
    scorer: dict[str, Any]
    format: int = FORMAT


_SETTINGS = TypeAdapter(Settings)
_NUMBER = TypeAdapter(FiniteFloat)


@dataclass(frozen=True)
class BiomassModel:
    settings: Settings
    scorer: Scorer
    id: str = ""

    @property
    def sees_tiles(self) -> bool:
        return self.settings.method in NETWORKS

    def center(self, plots: Iterable[Observation]) -> float | None:
        """Of a survey's scores, if any plot has one."""
        canopies = [seen.canopy for seen in plots if seen.canopy]
        scores = self.scorer.scores(canopies) if canopies else np.empty(0)
        known = scores[np.isfinite(scores)]
        return center_of(known) if len(known) else None

    def estimate(self, occasion: Occasion, seen: Observation, center: float | None) -> PlotBiomass:
        """`center` is the survey's, and is needed only where the model has no cuts."""
        settings, scope = self.settings, self.settings.scope
        flags = *seen.flags, *scope.flags(occasion, seen.canopy)
        unknown = PlotBiomass(flags=flags, model=self.id, problem=seen.problem)
        if not seen.canopy:
            return unknown
        flags += () if settings.has_skill else ("no_skill",)
        if settings.method == DATE_MEAN and {"extrapolated_date", "other_field"} & {*flags}:
            return replace(unknown, flags=flags)
        score = self.scorer.scores([seen.canopy])
        if np.isnan(score[0]):
            return replace(unknown, flags=(*flags, "too_sparse"))
        line, own = settings.calibration, score.item() if center is None else center
        cut = scope.has_cuts(occasion)
        level = line.level_on(occasion.day) if cut else line.inferred(occasion.day, own)
        grams = line.about(level, score).item()
        low, high = settings.intervals.around(grams, level.doubt)
        return PlotBiomass(grams, low, high, settings.basis, flags, self.id)

    def save(self, path: Path, card: Card) -> Card:
        weights = self.scorer.stored()[1]
        settings = _SETTINGS.dump_python(self.settings, mode="json")
        parameters = sum(values.size for values in weights.values())
        return save_model(path, weights, replace(card, settings=settings, parameters=parameters))


@dataclass(frozen=True)
class ModelFile:
    """A model that is known to be one of biomass. Only `load` may need torch."""

    path: Path
    id: str
    scope: Scope = field(compare=False)

    @classmethod
    def of(cls, path: Path) -> "ModelFile":
        card = read_card(path)
        return cls(path, card.id, settings_of(card, path.name).scope)

    def load(self) -> BiomassModel:
        return _loaded(self)


def settings_of(card: Card, name: str) -> Settings:
    if card.subject != SUBJECT:
        raise InputError(f"{name} is not a biomass model. Fit one to your own cuts.")
    if card.settings.get("format") != FORMAT:
        raise InputError(f"{name} was made by a newer cropviewer. Update this one to use it.")
    try:
        settings = _SETTINGS.validate_python(card.settings)
    except ValueError as error:
        raise damaged(name) from error
    line, days = settings.calibration, settings.scope.days
    if settings.method not in METHODS or not days or not _has_levels(line, days):
        raise damaged(name)
    return settings


def _has_levels(line: Calibration, days: tuple[int, ...]) -> bool:
    return len(line.levels) == len(line.days) and set(days) <= set(line.days)


@lru_cache(2)
def _loaded(file: ModelFile) -> BiomassModel:
    card = read_card(file.path)
    settings = settings_of(card, file.path.name)
    scorer: Scorer
    if settings.method in NETWORKS:
        from cropviewer.biomass.tuning import Tuned

        return BiomassModel(settings, Tuned.load(settings.method, file.path), card.id)
    weights = read_weights(file.path, card)
    with building_from(file.path):
        points_per_m2 = _NUMBER.validate_python(settings.scorer["points_per_m2"])
        if settings.method in INDICES:
            scorer = Index(settings.method, settings.scorer["setting"], points_per_m2)
        else:
            scorer = Forest(points_per_m2, weights["slopes"], weights["trees"])
    return BiomassModel(settings, scorer, card.id)
