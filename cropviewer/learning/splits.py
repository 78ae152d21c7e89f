"""Each split of a simulated data set has a random stream of its own, so no case is in two."""

import numpy as np
from numpy.random import Generator

SPLITS = "train", "validation", "test"


def split_rng(seed: int, split: str, *case: int) -> Generator:
    """The same for one case, whichever others are made with it."""
    return np.random.default_rng([seed, SPLITS.index(split), *case])
