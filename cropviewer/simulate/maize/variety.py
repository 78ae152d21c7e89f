"""Random stands of maize. Each trait is drawn apart from the others, so none gives LAI away."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from cropviewer.core.errors import InputError
from cropviewer.simulate.draws import log_uniform, sometimes
from cropviewer.simulate.maize.design import SETTINGS, STAGES, Maize
from cropviewer.simulate.maize.plants import expected_lai

Span = tuple[float, float]
_CANDIDATES = 40
_ODD = 0.35
# Spans about published maize, and far wider ones for the odd stands, so that a model learns to
# look and not to assume. The first three are shares of what is usual at the stage.
_ARCHITECTURE = {
    "leaves": ((0.85, 1.15), (0.6, 1.3)),
    "leaf_width_m": ((0.85, 1.25), (0.65, 1.6)),
    "stem_m": ((0.6, 1.55), (0.4, 1.6)),
    "leaf_bend_deg": ((35, 135), (5, 140)),
    "break_at": ((0.45, 0.75), (0.2, 0.9)),
    "top_erectness": ((0, 0.5), (-0.3, 0.7)),
    "leaf_twist_deg": ((15, 60), (0, 90)),
    "leaf_fold_deg": ((5, 30), (-10, 40)),
    "leaf_wave": ((0.05, 0.4), (0, 0.6)),
    "leaf_taper": ((0.7, 1.2), (0.2, 1.4)),
    "variation": ((0.05, 0.15), (0.01, 0.16)),
}
_RANK_SCATTER_DEG = (20, 50), (5, 80)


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


def _plant(stage: str, rng: Generator) -> dict[str, float]:
    usual, size, odd = STAGES[stage], log_uniform(rng, 0.65, 1.25), rng.random() < _ODD
    values = {name: rng.uniform(*spans[odd]) for name, spans in _ARCHITECTURE.items()}
    for name in ("leaves", "leaf_width_m", "stem_m"):
        values[name] *= getattr(usual, name)
    return values | {
        "height_m": usual.height_m * log_uniform(rng, 0.5, 1.35),
        "leaf_length_m": usual.leaf_length_m * size,
        "leaf_width_m": values["leaf_width_m"] * size,
        "leaf_angle_deg": rng.uniform(10, 65),
        "dried": usual.dried * rng.uniform(0, 1.4) + sometimes(rng, 0.15, 0.25),
        "rank_scatter_deg": log_uniform(rng, *_RANK_SCATTER_DEG[odd]),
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
        "patchiness": sometimes(rng, 0.35, 0.2),
    }
