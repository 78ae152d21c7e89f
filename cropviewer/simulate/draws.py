"""Random numbers for varying what is simulated."""

import math

from numpy.random import Generator


def log_uniform(rng: Generator, least: float, most: float) -> float:
    return least * math.exp(rng.random() * math.log(most / least))


def sometimes(rng: Generator, chance: float, most: float) -> float:
    return rng.random() * most if rng.random() < chance else 0.0
