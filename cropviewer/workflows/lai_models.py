"""Trains LAI models on simulated maize, and scores them."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.errors import InputError
from cropviewer.core.lai import lai_subject
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.formats.files import check_output
from cropviewer.formats.plants import read_plants
from cropviewer.lai.recipes import RECIPES, TEST_SCENES, Recipe, check_scenes, kind_named
from cropviewer.learning.cards import SUFFIX, Card, read_card
from cropviewer.learning.runs import CHECKPOINT, how_it_ended, usual_work
from cropviewer.parallel.team import once, teamwork
from cropviewer.simulate.maize.variety import Variety

if TYPE_CHECKING:
    from cropviewer.lai.model import LaiModel

_SCENE_COST, _TEST_COST = 1.0, 3.0  # in steps of training


@teamwork()
def train_lai(
    scanner: str,
    out: Path,
    *,
    network: str = Recipe.network,
    scenes: int | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    plants: Path | None = None,
    against: Path | None = None,
    work: Path | None = None,
    run: Path | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
) -> Card:
    """Trains on simulated maize of every kind, or only like the measured `plants` of a table.

    `work` keeps examples and checkpoints, so the same call resumes one that was cut short. `run`
    is a folder for this run's checkpoint alone. The card compares the model with `against`.
    """
    from cropviewer.lai import judging
    from cropviewer.lai.exams import Exam
    from cropviewer.lai.training import Course, train_model

    recipe = RECIPES[kind_named(scanner)].changed(network, scenes, steps, learning_rate, seed)
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    check_output(out, [against, plants])
    rival = _for_scanner(against, recipe) if against else None
    variety = Variety(limits=read_plants(plants)) if plants else Variety()
    course = Course(recipe, variety, work or usual_work())

    costs = recipe.scenes * _SCENE_COST, recipe.test_scenes * _TEST_COST
    making, testing = (cost / (sum(costs) + recipe.steps) for cost in costs)
    examples = course.examples(part(progress, 0, making))
    exam = Exam.of(recipe.kind, recipe.test_scenes, seed, variety)
    tiles = exam.gather(course.work, part(progress, making, making + testing))
    checkpoint = course.checkpoint(run and run / CHECKPOINT)
    learning = part(progress, making + testing, 1)
    model, curves = train_model(recipe, examples, checkpoint, learning, watch)

    like = f", with plants like those of {plants.name}" if plants else ""
    options = [*(("--plants", plants.name) if plants else ()), "--out", out.name]
    card = Card(
        out.stem,
        recipe.network,
        lai_subject(recipe.kind),
        f"{recipe.scenes:,} simulated fields of maize{like}, seen by simulated {recipe.kind} LiDAR",
        f"{recipe.command} {shlex.join(options)}",
        0,
        {},
        judging.scores(model, tiles, exam.scenes),
        notes=(*how_it_ended(curves), "It has seen no real field, and no crop but maize."),
    )
    if against and rival:
        card = replace(card, comparison=judging.against(model, rival, read_card(against).id, tiles))
    card = once(lambda: model.save(out, card))
    checkpoint.path.unlink(missing_ok=True)
    return card


def evaluate_lai(
    model: Path,
    *,
    scenes: int = TEST_SCENES,
    seed: int = 0,
    work: Path | None = None,
    progress: Progress = silent,
) -> dict[str, float]:
    """The model's scores on simulated test plots, scanned with the paper's preset."""
    from cropviewer.lai.exams import Exam
    from cropviewer.lai.judging import scores
    from cropviewer.lai.model import LaiModel

    check_scenes(scenes, seed)
    loaded = LaiModel.load(model)
    exam = Exam.of(loaded.settings.kind, scenes, seed, Variety())
    return scores(loaded, exam.gather(work or usual_work(), progress), scenes)


def _for_scanner(path: Path, recipe: Recipe) -> "LaiModel":
    from cropviewer.lai.model import LaiModel

    model = LaiModel.load(path)
    if model.settings.kind != recipe.kind:
        raise InputError(f"{path.name} is for {model.settings.kind} scans, not {recipe.kind} ones.")
    return model
