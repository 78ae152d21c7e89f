"""Trains completion models on simulation or on the user's crop, and scores them."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.ears.recipes import RECIPES, Recipe
from cropviewer.formats.files import check_output
from cropviewer.learning.cards import SHIPPED, SUFFIX, Card, read_card
from cropviewer.learning.runs import CHECKPOINT, usual_work
from cropviewer.parallel.team import once, teamwork
from cropviewer.project.database import is_project
from cropviewer.project.store import Project
from cropviewer.workflows.ear_tasks import load_model
from cropviewer.workflows.ears import choose_model
from cropviewer.workflows.own_ears import collect_project, collect_scans
from cropviewer.workflows.results import Results

if TYPE_CHECKING:
    from cropviewer.ears.specimens import Collection, Specimen

TUNING_VIEWS, TUNING_STEPS = 6000, 400
SIMULATED_SHARE = 0.5
SHARES = 0.1, 0.9  # of simulated views: with fewer, a model learns a handful of ears by heart
FEWEST_VIEWS, MOST_VIEWS, MOST_STEPS = 50, 2_000_000, 10_000_000

_CLOSING = 0.03  # of the work


@teamwork()
def train_ears(
    shape: str,
    out: Path,
    *,
    preset: str | None = None,
    ears: int | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    against: Path | None = None,
    patch_for: Path | None = None,
    work: Path | None = None,
    run: Path | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
) -> Card:
    """Trains on simulation: a whole model, or only a patch network for the model `patch_for`.

    `work` keeps examples and checkpoints, so the same call resumes one that was cut short. `run`
    is a folder for this run's checkpoint alone. The card compares the model with `against`.
    """
    from cropviewer.ears.training import Course, train_model

    choose_model(shape, against)
    usual = replace(RECIPES[shape], preset=preset or RECIPES[shape].preset, seed=seed)
    recipe = _checked(usual, ears, steps, learning_rate, out, against)
    data = f"{recipe.ears:,} simulated shapes, each seen once by a simulated depth camera"
    command = recipe.command + (f" --learning-rate {learning_rate:g}" if learning_rate else "")
    if patch_for:
        first = _patchless(patch_for, recipe, out)
        data = f"{first.data}; its patch network, from {recipe.ears:,} simulated shapes"
        command = f"{first.command} && {command} --patch-for {shlex.quote(patch_for.name)}"
    command += f" --out {shlex.quote(('patched/' if patch_for else '') + out.name)}"
    card = Card(out.stem, "SCPAN", shape, data, command, 0, {}, {})
    course = Course(
        recipe, start=patch_for, rival=against, learning_rate=learning_rate,
        patch_only=bool(patch_for),
    )  # fmt: skip
    return train_model(course, card, out, *_places(work, run), progress, watch)


@teamwork()
def tune_ears(
    source: Path,
    out: Path,
    *,
    unit: str | None = None,
    shape: str | None = None,
    model: Path | None = None,
    from_scratch: bool = False,
    views: int | None = None,
    steps: int | None = None,
    simulated_share: float = SIMULATED_SHARE,
    learning_rate: float | None = None,
    seed: int = 0,
    work: Path | None = None,
    run: Path | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
) -> Card:
    """Trains on a project's unhidden ears, or on a folder of scans in `unit`.

    It starts from `model`, which is by default the project's own, and the card compares the two.
    `work` is as in `train_ears`. A `run` also keeps the ears, so it resumes whatever their fate.
    """
    from cropviewer.ears.specimens import marks_of
    from cropviewer.ears.training import Course, train_model

    path = _current_model(source, shape, model)
    current = read_card(path)
    usual = replace(RECIPES[current.subject], preset=load_model(path).settings["preset"], seed=seed)
    if not from_scratch:
        usual = replace(usual, ears=TUNING_VIEWS, steps=TUNING_STEPS)
    recipe = _checked(usual, views, steps, learning_rate, out, path)
    if not SHARES[0] <= simulated_share <= SHARES[1]:
        raise InputError(f"The simulated share must be from {SHARES[0]} to {SHARES[1]}.")

    closing_ears = part(progress, 0, _CLOSING)
    collection = once(lambda: _collection(source, unit, recipe.shape, run, closing_ears))
    own = collection.split(seed, current.learned_from, current.validated_on)
    course = Course(
        recipe, own, simulated_share, None if from_scratch else path, path, learning_rate
    )
    options = {
        "unit": unit, "shape": recipe.shape, "views": recipe.ears,
        "model": None if path.parent == SHIPPED else path.name,
        "steps": recipe.steps, "simulated-share": simulated_share, "learning-rate": learning_rate,
        "seed": seed, "out": out.name,
    }  # fmt: skip
    words = [
        "cropviewer",
        "ears",
        "tune",
        source.resolve().name,
        *["--from-scratch"] * from_scratch,
    ]
    words += [str(w) for name, v in options.items() if v is not None for w in (f"--{name}", v)]
    data = (
        f"{recipe.ears:,} randomly hidden views ({simulated_share:.0%} of simulated shapes, "
        f"the rest of {len(own['train'])} ears from {collection.source})"
        + ("" if from_scratch else f", starting from {current.id}")
    )
    card = Card(out.stem, "SCPAN", recipe.shape, data, shlex.join(words), 0, {}, {})
    card = replace(
        card,
        notes=(*_held_out(collection, own, current), *collection.notes),
        learned_from=marks_of(own["train"], () if from_scratch else current.learned_from),
        validated_on=marks_of(own["validation"], () if from_scratch else current.validated_on),
    )
    return train_model(course, card, out, *_places(work, run), part(progress, _CLOSING, 1), watch)


def evaluate_ears(
    model: Path, *, ears: int = 2000, seed: int = 0, progress: Progress = silent
) -> dict[str, float]:
    """The model's scores on simulated test ears, which no training ever sees."""
    from cropviewer.ears.judging import judge
    from cropviewer.ears.scenes import Scenes

    if ears < 10 or seed < 0:
        raise InputError("Scoring needs at least 10 ears, and a seed of 0 or more.")
    test = Scenes(read_card(model).subject, "test", ears, seed)
    return judge(load_model(model), None, [test], progress)[0]


def _current_model(source: Path, shape: str | None, model: Path | None) -> Path:
    if not is_project(source):
        return choose_model(shape, model)
    with closing(Project.snapshot(source)) as project:
        if model or shape not in (None, project.settings.shape):
            return choose_model(shape, model)
        return Results(project).model_path


def _held_out(
    collection: "Collection", own: Mapping[str, tuple["Specimen", ...]], current: Card
) -> Iterator[str]:
    from cropviewer.ears.specimens import count_known

    shortest, longest = (round(1000 * length) for length in collection.lengths_m)
    yield (
        f"Your ears are {shortest} to {longest} mm long. Kept out of this training: "
        f"{len(own['validation'])} to choose the best weights and set the intervals, and "
        f"{len(own['test'])} for the test."
    )
    known = count_known(own["test"], current.learned_from + current.validated_on)
    if known := known + count_known(own["validation"], current.learned_from):
        yield (
            f"{known} of those helped to make {current.id}, so the test and the intervals flatter "
            "it and any model that starts from it. Add new ears, or start from a shipped model."
        )


def can_be_patched(card: Card) -> bool:
    return card.settings.get("preset") == "compact" and not card.learned_from


def _patchless(model: Path, recipe: Recipe, out: Path) -> Card:
    card = read_card(choose_model(recipe.shape, model))
    check_output(out, [model])
    if recipe.preset != "standard" or not can_be_patched(card):
        raise InputError(
            "--patch-for makes a standard model from a compact one that learned from simulation."
        )
    return card


def _checked(
    usual: Recipe,
    views: int | None,
    steps: int | None,
    learning_rate: float | None,
    out: Path,
    model: Path | None,
) -> Recipe:
    from cropviewer.learning.nets.scpan import PRESETS

    if usual.preset not in PRESETS:
        raise InputError(f"The preset must be {' or '.join(PRESETS)}, not {usual.preset}.")
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    check_output(out, [model])
    views, steps = usual.ears if views is None else views, usual.steps if steps is None else steps
    if not (FEWEST_VIEWS <= views <= MOST_VIEWS and 1 <= steps <= MOST_STEPS and usual.seed >= 0):
        raise InputError(
            f"Training needs {FEWEST_VIEWS} to {MOST_VIEWS:,} views of ears, 1 to {MOST_STEPS:,} "
            "steps, and a seed of 0 or more."
        )
    if learning_rate is not None and not 0 < learning_rate <= 0.1:
        raise InputError("The learning rate must be above 0, and at most 0.1.")
    return replace(usual, ears=views, steps=steps)


def _collection(
    source: Path, unit: str | None, shape: str, run: Path | None, progress: Progress
) -> "Collection":
    from cropviewer.ears.shapes import SHAPES
    from cropviewer.ears.specimens import Collection

    kept = run / f"ears{SUFFIX}" if run else None
    if kept and kept.exists():
        return Collection.load(kept, SHAPES[shape])
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Name a project, or a folder of scans.")
    if is_project(source):
        collection = collect_project(source, SHAPES[shape], progress)
    else:
        collection = collect_scans(source, unit, SHAPES[shape], progress)
    if kept:
        collection.save(kept)
    return collection


def _places(work: Path | None, run: Path | None) -> tuple[Path, Path | None]:
    """Of the examples and of the checkpoint."""
    return work or usual_work(), run and run / CHECKPOINT
