"""The commands of `cropviewer lai` that train and score models on simulation."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from cropviewer.cli.models import KeepBest, Out, Rate, Steps, Work
from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell_card, tell_scores, tell_table, training_bar
from cropviewer.lai.recipes import TEST_SCENES, Recipe, Study, kind_named

app = Typer()

Scenes = Annotated[int | None, Option(help="How many fields to simulate for training.")]
TestScenes = Annotated[int, Option(help="How many fields to test on.")]


@app.command()
@batch
def train(
    out: Out,
    scanner: Annotated[str, Option(help="airborne or tripod.")] = "airborne",
    plants: Annotated[Path | None, Option(help="A table of measured plants to grow alike.")] = None,
    network: Annotated[str, Option(help="PointNet++ or PointNet.")] = Recipe.network,
    scenes: Scenes = None,
    steps: Steps = None,
    learning_rate: Rate = None,
    seed: int = 0,
    against: Annotated[Path | None, Option(help="A model to compare the new one with.")] = None,
    work: Work = None,
    keep_best: KeepBest = False,
) -> None:
    """Train an LAI model on simulated maize.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.lai_models import train_lai

    with training_bar(keep_best) as (progress, watch):
        card = train_lai(
            scanner, out, network=network, scenes=scenes, steps=steps, learning_rate=learning_rate,
            seed=seed, plants=plants, against=against, work=work, progress=progress, watch=watch,
        )  # fmt: skip
    tell_card(card, out, "plots")


@app.command()
@batch
def evaluate(
    scanner: Annotated[
        str, Option(help="Score the shipped airborne or tripod model.")
    ] = "airborne",
    model: Annotated[Path | None, Option(help="Score this model instead.")] = None,
    scenes: TestScenes = TEST_SCENES,
    seed: int = 0,
    work: Work = None,
) -> None:
    """Score a model on simulated plots that no training sees."""
    from cropviewer.core.lai import lai_subject
    from cropviewer.learning.cards import shipped_model
    from cropviewer.workflows.lai_models import evaluate_lai

    path = model or shipped_model(lai_subject(kind_named(scanner)))
    with progress_bar() as progress:
        scores = evaluate_lai(path, scenes=scenes, seed=seed, work=work, progress=progress)
    tell_scores(scores, "plots")


@app.command()
@batch
def compare(
    out: Annotated[Path, Option(help="The folder for the tables.")],
    tables: Annotated[
        str, Option(help="Of conditions, strategies and methods, with commas. Default: all.")
    ] = "",
    scenes: Scenes = None,
    steps: Annotated[int | None, Option(help="How many batches PointNet gets.")] = None,
    test_scenes: TestScenes = Study.test_scenes,
    tuning_steps: Annotated[
        int, Option(help="For each fold of the slow strategies.")
    ] = Study.tuning_steps,
    seed: int = 0,
    work: Work = None,
) -> None:
    """Compare estimators, training strategies and scanning conditions, on simulated maize.

    After an interruption, the same command goes on where it stopped.
    """
    from cropviewer.workflows.lai_comparison import TABLES, compare_lai

    names = tables.casefold().replace(",", " ").split() or TABLES
    study = Study(scenes, steps, test_scenes, tuning_steps, seed)
    with progress_bar(smoothing=0.2) as progress:
        found = compare_lai(out, tables=names, study=study, work=work, progress=progress)
    for name, rows in found.items():
        print(f"\nWrote {out / name}.csv. All of it is simulated:")
        tell_table(rows)
