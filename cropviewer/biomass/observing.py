"""What a survey shows of a plot's biomass."""

from dataclasses import dataclass

from cropviewer.biomass.holes import Tops
from cropviewer.biomass.structure import Structure
from cropviewer.biomass.tiles import Tiling
from cropviewer.core.arrays import Arrays
from cropviewer.core.plots import TraitOptions
from cropviewer.plots.ground import Ground
from cropviewer.plots.survey import Survey
from cropviewer.plots.traits import Land, read_plot

# Raise it when the same plot and model give another answer, so that results are computed again.
# What a saved model is given must stay as it is.
METHOD = 1
_OBSTACLES = {"partly_off_cloud", "few_points", "no_canopy"}


@dataclass(frozen=True)
class Canopy:
    structure: Structure
    tops: Tops
    tiles: Arrays | None  # only if a network is to see it


@dataclass(frozen=True)
class Observation:
    canopy: Canopy | None = None  # without one, the flags say why
    flags: tuple[str, ...] = ()
    problem: str = ""  # why the survey could not be used


def observe_plot(survey: Survey, ground: Ground, land: Land, tiles: bool) -> Observation:
    """With the usual ground cut, whatever the project's is, so that models carry over."""
    traits, points = read_plot(survey, ground, land, TraitOptions())
    if points is None or _OBSTACLES & {*traits.flags}:
        return Observation(flags=traits.flags)
    cut_up = Tiling(land, points).of_plot() if tiles else None
    return Observation(
        Canopy(Structure.of(land, points), Tops.of(land, points), cut_up), traits.flags
    )
