"""Pretrains a biomass network on simulated canopies. It is only a start: cuts make it a model."""

from pathlib import Path

from cropviewer.core.biomass import NETWORKS, PRETRAINED, Pretraining, method_named
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.formats.files import check_output
from cropviewer.learning.cards import SUFFIX, Card, save_model
from cropviewer.learning.runs import CHECKPOINT, how_it_ended, usual_work
from cropviewer.parallel.team import once, teamwork

_STAND_COST = 3  # in steps of training


@teamwork()
def pretrain_biomass(
    network: str,
    out: Path,
    *,
    stands: int = Pretraining.stands,
    steps: int = Pretraining.steps,
    seed: int = 0,
    work: Path | None = None,
    run: Path | None = None,
    progress: Progress = silent,
    watch: Watch = unwatched,
) -> Card:
    """`work` keeps examples and checkpoints, so the same call resumes one that was cut short.

    `run` is a folder for this run's checkpoint alone.
    """
    from cropviewer.biomass.examples import Dataset
    from cropviewer.biomass.pretraining import ageless, pretrain, scores
    from cropviewer.learning.checkpoints import Checkpoint
    from cropviewer.learning.splits import SPLITS

    recipe, work = Pretraining(method_named(network), stands, steps, seed), work or usual_work()
    if recipe.network not in NETWORKS:
        raise InputError(f"{network} is not a network. Choose from {', '.join(NETWORKS)}.")
    if out.suffix != SUFFIX:
        raise InputError(f"The network's file name must end in {SUFFIX}.")
    check_output(out, [])
    making = _STAND_COST * stands / (_STAND_COST * stands + steps)
    held = max(stands // 20, 2)
    stages = zip(SPLITS, (stands, held, held), (0, 0.9, 0.95), (0.9, 0.95, 1), strict=True)
    sets = (
        Dataset(split, count, seed).gather(work, part(progress, making * start, making * end))
        for split, count, start, end in stages
    )
    train, validation, test = ageless(*sets)
    key = f"{Dataset('train', stands, seed).key}-{recipe.network}-{stands}-{steps}"
    checkpoint = Checkpoint(run / CHECKPOINT if run else work / f"checkpoint-{key}{SUFFIX}", key)
    trained, curves = pretrain(
        recipe, train, validation, checkpoint, part(progress, making, 1), watch
    )

    weights = {name: value.cpu().half().numpy() for name, value in trained.state_dict().items()}
    card = Card(
        out.stem,
        recipe.network,
        PRETRAINED,
        f"{stands:,} simulated stands of bushy crops, maize and cereals, by LiDAR and as surfaces",
        f"cropviewer biomass pretrain --network {recipe.network} --stands {stands} "
        f"--steps {steps} --seed {seed} --out {out.name}",
        sum(values.size for values in weights.values()),
        {},
        scores(trained, train, test),
        notes=(*how_it_ended(curves), "It gives no biomass until it is trained on cuts."),
    )
    card = once(lambda: save_model(out, weights, card))
    checkpoint.path.unlink(missing_ok=True)
    return card
