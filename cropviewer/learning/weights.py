"""Puts a model file's weights into its network."""

from collections.abc import Mapping
from typing import TypeVar

import torch
from torch import nn

from cropviewer.core.arrays import Floats
from cropviewer.learning.devices import best_device

Network = TypeVar("Network", bound=nn.Module)


def ready(network: Network, weights: Mapping[str, Floats]) -> Network:
    """On the best device, and set for answering. Raises RuntimeError if they do not fit."""
    network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
    return network.to(best_device()).eval()
