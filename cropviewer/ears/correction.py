"""How one size agrees with calipers, and the correction that cross-validation supports."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cropviewer.core.arrays import Floats, Ints, Mask

FEWEST_EARS, _FEWEST_FOR_LINE = 10, 15
_FEWEST_FOLDS, _MOST_FOLDS = 5, 20
_COVERAGE = 0.9
_CLEARLY = 1.645  # standard errors: 95%, one-sided
_FEWEST_TO_SCREEN, _STRAY_DEVIATIONS, _STRAY_AT_LEAST = 5, 4.5, 0.08
_SLIPS = 0.1  # the share of ears that slips in reading and typing could explain
_PLAUSIBLE_RATIO = 1.6  # beyond it, a unit or a column is wrong
# A flatter line would score well by giving every ear nearly the mean, and hide real differences.
_PLAUSIBLE_TILT = 0.6, 1.5


@dataclass(frozen=True)
class Pair:
    ear: Hashable  # the same for every view of one ear
    measured_m: float
    low_m: float
    high_m: float
    true_m: float


@dataclass(frozen=True)
class Correction:
    kind: str = "none"  # or "scale", or "line"
    slope: float = 1.0
    offset_m: float = 0.0
    fitted_m: tuple[float, float] = (0.0, math.inf)
    widening: float = 1.0  # of the interval

    def __bool__(self) -> bool:
        return self.kind != "none" or self.widening > 1

    def factor(self, size_m: Floats | float) -> Floats:
        """Beyond the sizes that it was fitted on, a line goes on as the scale at its end."""
        return np.asarray(self.slope + self.offset_m / np.clip(size_m, *self.fitted_m))


@dataclass(frozen=True)
class Comparison:
    """The bias and the errors leave out the strays, and give each ear the same weight."""

    pairs: tuple[Pair, ...]
    far: tuple[bool, ...]  # from the rest
    stray: tuple[bool, ...]  # and few enough to be slips
    ears: int
    bias_m: float  # measured less true
    error_m: float  # the mean absolute one
    held: int  # views whose interval holds the reading, of all that there are
    ratio: float  # the median of measured over true
    verdict: str  # "implausible", "mixed", "too_few" or "judged"
    held_out_m: tuple[tuple[str, float], ...] = ()  # each kind's mean error on unseen ears
    correction: Correction = Correction()


@dataclass(frozen=True)
class _Sample:
    measured: Floats
    true: Floats
    margin: Floats  # half of the interval, in logarithms
    ear: Ints  # from 0, with no gaps

    @classmethod
    def of(cls, pairs: list[Pair]) -> "_Sample":
        numbers = {ear: number for number, ear in enumerate(dict.fromkeys(p.ear for p in pairs))}
        columns = [(p.measured_m, p.true_m, math.log(p.high_m / p.low_m) / 2) for p in pairs]
        measured, true, margin = np.array(columns).T
        return cls(
            measured, true, np.maximum(margin, 1e-3), np.array([numbers[p.ear] for p in pairs])
        )

    @property
    def ears(self) -> int:
        return int(self.ear.max()) + 1

    @property
    def weight(self) -> Floats:
        """An ear counts once however often it was seen, and a doubtful view counts less."""
        return np.asarray(1 / np.bincount(self.ear)[self.ear] / self.margin**2)

    def by_ear(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.ear, values) / np.bincount(self.ear))

    def could_be_slips(self, views: Mask) -> bool:
        return bool(self.by_ear(views.astype(float)).sum() <= max(round(_SLIPS * self.ears), 1))


@lru_cache(64)
def compare(pairs: tuple[Pair, ...]) -> Comparison:
    everything = _Sample.of(list(pairs))
    far, wild = _far(everything)
    stray = next(filter(everything.could_be_slips, (far, wild)), np.zeros_like(far))
    holds = np.array([pair.low_m <= pair.true_m <= pair.high_m for pair in pairs], float)
    kept = [pair for pair, is_stray in zip(pairs, stray, strict=True) if not is_stray]
    sample = _Sample.of(kept)
    misses, ratio = sample.measured - sample.true, float(np.median(sample.measured / sample.true))
    found = Comparison(
        pairs,
        far=tuple(far.tolist()),
        stray=tuple(stray.tolist()),
        ears=sample.ears,
        bias_m=float(sample.by_ear(misses).mean()),
        error_m=float(sample.by_ear(np.abs(misses)).mean()),
        held=int(holds.sum()),
        ratio=ratio,
        verdict="judged",
    )
    if max(ratio, 1 / ratio) > _PLAUSIBLE_RATIO:
        return replace(found, verdict="implausible")
    if (wild & ~stray).any():
        return replace(found, verdict="mixed")
    if sample.ears < FEWEST_EARS or _folds(sample).max() + 1 < _FEWEST_FOLDS:
        return replace(found, verdict="too_few")
    return _judged(found, sample, everything.by_ear(holds))


def _far(sample: _Sample) -> tuple[Mask, Mask]:
    """Pairs far from the rest for their intervals, and those of them that are wildly so."""
    off = np.log(sample.true / sample.measured)
    off = np.abs(off - np.median(sample.by_ear(off)))
    deviation = 1.4826 * np.median(sample.by_ear(off / sample.margin)) * sample.margin
    far = off > np.maximum(_STRAY_DEVIATIONS * deviation, _STRAY_AT_LEAST)
    far &= sample.ears >= _FEWEST_TO_SCREEN
    return far, far & (off > math.log(_PLAUSIBLE_RATIO))


def _folds(sample: _Sample) -> Ints:
    """By the ear's reading, so that its views share a fold even if nothing ties them together."""
    ranks = np.unique(sample.by_ear(sample.true).round(7), return_inverse=True)[1]
    return np.asarray(ranks[sample.ear] % _MOST_FOLDS)


def _judged(found: Comparison, sample: _Sample, holds: Floats) -> Comparison:
    """`holds` is the share of each ear's intervals that hold, and the strays are in it."""
    everything = np.ones(len(sample.ear), bool)
    fits = {kind: fit(sample, everything) for kind, fit in _FITS.items()}
    tilt = fits["line"].slope / fits["scale"].slope
    if sample.ears < _FEWEST_FOR_LINE or not _PLAUSIBLE_TILT[0] <= tilt <= _PLAUSIBLE_TILT[1]:
        del fits["line"]
    held_out = {kind: _held_out(sample, _FITS[kind]) for kind in fits}
    errors = {kind: sample.by_ear(np.abs(sizes - sample.true)) for kind, sizes in held_out.items()}
    kind = _simplest(errors)
    widening = _widening(sample, held_out[kind], len(holds))
    chance = math.sqrt(_COVERAGE * (1 - _COVERAGE) / len(holds))
    if kind == "none" and holds.mean() > _COVERAGE - _CLEARLY * chance:
        widening = 1.0
    return replace(
        found,
        held_out_m=tuple((kind, float(error.mean())) for kind, error in errors.items()),
        correction=replace(fits[kind], widening=widening),
    )


def _held_out(sample: _Sample, fit: Callable[[_Sample, Mask], Correction]) -> Floats:
    folds, sizes = _folds(sample), sample.measured.copy()
    for fold in np.unique(folds):
        sizes[folds == fold] *= fit(sample, folds != fold).factor(sizes[folds == fold])
    return sizes


def _simplest(errors: dict[str, Floats]) -> str:
    """The first kind that is not clearly worse than the best, ear for ear."""
    best = min(errors.values(), key=np.mean)
    return next(
        kind
        for kind, error in errors.items()
        if error.mean() <= errors["none"].mean()
        and (error - best).mean() <= _CLEARLY * (error - best).std(ddof=1) / math.sqrt(len(best))
    )


def _widening(sample: _Sample, held_out: Floats, ears_with_strays: int) -> float:
    """What makes the intervals hold for unseen ears, as in conformal prediction.

    A stray counts as a miss, since it may be real. Intervals never narrow, since the ears that
    were calipered may be easier than the rest.
    """
    misses = np.abs(np.log(sample.true / np.maximum(held_out, 1e-6))) / sample.margin
    level = min(_COVERAGE * (ears_with_strays + 1) / sample.ears, 1)
    return max(round(float(np.quantile(misses, level, method="inverted_cdf")), 2), 1.0)


def _scale(sample: _Sample, used: Mask) -> Correction:
    ratios = np.log(sample.true / sample.measured)
    mean = np.average(ratios[used], weights=sample.weight[used])
    return Correction("scale", round(math.exp(mean), 3))


def _line(sample: _Sample, used: Mask) -> Correction:
    measured, root = sample.measured[used], np.sqrt(sample.weight[used])
    # Errors grow with size, so the line is fitted as true / measured = slope + offset / measured.
    terms = np.column_stack([root, root / measured])
    slope, offset_m = np.linalg.lstsq(terms, root * sample.true[used] / measured)[0].tolist()
    fitted_m = float(measured.min()), float(measured.max())
    return Correction("line", round(slope, 3), round(offset_m, 4), fitted_m)


# Simplest first. They round their figures, so that a table can state exactly what was applied.
_FITS: dict[str, Callable[[_Sample, Mask], Correction]] = {
    "none": lambda sample, used: Correction(),
    "scale": _scale,
    "line": _line,
}
