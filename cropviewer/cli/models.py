"""The commands of `cropviewer ears` that train and score models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell_card, tell_scores, tell_table, training_bar
from cropviewer.ears.recipes import Budget

app = Typer()

Out = Annotated[Path, Option(help="The .safetensors file to write.")]
Steps = Annotated[int | None, Option(help="How many batches to learn from.")]
Rate = Annotated[float | None, Option(help="At its peak. Default: what suits the network.")]
Work = Annotated[Path | None, Option(help="Where examples and checkpoints are kept.")]
KeepBest = Annotated[
    bool, Option("--keep-best", help="End an interrupted run with its best weights so far.")
]


@app.command()
@batch
def train(
    out: Out,
    shape: Annotated[str, Option(help="maize or round.")] = "maize",
    preset: Annotated[str | None, Option(help="The network: standard, compact or paper.")] = None,
    ears: Annotated[int | None, Option(help="How many to simulate.")] = None,
    steps: Steps = None,
    learning_rate: Rate = None,
    seed: int = 0,
    against: Annotated[Path | None, Option(help="A model to compare the new one with.")] = None,
    patch_for: Annotated[
        Path | None, Option(help="Keep this compact model, and only add a patch network.")
    ] = None,
    work: Work = None,
    keep_best: KeepBest = False,
) -> None:
    """Train a completion model on simulated ears.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.models import train_ears

    with training_bar(keep_best) as (progress, watch):
        card = train_ears(
            shape, out, preset=preset, ears=ears, steps=steps, learning_rate=learning_rate,
            seed=seed, against=against, patch_for=patch_for, work=work, progress=progress,
            watch=watch,
        )  # fmt: skip
    tell_card(card, out)


@app.command()
@batch
def tune(
    source: Annotated[Path, Argument(help="A project, or a folder with a scan of each ear.")],
    out: Out,
    unit: Annotated[str | None, Option(help="Of the scans: mm, cm or m.")] = None,
    shape: Annotated[str | None, Option(help="maize or round. Default: the model's.")] = None,
    model: Annotated[Path | None, Option(help="To start from. Default: the one in use.")] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Start from nothing.")] = False,
    views: Annotated[int | None, Option(help="How many hidden views to make.")] = None,
    steps: Steps = None,
    simulated_share: Annotated[float, Option(help="Of the views, from 0.1 to 0.9.")] = 0.5,
    learning_rate: Rate = None,
    seed: int = 0,
    work: Work = None,
    keep_best: KeepBest = False,
) -> None:
    """Teach a model your own crop, and compare it with the current one.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.models import tune_ears

    with training_bar(keep_best) as (progress, watch):
        card = tune_ears(
            source, out, unit=unit, shape=shape, model=model, from_scratch=from_scratch,
            views=views, steps=steps, simulated_share=simulated_share, learning_rate=learning_rate,
            seed=seed, work=work, progress=progress, watch=watch,
        )  # fmt: skip
    tell_card(card, out)


@app.command()
def evaluate(
    shape: Annotated[str, Option(help="Score the shipped model for maize or round.")] = "maize",
    model: Annotated[Path | None, Option(help="Score this model instead.")] = None,
    ears: Annotated[int, Option(help="How many to simulate.")] = 2000,
    seed: int = 0,
) -> None:
    """Score a model on simulated ears that no training sees."""
    from cropviewer.workflows.ears import choose_model
    from cropviewer.workflows.models import evaluate_ears

    path = choose_model(None if model else shape, model)
    with progress_bar() as progress:
        scores = evaluate_ears(path, ears=ears, seed=seed, progress=progress)
    tell_scores(scores)


@app.command()
@batch
def compare(
    out: Annotated[Path, Option(help="The CSV file to write.")],
    methods: Annotated[str, Option(help="Names, separated by commas. Default: all.")] = "",
    ears: Annotated[int, Option(help="How many to simulate for training.")] = Budget.ears,
    steps: Annotated[int, Option(help="How many batches each network gets.")] = Budget.steps,
    test_ears: Annotated[int, Option(help="How many to test on.")] = Budget.test_ears,
    seed: int = 0,
    work: Work = None,
) -> None:
    """Train SCPAN, its ablations and its rivals alike, and compare them on simulated maize.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.comparison import compare_ears, overview

    names, budget = methods.replace(",", " ").split(), Budget(ears, steps, test_ears, seed)
    with progress_bar(smoothing=0.2) as progress:
        rows = compare_ears(out, methods=names, budget=budget, work=work, progress=progress)
    print(f"Wrote {len(rows)} rows to {out}. Means on simulated test ears:")
    tell_table(overview(rows))
