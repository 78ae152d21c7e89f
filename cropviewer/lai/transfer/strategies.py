"""The ways of using readings, and what each may spend. The window may import it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cropviewer.core.errors import InputError


@dataclass(frozen=True)
class Strategy:
    title: str
    meaning: str
    slow: bool = False  # it trains the whole network, for minutes


DATE_MEAN, AS_IT_IS, FROM_TRAITS = "date-mean", "simulated", "traits"
# From the simplest to the most elaborate, which is also the order in which they are tried.
STRATEGIES = {
    DATE_MEAN: Strategy("The date's mean", "The mean of the other plots' readings on that date."),
    AS_IT_IS: Strategy("Simulated only", "The model as it is."),
    "recalibrated": Strategy("Recalibrated", "The model's LAI, put through a straight line."),
    "fine-tuned": Strategy("Fine-tuned", "Only the three dense layers learn from the readings."),
    "pooled": Strategy("Pooled", "Every layer learns from simulation and readings together.", True),
    "measured": Strategy("Measured only", "A new network learns from the readings alone.", True),
    FROM_TRAITS: Strategy("From traits", "A regression on height, cover and volume per area."),
}
FOR_LIDAR = tuple(name for name in STRATEGIES if name not in (DATE_MEAN, FROM_TRAITS))
QUICK = tuple(name for name in FOR_LIDAR if not STRATEGIES[name].slow)

FEWEST_PLOTS, FEWEST_SAMPLES = 5, 10
_MOST_STEPS, _MOST_SCENES = 100_000, 20_000


@dataclass(frozen=True)
class Budget:
    """For the slow strategies. Fine-tuning always has the paper's."""

    steps: int = 150  # for each fold, and again for the model that is kept
    scenes: int = 150  # simulated for pooling
    seed: int = 0  # of the folds too

    def __post_init__(self) -> None:
        if not (1 <= self.steps <= _MOST_STEPS and 1 <= self.scenes <= _MOST_SCENES):
            raise InputError(
                f"Tuning needs 1 to {_MOST_STEPS:,} steps, and 1 to {_MOST_SCENES:,} scenes."
            )
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")


USUAL_BUDGET = Budget()


def strategies_named(names: Sequence[str], use: str | None = None) -> tuple[str, ...]:
    """In their order. The model as it is, and the one to `use`, are always among them."""
    asked = {spelled(name) for name in (*names, *filter(None, [use]))}
    if "quick" in asked:
        asked = asked - {"quick"} | set(QUICK)
    if use and use not in (*FOR_LIDAR, FROM_TRAITS):
        raise InputError(f"{use} gives no model to save. Choose from {', '.join(FOR_LIDAR)}.")
    if unknown := sorted(asked - {DATE_MEAN, FROM_TRAITS, *FOR_LIDAR}):
        raise InputError(f"No strategy is named {unknown[0]}. Choose from {', '.join(FOR_LIDAR)}.")
    return tuple(name for name in FOR_LIDAR if name in asked or name == AS_IT_IS or not names)


def spelled(name: str) -> str:
    return name.strip().casefold().replace("_", "-")
