"""The models that serve each sensor, and their LAI for what was observed."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SCANNER_KINDS, PlotLai, lai_subject
from cropviewer.lai.estimates import Estimates
from cropviewer.lai.measure import Observation
from cropviewer.lai.surface_model import SURFACE_SUBJECT, SurfaceModel, surface_traits
from cropviewer.lai.tiles import stacked
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.parallel.pieces import one_torch_thread

if TYPE_CHECKING:
    from cropviewer.lai.model import LaiModel

_SENSORS = {lai_subject(kind): kind for kind in SCANNER_KINDS} | {SURFACE_SUBJECT: "photos"}
_SEEDLINGS = 0.05  # the LAI that could hide under the ground cut
_ROOM = 0.5, 1.1  # times the least and the most that a model has learned from
_TURN = threading.Lock()


@dataclass(frozen=True)
class Estimator:
    sensor: str
    path: Path
    id: str

    @classmethod
    def of(cls, path: Path) -> "Estimator":
        card = read_card(path)
        if card.subject not in _SENSORS:
            raise InputError(f"{path.name} measures {card.subject}, not LAI. Choose another model.")
        return cls(_SENSORS[card.subject], path, card.id)


@dataclass(frozen=True)
class Estimators:
    """At most one for each sensor. Only their cards are read, so the window may hold them."""

    each: tuple[Estimator, ...]

    @classmethod
    def of(cls, paths: Sequence[Path] = (), shipped: bool = True) -> "Estimators":
        """With `shipped`, a scanner that none of the files is for gets the shipped model."""
        found: dict[str, Estimator] = {}
        for one in map(Estimator.of, paths):
            if (other := found.setdefault(one.sensor, one)).id != one.id:
                raise InputError(
                    f"{other.path.name} and {one.path.name} are both for {one.sensor} surveys. "
                    "Choose one."
                )
        lacking = [kind for kind in SCANNER_KINDS if shipped and kind not in found]
        found |= {kind: Estimator.of(shipped_model(lai_subject(kind))) for kind in lacking}
        return cls(tuple(found[sensor] for sensor in sorted(found)))

    @cached_property
    def key(self) -> str:
        return " ".join(one.id for one in self.each)

    def for_sensor(self, sensor: str) -> Estimator | None:
        return next((one for one in self.each if one.sensor == sensor), None)


def unestimated(seen: Observation) -> PlotLai:
    """What is known with no model."""
    return PlotLai(
        lai_low=seen.at_least,
        lai_beer_lambert=seen.beer_lambert,
        flags=seen.flags,
        sensor=seen.sensor,
        problem=seen.problem,
    )


def from_tiles(estimator: Estimator, plots: Sequence[Observation]) -> list[PlotLai]:
    results = [
        _with(seen, estimator, (0, 0, _SEEDLINGS)) if seen.is_bare else unestimated(seen)
        for seen in plots
    ]
    grown = {n: seen for n, seen in enumerate(plots) if seen.tiles and not seen.is_bare}
    if grown:
        tiles = stacked([seen.tiles for seen in grown.values()])
        # The other cores are cutting tiles, and torch's own threads would only wait for them.
        with _TURN, one_torch_thread():
            model = _network(estimator)
            found = model.estimate(tiles, np.array([seen.unseen for seen in grown.values()]))
        for row, (number, seen) in enumerate(grown.items()):
            values, top_m = _row(found, row), max(tile.top_m for tile in seen.tiles)
            usual = _within(model.settings.lai, values[0]) and _within(model.settings.top_m, top_m)
            usual &= not model.settings.is_below(values[0], top_m)
            results[number] = _with(seen, estimator, values, usual)
    return results


def from_traits(estimator: Estimator, seen: Observation, area_m2: float) -> PlotLai:
    traits = surface_traits(seen.traits, area_m2) if seen.traits else None
    if traits is None:
        return unestimated(seen)
    if "no_canopy" in seen.flags:
        return _with(seen, estimator, (0, 0, _SEEDLINGS))
    model = calibration(estimator)
    return _with(
        seen, estimator, _row(model.estimate(traits[None]), 0), not model.is_outside(traits)
    )


@lru_cache(4)
def calibration(estimator: Estimator) -> SurfaceModel:
    return SurfaceModel.load(estimator.path)


@lru_cache(4)
def _network(estimator: Estimator) -> "LaiModel":
    from cropviewer.lai.model import LaiModel

    return LaiModel.load(estimator.path)


def _within(learned: tuple[float, float], value: float) -> bool:
    return _ROOM[0] * learned[0] <= value <= _ROOM[1] * learned[1]


def _row(found: Estimates, row: int) -> tuple[float, float, float]:
    return float(found.lai[row]), float(found.low[row]), float(found.high[row])


def _with(
    seen: Observation, estimator: Estimator, values: tuple[float, float, float], usual: bool = True
) -> PlotLai:
    (lai, low, high), flags = values, seen.flags + (() if usual else ("unusual_canopy",))
    return replace(
        unestimated(seen), lai=lai, lai_low=low, lai_high=high, flags=flags, model=estimator.id
    )
