"""How well a reference ball and calipers find a known error, in simulation."""

import sys
from collections import Counter

import numpy as np

from cropviewer.ears.ball import measure_ball
from cropviewer.ears.correction import compare
from tests.known_sizes import pairs, random_ball, share_held

FAULTS = {
    "No fault": (lambda size: size, 1),
    "2% too large": (lambda size: 1.02 * size, 1),
    "6% too large": (lambda size: 1.06 * size, 1),
    "Twice the scatter": (lambda size: size, 2),
    "0.85 x true + 40 mm": (lambda size: 0.85 * size + 0.04, 1),
    "3 in 10 are 15% short": (
        lambda size: size * np.where(np.arange(len(size)) % 10 < 3, 0.85, 1),
        1,
    ),
}


def balls(rng: np.random.Generator, count: int = 300) -> None:
    errors, margins = [], []
    for _ in range(count):
        frame, mask, diameter_m, scale = random_ball(rng)
        if (found := measure_ball(frame, mask)).diameter_m:
            errors.append(abs(np.log(found.diameter_m / diameter_m / scale)))
            margins.append(found.margin)
    print(
        f"{len(errors)} of {count} balls got a size. Mean error {np.mean(errors):.1%}, median "
        f"margin {np.median(margins):.1%}, which holds for {np.less(errors, margins).mean():.0%}."
    )


def calipers(rng: np.random.Generator, trials: int = 200) -> None:
    for name, fault in FAULTS.items():
        for ears in (12, 30):
            found = [compare(pairs(rng, ears, *fault)).correction for _ in range(trials)]
            kinds = Counter(correction.kind for correction in found)
            held = np.mean([share_held(one, pairs(rng, 200, *fault)) for one in found])
            chosen = ", ".join(f"{kinds[k] / trials:.0%} {k}" for k in ("none", "scale", "line"))
            print(f"{name}, {ears} ears: {chosen}; {held:.0%} of new ears' intervals hold.")


if __name__ == "__main__":
    parts = {"balls": balls, "calipers": calipers}
    for part in sys.argv[1:] or parts:
        parts[part](np.random.default_rng(2027))
