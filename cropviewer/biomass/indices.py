"""The methods that rest on one number for a plot: its height, its 3DVI or its 3DPI."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cropviewer.biomass.calibration import Calibration
from cropviewer.biomass.lessons import Lessons
from cropviewer.biomass.observing import Canopy
from cropviewer.biomass.structure import EXTINCTIONS, Structure
from cropviewer.biomass.voxels import VOXELS_M
from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.biomass import DATE_MEAN

_SETTINGS = {DATE_MEAN: (0.0,), "height": (0.0,), "3dvi": VOXELS_M, "3dpi": EXTINCTIONS}
INDICES = tuple(_SETTINGS)
_LEAST = 1e-4  # an index that is foretold for a denser survey can come out at nothing


@dataclass(frozen=True)
class Index:
    method: str
    setting: float  # 3DVI's voxel in metres, or 3DPI's k
    points_per_m2: float

    def __post_init__(self) -> None:
        if self.setting not in _SETTINGS[self.method]:
            raise ValueError(f"{self.setting} is not a setting of {self.method}")

    @classmethod
    def learn(cls, method: str, cuts: Lessons) -> tuple["Index", Floats]:
        """With the setting that fits these cuts best, and their scores."""
        table = _table(method, cuts.canopies, cuts.points_per_m2)
        best = 0
        if len(table) > 1:
            best = int(np.argmin([Calibration.fit(s, cuts).deviance(s, cuts) for s in table]))
        return cls(method, _SETTINGS[method][best], cuts.points_per_m2), table[best]

    def scores(self, canopies: Sequence[Canopy]) -> Floats:
        table = _table(self.method, canopies, self.points_per_m2)
        found: Floats = table[_SETTINGS[self.method].index(self.setting)]
        return found

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return asdict(self), {}


def log_voxel_indices(structure: Structure, points_per_m2: float) -> Floats:
    if not structure.reaches(points_per_m2):
        return np.full(len(VOXELS_M), np.nan)
    return np.log(np.maximum(structure.voxel_indices(points_per_m2), _LEAST))


def _table(method: str, canopies: Sequence[Canopy], points_per_m2: float) -> Floats:
    """Scores (settings, canopies)."""
    structures = [canopy.structure for canopy in canopies]
    if method == "3dvi":
        return np.array([log_voxel_indices(one, points_per_m2) for one in structures]).T
    if method == "3dpi":
        return np.log([one.profile_indices for one in structures]).T
    return np.log([[one.height_m if method == "height" else 1 for one in structures]])
