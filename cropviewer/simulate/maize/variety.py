"""Random stands of maize. Each trait is drawn apart from the others, so none gives LAI away."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from cropviewer.core.errors import InputError
from cropviewer.simulate.maize.design import SETTINGS, STAGES, Maize
from cropviewer.simulate.maize.plants import expected_lai

Span = tuple[float, float]
_CANDIDATES = 60


@dataclass(frozen=True)
class Variety:
    """The stands that may be drawn."""

    lai: Span = (0.1, 7.0)
    # By stage, the settings that are held within a span. With none, any stage may be drawn.
    limits: Mapping[str, Mapping[str, Span]] = field(default_factory=dict)

    def draw(self, rng: Generator) -> Maize:
        """Of many stands, the one nearest a random LAI, so that all of the span is as likely."""
        wanted = rng.uniform(*self.lai)
        stands = [self._any(rng) for _ in range(_CANDIDATES)]
        misses = np.abs(np.array([expected_lai(stand) for stand in stands]) - wanted)
        return stands[misses.argmin()]

    def _any(self, rng: Generator) -> Maize:
        stages = list(self.limits or STAGES)
        stage = stages[rng.integers(len(stages))]
        held = {name: rng.uniform(*span) for name, span in self.limits.get(stage, {}).items()}
        if unknown := held.keys() - SETTINGS.keys():
            raise InputError(f"Maize has no setting named {unknown.pop()}.")
        values = _plant(stage, rng) | _stand(stage, rng) | held
        values = {n: min(max(v, SETTINGS[n].least), SETTINGS[n].most) for n, v in values.items()}
        return Maize.typical(stage, **values | {"leaves": round(values["leaves"])})


def log_uniform(rng: Generator, least: float, most: float) -> float:
    return least * math.exp(rng.random() * math.log(most / least))


def sometimes(rng: Generator, chance: float, most: float) -> float:
    return rng.random() * most if rng.random() < chance else 0.0


def _plant(stage: str, rng: Generator) -> dict[str, float]:
    usual, size = STAGES[stage], log_uniform(rng, 0.65, 1.25)
    return {
        "height_m": usual.height_m * log_uniform(rng, 0.5, 1.35),
        "leaves": usual.leaves * rng.uniform(0.65, 1.25),
        "leaf_length_m": usual.leaf_length_m * size * log_uniform(rng, 0.85, 1.15),
        "leaf_width_m": usual.leaf_width_m * size * log_uniform(rng, 0.75, 1.45),
        "leaf_angle_deg": rng.uniform(8, 65),
        "leaf_bend_deg": rng.uniform(5, 140),
        "stem_m": usual.stem_m * log_uniform(rng, 0.45, 1.6),
        "dried": usual.dried * rng.uniform(0, 1.4) + sometimes(rng, 0.15, 0.25),
        "break_at": rng.uniform(0.2, 0.9),
        "top_erectness": rng.uniform(-0.3, 0.7),
        "leaf_twist_deg": sometimes(rng, 0.8, 90),
        "leaf_fold_deg": rng.uniform(-10, 40),
        "leaf_wave": sometimes(rng, 0.8, 0.6),
        "leaf_taper": rng.uniform(0.2, 1.4),
        "rank_scatter_deg": log_uniform(rng, 4, 80),
    }


def _stand(stage: str, rng: Generator) -> dict[str, float]:
    return {
        "row_m": rng.uniform(0.38, 1.0),
        "plants_per_m2": log_uniform(rng, 2.2, 14),
        "alignment": sometimes(rng, 0.55, 1) ** 0.5,
        "azimuth_deg": 90 - sometimes(rng, 0.6, 90),
        "missing": sometimes(rng, 0.4, 0.25),
        "lodged": sometimes(rng, 0.12 if STAGES[stage].collars > 10 else 0, 0.6),
        "weed_lai": sometimes(rng, 0.25, 0.4),
        "relief_m": sometimes(rng, 0.7, 0.12),
        "ridge_m": sometimes(rng, 0.25, 0.12),
        "variation": rng.uniform(0.01, 0.16),
        "patchiness": sometimes(rng, 0.35, 0.2),
    }
