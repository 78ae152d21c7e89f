"""Batches of plots. A reading is a plot's, so it is compared with the mean of the plot's tiles."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from cropviewer.core.arrays import Arrays, Floats, Ints
from cropviewer.learning.loop import Batch


def plot_batch(tiles: Arrays, readings: Floats) -> Batch:
    """A row for each plot: the numbers of its tiles, their weights, and its reading.

    A plot with fewer tiles than the largest is filled up with tiles of no weight.
    """
    plot = tiles["plot"].astype(int)
    counts = np.bincount(plot)
    slot = np.arange(len(plot)) - (counts.cumsum() - counts)[plot]
    numbers = np.zeros((len(counts), counts.max()), np.int64)
    weights = np.zeros(numbers.shape, np.float32)
    numbers[plot, slot], weights[plot, slot] = np.arange(len(plot)), tiles["weight"]
    arrays = {"tiles": numbers, "weights": weights, "lai": readings.astype(np.float32)}
    return {name: torch.from_numpy(values) for name, values in arrays.items()}


def chosen(plots: Batch, rows: Ints) -> Batch:
    return {name: values[torch.from_numpy(rows)] for name, values in plots.items()}


def plot_lai(plots: Batch, of_tiles: Callable[[Tensor], Tensor]) -> Tensor:
    """`of_tiles` gives the LAI of the tiles with these numbers."""
    weights = plots["weights"]
    lai = torch.zeros_like(weights).masked_scatter(
        weights > 0, of_tiles(plots["tiles"][weights > 0])
    )
    return (lai * weights).sum(dim=1) / weights.sum(dim=1)


def thinned(plots: Batch, most: int) -> Batch:
    """With at most that many tiles of each plot, at random, so that a step's cost is bounded."""
    weights = plots["weights"]
    luck = (torch.rand_like(weights) + 1) * (weights > 0)
    kept = luck.topk(min(most, weights.shape[1])).indices
    return plots | {name: plots[name].gather(1, kept) for name in ("tiles", "weights")}
