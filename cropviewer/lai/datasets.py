"""Seeded sets of simulated scenes, kept on disk as labelled tiles."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.arrays import Arrays
from cropviewer.core.lai import ScannerKind
from cropviewer.core.progress import Progress
from cropviewer.lai.examples import labelled
from cropviewer.lai.scenes import scene_rng, training_scene
from cropviewer.lai.tiles import ENCODING, joined
from cropviewer.learning.shards import gather_shards
from cropviewer.simulate.maize.variety import Variety

_SIMULATOR = 1  # raise it when the same seed gives other scenes


@dataclass(frozen=True)
class Dataset:
    kind: ScannerKind
    split: str
    scenes: int
    seed: int = 0
    variety: Variety = Variety()

    @property
    def key(self) -> str:
        """Names every scene, however many are taken."""
        recipe = f"{_SIMULATOR} {ENCODING} {self.seed} {self.variety}"
        return f"{self.kind}-{self.split}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"

    def gather(self, work: Path, progress: Progress) -> Arrays:
        """`work` keeps the tiles for the next run."""
        doing = "Simulating and scanning maize"
        return joined(gather_shards(work / self.key, self.scenes, self.tiles_of, doing, progress))

    def tiles_of(self, numbers: range) -> Arrays:
        # Only the processes that scan load Open3D, which can clash with torch.
        from cropviewer.simulate.lidar.tracing import Scene

        parts: list[Arrays] = []
        for number in numbers:
            rng = scene_rng(self.seed, self.split, self.kind, number)
            canopy, coverages = training_scene(self.kind, self.variety, rng)
            scene = Scene(canopy.mesh, threads=1)
            for coverage in coverages:
                scan = scene.scan(coverage.scanner, coverage.area, rng)
                parts += labelled(canopy, coverage, scan, rng)
        return joined(parts)
