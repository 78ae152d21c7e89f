"""`cropviewer ears ...`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.terminal import progress_bar, tell, tell_scores

app = Typer(help="Measure ears and fruit, and train the models that complete them.")


@app.command()
def measure(
    captures: Annotated[Path, Argument(help="A folder of captures, or a RealSense .bag.")],
    out: Annotated[Path, Option(help="The CSV file to write.")],
    prompts: Annotated[Path | None, Option(help="Clicks: capture, ear, x, y, include.")] = None,
    masks: Annotated[Path | None, Option(help="A folder with a NAME.png per capture.")] = None,
    shape: Annotated[str | None, Option(help="maize (the default) or round.")] = None,
    camera: Annotated[Path | None, Option(help="Intrinsics as JSON or ROS YAML.")] = None,
    model: Annotated[Path | None, Option(help="A model in place of the shipped one.")] = None,
    assign: Annotated[Path | None, Option(help="A table: capture, plot_id, plant_id.")] = None,
    sam: Annotated[Path | None, Option(help="An original SAM checkpoint (.pth).")] = None,
    husk: Annotated[str, Option(help="husked or in_husk, for the husk column.")] = "",
    by_plot: Annotated[Path | None, Option(help="Also write each plot's means here.")] = None,
) -> None:
    """Write the size and pose of each clicked or masked ear."""
    from cropviewer.workflows.ears import measure_ears

    with progress_bar() as progress:
        report = measure_ears(
            captures, out, prompts=prompts, masks=masks, shape=shape, camera=camera,
            model=model, assign=assign, sam=sam, husk=husk, by_plot=by_plot, progress=progress,
        )  # fmt: skip
    tell(report, out)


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
