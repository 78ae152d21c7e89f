"""The commands of `cropviewer biomass` that train and compare on simulation."""

from typing import Annotated

from typer import Option, Typer

from cropviewer.cli.models import KeepBest, Out, Work
from cropviewer.cli.terminal import tell_card, training_bar
from cropviewer.core.biomass import NETWORKS, Pretraining

app = Typer()


@app.command()
def pretrain(
    out: Out,
    network: Annotated[str, Option(help=f"One of {', '.join(NETWORKS)}.")],
    stands: Annotated[int, Option(help="How many to simulate.")] = Pretraining.stands,
    steps: Annotated[int, Option(help="How many batches to learn from.")] = Pretraining.steps,
    seed: int = 0,
    work: Work = None,
    keep_best: KeepBest = False,
) -> None:
    """Train the weights that a network starts from, on simulated canopies.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.biomass_pretraining import pretrain_biomass

    with training_bar(keep_best) as (progress, watch):
        card = pretrain_biomass(
            network, out, stands=stands, steps=steps, seed=seed, work=work, progress=progress,
            watch=watch,
        )  # fmt: skip
    tell_card(card, out, "tiles")
