"""The dry mass of maize that has been grown."""

from collections.abc import Sequence

import numpy as np

from cropviewer.core.meshes import Organ
from cropviewer.core.stages import DAYS_FROM_SOWING
from cropviewer.simulate.maize.plants import Part
from cropviewer.simulate.masses import Masses

_BLADE_M = 0.0002  # thick
_DRIED_GAIN = 1.4  # a blade loses less of its mass than of its width as it shrivels
# Dry matter in fresh tissue (kg/m³) at these stages. Sheaths count as stem, and husks as ear.
_STAGES = "V3", "V13", "R1", "R4", "R6"
_DENSITIES = {
    Organ.BLADE: (170, 230, 260, 275, 260),
    Organ.STEM: (55, 65, 90, 110, 100),
    Organ.TASSEL: (80, 80, 80, 60, 50),
    Organ.EAR: (130, 130, 130, 270, 440),
}


def weigh(parts: Sequence[Part], stage: str) -> list[Masses]:
    """Of each part. Its pieces run plant by plant, and every plant has as many."""
    days = [DAYS_FROM_SOWING[name] for name in _STAGES]
    kg_m3 = {o: float(np.interp(DAYS_FROM_SOWING[stage], days, d)) for o, d in _DENSITIES.items()}
    blade_g_m2 = 1000 * _BLADE_M * kg_m3[Organ.BLADE]

    def weighed(part: Part) -> Masses:
        if isinstance(part.organs, Organ):
            return Masses.of_tubes(part.each, kg_m3[part.organs])
        gains = np.where(part.organs == Organ.DRY_BLADE, _DRIED_GAIN, 1)
        return Masses.of_blades(part.each, blade_g_m2 * gains)

    return [weighed(part) for part in parts]
