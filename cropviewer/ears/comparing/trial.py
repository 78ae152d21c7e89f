"""Trains each network on the same examples for the same steps, and tests all on the same ears."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.progress import Progress, nth, part
from cropviewer.ears.comparing.entrants import ENTRANTS, SIZE, Entrant
from cropviewer.ears.comparing.estimate import errors_of
from cropviewer.ears.comparing.unlearned import UNLEARNED
from cropviewer.ears.encoding import encode
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.mirrors import mirrored_at_random
from cropviewer.ears.prior import learn_prior
from cropviewer.ears.recipes import Budget
from cropviewer.ears.scenes import Scenes, gather
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.nets.scpan import Scpan

_BATCH, _LEARNING_RATE = 48, 2e-3
_MOST_VALIDATION = 250


@dataclass
class Outcome:
    parameters: int
    ears: list[dict[str, float]] = field(default_factory=list)  # each test ear's errors and time


def run_trial(
    methods: Sequence[str], budget: Budget, work: Path, progress: Progress
) -> dict[str, Outcome]:
    """`work` keeps the examples and each network's checkpoint, so a second run only tests."""
    networks = [name for name in methods if name in ENTRANTS]
    entrants: dict[str, Entrant] = {}
    if networks:
        counts = {"train": budget.ears, "validation": min(budget.ears // 4, _MOST_VALIDATION)}
        sources = [Scenes("maize", split, count, budget.seed) for split, count in counts.items()]
        train = gather(sources[:1], SIZE, work, part(progress, 0, 0.2))
        validation = gather(sources[1:], SIZE, work, part(progress, 0.2, 0.21))
        for index, name in enumerate(networks):
            stage = nth(part(progress, 0.21, 0.9), index, len(networks))
            key = f"{name} {sources[0].key} {budget.ears} {budget.steps}"
            path = work / f"compared-{hashlib.sha256(key.encode()).hexdigest()[:16]}.safetensors"
            entrants[name] = _trained(name, train, validation, budget, Checkpoint(path, key), stage)
    return _tested(methods, entrants, budget, part(progress, 0.9 * bool(networks), 1))


def _trained(
    name: str,
    train: Batch,
    validation: Batch,
    budget: Budget,
    checkpoint: Checkpoint,
    progress: Progress,
) -> Entrant:
    torch.manual_seed(budget.seed)
    entrant = ENTRANTS[name]()
    network = entrant.network
    if isinstance(network, Scpan) and network.size.prior:
        learn_prior(network, train, validation, budget.seed, progress)
    fit(
        network,
        entrant.loss,
        train,
        validation,
        Schedule(budget.steps, _BATCH, _LEARNING_RATE, budget.seed),
        lambda share, doing: progress(share, f"Training {name}"),
        mirrored_at_random,
        checkpoint=checkpoint,
    )
    return entrant


def _tested(
    methods: Sequence[str], entrants: dict[str, Entrant], budget: Budget, progress: Progress
) -> dict[str, Outcome]:
    outcomes = {name: Outcome(0) for name in methods}
    for name, entrant in entrants.items():
        outcomes[name].parameters = sum(p.numel() for p in entrant.network.parameters())
    scenes = Scenes("maize", "test", budget.test_ears, budget.seed)
    for done, view in enumerate(scenes.views(range(scenes.count))):
        progress(done / scenes.count, "Testing")
        try:
            fragment = lift_fragment(view.frame, view.mask)
        except UnmeasurableError:
            continue
        encoded = encode(fragment, SIZE)
        for name in methods:
            started = time.perf_counter()
            found = (
                entrants[name].estimate(encoded) if name in entrants else UNLEARNED[name](fragment)
            )
            about = {
                "time_ms": 1000 * (time.perf_counter() - started),
                "hidden": view.hidden_fraction,
            }
            outcomes[name].ears.append(errors_of(found, view.body) | about)
    return outcomes
