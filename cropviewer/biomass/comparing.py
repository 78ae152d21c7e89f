"""Fits methods to cuts, and compares them in folds that keep each plot's dates together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cropviewer.biomass.calibration import Calibration
from cropviewer.biomass.forest import Forest
from cropviewer.biomass.indices import INDICES, Index
from cropviewer.biomass.lessons import Lessons, Scorer
from cropviewer.biomass.standings import Standings
from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.biomass import DATE_MEAN, METHODS, NETWORKS, PRETRAINED
from cropviewer.core.errors import CancelledError, InputError
from cropviewer.core.progress import Curves, Progress, Watch, part, unwatched
from cropviewer.core.readings import Sample
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.learning.folds import FOLDS, grouped_folds, out_of_fold

# Gives a scorer, and the scores of the cuts that it learned from.
Learner = Callable[[Lessons, Watch], tuple[Scorer, Floats]]
_NETWORK_COST = 10  # in quick methods


@dataclass(frozen=True)
class Effort:
    seed: int = 0  # of the folds, the forest and the networks
    whole_network: bool = False  # or else only its last layers are trained
    starts: tuple[Path, ...] = ()  # pretrained networks, in place of the shipped ones

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**31:
            raise InputError("The seed must be a whole number from 0 to 2,147,483,647.")
        for path in self.starts:
            if read_card(path).subject != PRETRAINED:
                raise InputError(f"{path.name} is not a network that `biomass pretrain` made.")

    def start(self, method: str) -> Path:
        own = (path for path in self.starts if read_card(path).network == method)
        return next(own, shipped_model(f"canopy-{method}"))


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    calibration: Calibration

    @classmethod
    def of(cls, method: str, learn: Learner, cuts: Lessons, watch: Watch = unwatched) -> "Fitted":
        scorer, scores = learn(cuts, watch)
        by_date = method == DATE_MEAN
        calibration = Calibration.of_means(cuts) if by_date else Calibration.fit(scores, cuts)
        return cls(scorer, calibration)


class _StoppedError(Exception):
    pass


def learner_of(method: str, effort: Effort) -> Learner:
    if method in INDICES:
        return lambda cuts, watch: Index.learn(method, cuts)
    if method not in NETWORKS:
        return lambda cuts, watch: Forest.learn(cuts, effort.seed)
    from cropviewer.biomass.tuning import Tuner

    return Tuner(method, effort.start(method), effort.seed, effort.whole_network).learn


def compare(
    samples: Sequence[Sample],
    cuts: Lessons,
    methods: Sequence[str],
    effort: Effort,
    progress: Progress,
    watch: Watch,
    show: Callable[[Standings], None],
    failed: Callable[[str, Exception], None] | None = None,
) -> Standings:
    """`show` is given the standings once the quick methods are done, and after each network.

    When `watch` answers True, the comparison ends with the methods that are done. So it does
    when a network fails, if there is a `failed` to be told which, and why.
    """
    standings = Standings(tuple(samples), grouped_folds(cuts.plots, effort.seed))
    methods = [name for name in METHODS if name == DATE_MEAN or name in methods]
    costs = [_NETWORK_COST if name in NETWORKS else 1 for name in methods]
    for done, method in enumerate(methods):
        if method in NETWORKS:
            show(standings)
        own = part(progress, sum(costs[:done]) / sum(costs), sum(costs[: done + 1]) / sum(costs))
        try:
            learn = learner_of(method, effort)
            predict = partial(_fold, method, learn, cuts, standings, own, watch)
            standings = standings.adding(method, out_of_fold(standings.folds, predict))
        except _StoppedError:
            return standings
        except Exception as error:
            if not (failed and can_do_without(method, error, standings)):
                raise
            failed(method, error)
            return standings
    show(standings)
    return standings


def can_do_without(method: str, error: Exception, standings: Standings) -> bool:
    """A network may lack memory, its weights or its GPU, and need not take the others with it."""
    others = {*standings.estimates} - {DATE_MEAN, method}
    return method in NETWORKS and bool(others) and not isinstance(error, CancelledError)


def _fold(
    method: str,
    learn: Learner,
    cuts: Lessons,
    standings: Standings,
    progress: Progress,
    watch: Watch,
    known: Ints,
    asked: Ints,
) -> Floats:
    fold = int(standings.folds[asked[0]])
    doing = f"{METHODS[method]}, fold {fold + 1} of {FOLDS}"

    def watching(curves: Curves) -> bool:
        progress((fold + curves.step / curves.steps) / FOLDS, doing)
        if watch(curves):
            raise _StoppedError
        return False

    progress(fold / FOLDS, doing)
    fitted, tested = Fitted.of(method, learn, cuts[known], watching), cuts[asked]
    return fitted.calibration.grams(fitted.scorer.scores(tested.canopies), tested.days)
