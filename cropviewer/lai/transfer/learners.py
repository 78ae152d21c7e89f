"""Each way of teaching a model the user's readings."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cropviewer.core.arrays import Arrays, Floats, Ints
from cropviewer.core.progress import Progress, Watch
from cropviewer.lai.model import LaiModel, batches
from cropviewer.lai.network import LaiNetwork, turned
from cropviewer.lai.recipes import BATCH, LEARNING_RATE
from cropviewer.lai.transfer.plot_batches import chosen, plot_batch, plot_lai, thinned
from cropviewer.lai.transfer.strategies import AS_IT_IS, Budget
from cropviewer.learning.devices import best_device, fast_products
from cropviewer.learning.folds import grouped_folds
from cropviewer.learning.loop import Batch, Epochs, Schedule, fit
from cropviewer.learning.tensors import tensors

FINE_TUNING = Epochs(most=30, batch=4, learning_rate=5e-5, patience=6)  # the paper's
_TILES_OF_A_PLOT = 4  # in one step of the whole network
_POOLING_RATE = 0.15 * LEARNING_RATE  # the network is trained already


@dataclass(frozen=True, eq=False)
class Lesson:
    """A model, and what it may learn from. Samples are numbered as the tiles' plots are."""

    model: LaiModel
    tiles: Arrays
    readings: Floats
    groups: Ints  # each sample's plot of land, which it shares with that plot's other dates
    budget: Budget
    simulated: Arrays | None = None  # labelled tiles, for pooling

    @cached_property
    def plots(self) -> Batch:
        return plot_batch(self.tiles, self.readings)

    @cached_property
    @torch.no_grad()
    def embeddings(self) -> Tensor:
        """Of each tile. They hold for every model that keeps this one's features."""
        return torch.cat(
            [self.model.network.read(batch).embedding for batch in batches(self.tiles)]
        )

    @cached_property
    def _beer_lambert(self) -> Tensor:
        return torch.from_numpy(self.tiles["beer_lambert"]).to(best_device())

    def by_head(self, network: LaiNetwork, numbers: Tensor) -> Tensor:
        return network.regress(self.embeddings[numbers], self._beer_lambert[numbers])[0]

    def by_network(self, network: LaiNetwork, numbers: Tensor) -> Tensor:
        return _through(network, self.tiles, numbers)

    @torch.no_grad()
    def estimates(self, model: LaiModel, rows: Ints, same_features: bool) -> Floats:
        plots = {name: each.to(best_device()) for name, each in chosen(self.plots, rows).items()}
        of_tiles = partial(self.by_head if same_features else self.by_network, model.network)
        return model.calibrated(plot_lai(plots, of_tiles).double().cpu().numpy())

    def split(self, rows: Ints) -> tuple[Batch, Batch]:
        """Those to learn from, and a fifth of the plots to tell when to stop."""
        # With one seed for all folds, nearly the same few plots would decide in each of them.
        apart = grouped_folds(self.groups[rows], [self.budget.seed, *rows.tolist()]) == 0
        return chosen(self.plots, rows[~apart]), chosen(self.plots, rows[apart])


@dataclass(frozen=True)
class Learner:
    learn: Callable[[Lesson, Ints, Progress, Watch], LaiModel]  # from these samples
    same_features: bool  # as the lesson's model
    cost: float  # in proportion to its time


def _as_it_is(lesson: Lesson, rows: Ints, progress: Progress, watch: Watch) -> LaiModel:
    return lesson.model


def _recalibrated(lesson: Lesson, rows: Ints, progress: Progress, watch: Watch) -> LaiModel:
    plain = _with(lesson.model, intercept=0, slope=1)
    lai, readings = lesson.estimates(plain, rows, True), lesson.readings[rows]
    # A line that falls would turn the plots' order upside down, on the strength of noise.
    slope = max(float(np.cov(lai, readings)[0, 1] / max(np.var(lai, ddof=1), 1e-9)), 0)
    line = _with(plain, intercept=float(readings.mean() - slope * lai.mean()), slope=slope)
    return _confined(line, lesson, rows)


def _fine_tuned(lesson: Lesson, rows: Ints, progress: Progress, watch: Watch) -> LaiModel:
    model = replace(lesson.model, network=deepcopy(lesson.model.network))

    def loss(plots: Batch) -> Tensor:
        lai = plot_lai(plots, partial(lesson.by_head, model.network))
        lai = model.settings.intercept + model.settings.slope * lai
        return functional.mse_loss(lai, plots["lai"])

    epochs = replace(FINE_TUNING, seed=lesson.budget.seed)
    fit(model.network.head, loss, *lesson.split(rows), epochs, progress, watch=watch)
    return model


def _pooled(lesson: Lesson, rows: Ints, progress: Progress, watch: Watch) -> LaiModel:
    """It starts from the model, whose own training would take hours to repeat for each fold."""
    if (simulated := lesson.simulated) is None:
        raise ValueError("Pooling needs simulated tiles.")
    model = _with(lesson.model, intercept=0, slope=1)
    network = deepcopy(model.network)

    def simulated_loss() -> Tensor:
        numbers = torch.randint(len(simulated["lai"]), (BATCH // 2,))
        truth = torch.from_numpy(simulated["lai"])[numbers].to(best_device())
        return functional.mse_loss(_through(network, simulated, numbers), truth)

    schedule = Schedule(lesson.budget.steps, BATCH // 2 // _TILES_OF_A_PLOT, _POOLING_RATE)
    _fit_whole(network, lesson, rows, schedule, progress, watch, simulated_loss)
    return replace(model, network=network)


def _measured(lesson: Lesson, rows: Ints, progress: Progress, watch: Watch) -> LaiModel:
    torch.manual_seed(lesson.budget.seed)
    model = LaiModel.untrained(replace(lesson.model.settings, intercept=0, slope=1))
    schedule = Schedule(lesson.budget.steps, BATCH // _TILES_OF_A_PLOT, LEARNING_RATE)
    _fit_whole(model.network, lesson, rows, schedule, progress, watch)
    return _confined(model, lesson, rows)


LEARNERS = {
    AS_IT_IS: Learner(_as_it_is, True, 1),
    "recalibrated": Learner(_recalibrated, True, 0.1),
    "fine-tuned": Learner(_fine_tuned, True, 5),
    "pooled": Learner(_pooled, False, 130),
    "measured": Learner(_measured, False, 130),
}


def _fit_whole(
    network: LaiNetwork,
    lesson: Lesson,
    rows: Ints,
    schedule: Schedule,
    progress: Progress,
    watch: Watch,
    other_loss: Callable[[], Tensor] | None = None,
) -> None:
    def loss(plots: Batch) -> Tensor:
        with fast_products(best_device()):
            lai = plot_lai(plots, partial(lesson.by_network, network))
            own = functional.mse_loss(lai, plots["lai"])
            return (own + other_loss()) / 2 if other_loss and network.training else own

    seeded, thin = (
        replace(schedule, seed=lesson.budget.seed),
        partial(thinned, most=_TILES_OF_A_PLOT),
    )
    fit(network, loss, *lesson.split(rows), seeded, progress, thin, watch)


def _through(network: LaiNetwork, tiles: Arrays, numbers: Tensor) -> Tensor:
    """The LAI of the tiles with these numbers."""
    found = []
    for some in numbers.cpu().split(BATCH):
        batch = {name: values[some].to(best_device()) for name, values in tensors(tiles).items()}
        found.append(network(turned(batch) if network.training else batch)[0])
    return torch.cat(found)


def _with(model: LaiModel, *, intercept: float, slope: float) -> LaiModel:
    return replace(model, settings=replace(model.settings, intercept=intercept, slope=slope))


def _confined(model: LaiModel, lesson: Lesson, rows: Ints) -> LaiModel:
    """A line through one stage's readings says nothing of another stage, which must be flagged."""
    lai = lesson.readings[rows]
    tops = lesson.tiles["top_m"][np.isin(lesson.tiles["plot"], rows)]
    lai_range, top_range = (
        (round(float(v.min()), 2), round(float(v.max()), 2)) for v in (lai, tops)
    )
    return replace(
        model, settings=replace(model.settings, lai=lai_range, top_m=top_range, confined=True)
    )
