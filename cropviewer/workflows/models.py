"""Trains completion models, and scores them on simulated ears."""

from dataclasses import replace
from pathlib import Path

from platformdirs import user_cache_path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.files import check_output
from cropviewer.learning.cards import SUFFIX, Card, read_card
from cropviewer.workflows.ear_tasks import load_model


def train_ears(
    shape: str,
    out: Path,
    *,
    preset: str = "compact",
    ears: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    work: Path | None = None,
    progress: Progress = silent,
) -> Card:
    """Trains on simulation. Left alone, the options are those of the shipped model."""
    from cropviewer.ears.training import train_model
    from cropviewer.learning.nets.scpan import PRESETS

    for name, value, options in (("shape", shape, RECIPES), ("preset", preset, PRESETS)):
        if value not in options:
            raise InputError(f"The {name} must be {' or '.join(options)}, not {value}.")
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    check_output(out, [])
    usual = RECIPES[shape]
    recipe = replace(
        usual, preset=preset, seed=seed, ears=ears or usual.ears, steps=steps or usual.steps
    )
    if recipe.ears < 50 or recipe.steps < 1 or seed < 0:
        raise InputError("Training needs at least 50 ears, one step, and a seed of 0 or more.")
    return train_model(recipe, out, work or user_cache_path("cropviewer") / "training", progress)


def evaluate_ears(
    model: Path, *, ears: int = 2000, seed: int = 0, progress: Progress = silent
) -> dict[str, float]:
    """The model's scores on simulated test ears, which no training ever sees."""
    from cropviewer.ears.evaluation import scores, simulated_errors

    if ears < 10 or seed < 0:
        raise InputError("Scoring needs at least 10 ears, and a seed of 0 or more.")
    loaded = load_model(model)
    errors = simulated_errors(loaded, read_card(model).subject, "test", ears, seed, progress)
    return scores(errors, ears, loaded.shape.has_ends)
