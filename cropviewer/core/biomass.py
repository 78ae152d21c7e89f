"""A plot's biomass, and the methods that can estimate it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cropviewer.core.errors import InputError

SUBJECT = "biomass"  # of a model's card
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


def method_named(name: str) -> str:
    spelled = name.strip().casefold().replace("++", "2").replace("-", "_")
    if spelled not in METHODS:
        raise InputError(f"'{name}' is not a method. Choose from {', '.join(METHODS)}.")
    return spelled


def methods_named(names: Sequence[str]) -> tuple[str, ...]:
    """Simplest first. Also takes quick, networks and all."""
    asked = {m for name in names for m in _GROUPS.get(name.casefold()) or [method_named(name)]}
    return tuple(name for name in METHODS if name in asked)
