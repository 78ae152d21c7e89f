"""The commands of `cropviewer ears` that train and score models."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from cropviewer.cli.terminal import progress_bar, tell_scores

app = Typer()


@app.command()
def train(
    out: Annotated[Path, Option(help="The .safetensors file to write.")],
    shape: Annotated[str, Option(help="maize or round.")] = "maize",
    preset: Annotated[str, Option(help="compact, or paper for the paper's size.")] = "compact",
    ears: Annotated[int | None, Option(help="How many to simulate.")] = None,
    steps: Annotated[int | None, Option(help="How many batches to learn from.")] = None,
    seed: int = 0,
    work: Annotated[Path | None, Option(help="Where examples and checkpoints are kept.")] = None,
) -> None:
    """Train a completion model on simulated ears. The defaults made the shipped models."""
    from cropviewer.workflows.models import train_ears

    with progress_bar() as progress:
        card = train_ears(
            shape,
            out,
            preset=preset,
            ears=ears,
            steps=steps,
            seed=seed,
            work=work,
            progress=progress,
        )
    tell_scores(card.scores)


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
