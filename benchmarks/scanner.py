"""A tripod's scan of the paper's scene, beside Open3D's bare cast of the same rays.

python -m benchmarks.scanner
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import open3d

from cropviewer.simulate.lidar.beams import OFFSETS, spread
from cropviewer.simulate.lidar.placing import flown_area, tripod_in
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.lidar.tracing import Scene
from cropviewer.simulate.maize.season import Season

BEAMS = {
    "The paper's preset": Preset("tripod"),
    "A diverging beam": Preset("tripod", divergence_mrad=0.5, returns=4),
}
REPEATS = 5


def seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


if __name__ == "__main__":
    canopy, _ = Season().grow("V13")
    scene, area, rng = Scene(canopy.mesh), flown_area(canopy.mesh), np.random.default_rng(0)
    print(f"{len(canopy.mesh.triangles):,} triangles; the best of {REPEATS} runs.")
    for name, preset in BEAMS.items():
        scanner = preset.scanner(tripod_in(canopy, None))
        rays = scanner.fire(area, (0, 0), rng).rays
        if scanner.beam.divergence_rad:
            offsets = OFFSETS * scanner.beam.divergence_rad
            rays = spread(rays, np.zeros(len(rays), np.float32), offsets)
        bare = partial(scene.caster.cast_rays, open3d.core.Tensor.from_numpy(rays))
        whole = partial(scene.scan, scanner, area, rng)
        whole()  # builds the tree, and loads the compiled code
        for kind, clock in ("wall", time.perf_counter), ("processor", time.process_time):
            runs = [(seconds(bare, clock), seconds(whole, clock)) for _ in range(REPEATS)]
            cast, scanned = rays.size / 6e6 / np.min(runs, axis=0)
            print(
                f"{name}, {rays.size // 6:,} rays, by {kind} time: {scanned:.2f} million a second, "
                f"which is {scanned / cast:.0%} of Open3D's {cast:.2f}"
            )
