"""Between numpy's arrays, which files hold, and torch's tensors."""

import torch
from torch import Tensor, nn

from cropviewer.core.arrays import Arrays


def tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(values) for name, values in arrays.items()}


def weights_of(network: nn.Module) -> Arrays:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}
