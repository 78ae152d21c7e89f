"""Calibrates a new model's intervals, scores it, and sets it against the current one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cropviewer.core.arrays import Arrays
from cropviewer.core.progress import Progress, nth
from cropviewer.ears.evaluation import calibrated, errors_on, margins_needed, scores
from cropviewer.ears.model import CompletionModel
from cropviewer.ears.scenes import Scenes
from cropviewer.learning.cards import Comparison, Contest
from cropviewer.learning.verdicts import contest

_SIZES = "length", "width"
_VIEWS_IN_MEMORY = 20
_BASIS = (
    "The test ears were hidden and seen in simulation, and the truth is their closed shape, not a "
    "caliper reading."
)


def with_honest_intervals(
    model: CompletionModel,
    validation: Sequence[Scenes],
    least_factors: tuple[float, float],
    progress: Progress,
) -> CompletionModel:
    """The widest that any source needs: a few ears, seen many times, make narrow ones look safe."""
    factors = [least_factors]
    for index, scenes in enumerate(validation):
        stage = nth(progress, index, len(validation))
        [errors] = _errors([model], scenes, stage, "Calibrating the intervals")
        factors.append(calibrated(model, errors).margin_factors)
    length, width = np.max(factors, axis=0).tolist()
    return replace(model, margin_factors=(length, width))


def judge(
    model: CompletionModel,
    rival: CompletionModel | None,
    test: Sequence[Scenes],
    progress: Progress,
) -> tuple[dict[str, float], Comparison | None]:
    """The scores on the last source, which is simulated, and the comparison on every source."""
    contests = []
    for index, scenes in enumerate(test):
        stage = nth(progress, index, len(test))
        new, *current = _errors([model, *filter(None, [rival])], scenes, stage, "Testing the model")
        contests += [_contest(scenes, errors, new) for errors in current]
    found = scores(new, test[-1].count, model.shape.has_ends)
    if not rival:
        return found, None
    basis = _BASIS if test[0].specimens else ""
    return found, Comparison(rival.id, tuple(contests), verdict(*contests), basis)


def verdict(deciding: Contest, simulated: Contest | None = None) -> str:
    """The user's own ears decide, where there are any."""
    cases = deciding.cases
    words = {
        "better": f"Use the new model: it is better on {cases}.",
        "worse": f"Keep the current model: the new one is worse on {cases}.",
        "unclear": f"Keep the current model: on {cases}, the difference could be chance.",
        "too few": f"Too few ears to tell: {cases} cannot show which model is better. "
        "Keep the current one, or train again on 15 ears or more.",
    }[deciding.outcome]
    if simulated and simulated.outcome == "worse":
        words += " The new model is worse on simulated ears, so do not use it for other crops."
    return words


def _errors(
    models: Sequence[CompletionModel], scenes: Scenes, progress: Progress, doing: str
) -> list[Arrays]:
    """Each model's errors on the same views."""
    found: list[list[Arrays]] = [[] for _ in models]
    for numbers in scenes.parts(_VIEWS_IN_MEMORY):
        progress(numbers.start / scenes.count, doing)
        views = list(scenes.views(numbers))
        for model, parts in zip(models, found, strict=True):
            errors = errors_on(model, views)
            parts.append(errors | {"view": errors["view"] + numbers.start})
    return [
        {name: np.concatenate([p[name] for p in parts]) for name in parts[0]} for parts in found
    ]


def _contest(scenes: Scenes, current: Arrays, new: Arrays) -> Contest:
    views, *rows = np.intersect1d(current["view"], new["view"], return_indices=True)
    both = [
        {name: values[shared] for name, values in errors.items()}
        for errors, shared in zip((current, new), rows, strict=True)
    ]
    before, after = map(_figures, both)
    figures = {name: (before[name], after[name]) for name in before if name in after}
    misses = (50 * (np.abs(errors["length"]) + np.abs(errors["width"])) for errors in both)
    if count := len(scenes.specimens):
        cases = f"your {count} test ear{'s' * (count > 1)}"
        return contest(cases, views.astype(int) % count, next(misses), next(misses), figures)
    cases = f"{len(views):,} simulated ears"
    return contest(cases, views.astype(int), next(misses), next(misses), figures)


def _figures(errors: Arrays) -> dict[str, float]:
    found = {f"{size}_error_pct": np.abs(errors[size]).mean() for size in _SIZES}
    for size in _SIZES:
        found[f"{size}_interval_covers_pct"] = (margins_needed(errors, size) <= 1).mean()
    return {name: round(100 * float(share), 1) for name, share in found.items()}
