"""A plot's biomass, and the methods that can estimate it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cropviewer.core.errors import InputError

SUBJECT = "biomass"  # of a model's card
PRETRAINED = "canopies"  # and of a network that has seen no cuts
DATE_MEAN = "date_mean"
# Simplest first.
METHODS = {
    DATE_MEAN: "The date's mean",
    "height": "Height",
    "3dvi": "3DVI",
    "3dpi": "3DPI",
    "forest": "Random forest",
    "pointnet": "PointNet",
    "pointnet2": "PointNet++",
    "dgcnn": "DGCNN",
    "bionet": "BioNet-inspired",
}
QUICK = "height", "3dvi", "3dpi", "forest"
NETWORKS = "pointnet", "pointnet2", "dgcnn", "bionet"
NETWORKS_FROM = 150  # cuts; with fewer, the networks train only when they are named
USUAL_COUNT = 12  # of the plots that are suggested for cutting

_GROUPS = {"quick": QUICK, "networks": NETWORKS, "all": QUICK + NETWORKS}


@dataclass(frozen=True)
class PlotBiomass:
    """Named as the table's columns are. None is unknown."""

    biomass_g_m2: float | None = None
    biomass_low_g_m2: float | None = None
    biomass_high_g_m2: float | None = None
    biomass_basis: str = ""  # dry or fresh, as the cuts were; empty if nobody said
    flags: tuple[str, ...] = ()
    model: str = ""
    problem: str = ""  # why the survey could not be used


@dataclass(frozen=True)
class Pretraining:
    """The defaults are those of the shipped networks."""

    network: str
    stands: int = 3000
    steps: int = 4000
    seed: int = 0

    def __post_init__(self) -> None:
        if not (2 <= self.stands <= 1_000_000 and 1 <= self.steps <= 10_000_000 and self.seed >= 0):
            raise InputError(
                "Pretraining takes 2 to 1,000,000 stands, 1 to 10,000,000 steps and a seed from 0."
            )


def method_named(name: str) -> str:
    spelled = name.strip().casefold().replace("++", "2").replace("-", "_")
    if spelled not in METHODS:
        raise InputError(f"'{name}' is not a method. Choose from {', '.join(METHODS)}.")
    return spelled


def methods_named(names: Sequence[str]) -> tuple[str, ...]:
    """Simplest first. Also takes quick, networks and all."""
    asked = {m for name in names for m in _GROUPS.get(name.casefold()) or [method_named(name)]}
    return tuple(name for name in METHODS if name in asked)
