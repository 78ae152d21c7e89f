"""Teaches SCPAN the usual shape, before anything else."""

import torch

from cropviewer.core.progress import Progress
from cropviewer.learning.loop import Batch, Schedule, fit
from cropviewer.learning.nets.scpan import Scpan
from cropviewer.learning.nets.shape_prior import ShapePrior

_STEPS = 600  # however short the run: a half-learned prior spoils every width
_SHAPES = 1000


def learn_prior(
    network: Scpan, train: Batch, validation: Batch, seed: int, progress: Progress
) -> None:
    size = network.size
    prior = ShapePrior(size.rings * size.sectors, size.prior_width)

    def loss(batch: Batch) -> torch.Tensor:
        # Point for point: from a random start, the Chamfer distance leaves the rings tangled.
        return torch.nn.functional.l1_loss(prior(batch["rings"]), batch["rings"])

    fit(
        prior,
        loss,
        {"rings": train["rings"]},
        {"rings": validation["rings"]},
        Schedule(_STEPS, 32, 3e-3, seed),
        lambda share, doing: progress(0, "Learning the usual shape"),
    )
    # In no order, because the user's ears come first and the prior keeps only its first codes.
    chosen = torch.randperm(len(train["rings"]))[:_SHAPES]
    network.adopt_prior(prior.cpu(), train["rings"][chosen])
