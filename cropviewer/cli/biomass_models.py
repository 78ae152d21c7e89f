"""The commands of `cropviewer biomass` that train and compare on simulation."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from cropviewer.cli.biomass import MethodsOption
from cropviewer.cli.models import KeepBest, Out, Work
from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell_card, tell_table, training_bar
from cropviewer.core.biomass import NETWORKS, Pretraining

app = Typer()


@app.command()
@batch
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


@app.command()
@batch
def compare(
    out: Annotated[Path, Option(help="The folder for the tables.")],
    crop: Annotated[str, Option(help="cotton or maize.")] = "cotton",
    sensors: Annotated[str, Option(help="lidar, photos, or both with a comma.")] = "lidar,photos",
    methods: MethodsOption = "",
    trials: Annotated[int, Option(help="How many to simulate, with a seed each.")] = 1,
    seed: Annotated[int, Option(help="That of the first trial.")] = 0,
    work: Annotated[Path | None, Option(help="Where the trials lie while they are used.")] = None,
) -> None:
    """Compare the methods on simulated trials, and test the chosen one on uncut plots."""
    from cropviewer.workflows.biomass_comparison import compare_biomass

    kinds, names = (text.casefold().replace(",", " ").split() for text in (sensors, methods))
    with progress_bar(smoothing=0.2) as progress:
        found = compare_biomass(
            out, crop=crop.casefold(), sensors=kinds, methods=names, trials=trials, seed=seed,
            work=work, progress=progress,
        )  # fmt: skip
    for name, rows in found.items():
        print(f"\nWrote {out / name}.csv. All of it is simulated:")
        tell_table(rows)
