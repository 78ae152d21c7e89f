"""Numbered views of ears that are hidden at random, and the training examples made from them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import torch
from safetensors.torch import load_file

from cropviewer import __version__
from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Progress
from cropviewer.ears.closing import body_of
from cropviewer.ears.examples import METHOD, examples_of, simulated_views
from cropviewer.ears.shapes import SHAPES
from cropviewer.ears.specimens import Specimen
from cropviewer.learning.loop import Batch
from cropviewer.learning.nets.scpan import ScpanSize
from cropviewer.learning.shards import make_shards
from cropviewer.learning.splits import split_rng
from cropviewer.simulate.captures.views import CROPS, View, random_view

STRETCH = 0.8, 1.2
_SHARD = 250


@dataclass(frozen=True)
class Scenes:
    """Views of the `specimens` in turn or, with none, each of a new simulated ear."""

    shape: str
    split: str
    count: int
    seed: int
    specimens: tuple[Specimen, ...] = ()

    @cached_property
    def key(self) -> str:
        """Names every view, however many are taken."""
        digest = hashlib.sha256(f"{__version__} {METHOD} {self.seed}".encode())
        for specimen in self.specimens:
            digest.update(repr(sorted(specimen.marks)).encode())
        return f"{self.shape}-{self.split}-{digest.hexdigest()[:16]}"

    def parts(self, most: int) -> list[range]:
        """The views' numbers in runs. A short last run joins the one before."""
        starts = range(0, max(self.count - most // 2, 1), most)
        return list(map(range, starts, [*starts[1:], self.count]))

    def views(self, numbers: range) -> Iterator[View]:
        if self.specimens:
            return map(self._own_view, numbers)
        return simulated_views(self.shape, self.split, numbers, self.seed)

    def _own_view(self, number: int) -> View:
        rng = split_rng(self.seed, self.split, number, 1)
        bodies = self.specimens[number % len(self.specimens)].bodies
        body, crop = bodies[rng.integers(len(bodies))], CROPS[self.shape]
        if self.split != "test":  # whose ears are those that the user has, as they are
            length, width = rng.uniform(*STRETCH, 2)
            body = body_of(body.rings * (length, width, width), SHAPES[self.shape])
        nearest, farthest = crop.distance_m
        crop = replace(crop, distance_m=(max(nearest, body.length_m), farthest))
        return random_view(rng, crop, body)


def gather(sources: Sequence[Scenes], size: ScpanSize, work: Path, progress: Progress) -> Batch:
    """The examples of all the sources. `work` keeps them for the next run."""
    form = f"{size.points}-{size.tokens[0]}-{size.rings}x{size.sectors}"
    shards = {
        work / f"{scenes.key}-{form}-{run.start}-{run.stop}.safetensors": partial(
            _examples, scenes, run, size
        )
        for scenes in sources
        for run in scenes.parts(_SHARD)
    }
    make_shards(shards, "Simulating hidden ears", progress)
    parts = [load_file(path) for path in shards]
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def _examples(scenes: Scenes, numbers: range, size: ScpanSize) -> dict[str, Floats]:
    return examples_of(scenes.views(numbers), scenes.shape, size)
