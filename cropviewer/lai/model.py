"""A trained model, which gives each plot an LAI and a 90% interval."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from cropviewer.core.arrays import Arrays, Floats
from cropviewer.core.errors import InputError
from cropviewer.core.lai import ScannerKind
from cropviewer.lai.estimates import Estimates, half_width
from cropviewer.lai.network import BACKBONES, LaiNetwork
from cropviewer.lai.tiles import ENCODING, per_plot
from cropviewer.learning.cards import Card, building_from, read_card, read_weights, save_model
from cropviewer.learning.devices import best_device
from cropviewer.learning.loop import Batch
from cropviewer.learning.tensors import tensors, weights_of
from cropviewer.learning.weights import ready

_TILES_AT_ONCE = 32
_WIDEST = 1000  # of a network's inputs; tiles have under 50
_LOW = 0.8  # of the least that readings covered
_UNEVENNESS = 0.12  # by which the unseen part of a plot may differ from the rest


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class Settings:
    kind: ScannerKind
    backbone: str
    features: int
    summary: int
    channels: int = 0
    encoding: int = ENCODING
    margin: float = 1.645  # standard deviations, to either end of the interval
    shared_error: float = 0.5  # of the variance: a plot's tiles are alike, and err together
    # What it has learned from, as least and most.
    lai: tuple[float, float] = (0, 0)
    top_m: tuple[float, float] = (0, 0)
    # What the user's readings have set: a line from the network's LAI to theirs, and an interval
    # (see `half_width`) that takes the place of the network's own.
    intercept: float = 0
    slope: float = 1
    band: float | None = None
    confined: bool = False  # it knows nothing below its range either: the readings set that

    def is_below(self, lai: float, top_m: float) -> bool:
        return self.confined and (lai < _LOW * self.lai[0] or top_m < _LOW * self.top_m[0])


_SETTINGS = TypeAdapter(Settings)


@dataclass(frozen=True)
class LaiModel:
    network: LaiNetwork
    settings: Settings

    @classmethod
    def untrained(cls, settings: Settings) -> "LaiModel":
        widths = settings.features, settings.summary, settings.channels
        return cls(LaiNetwork(settings.backbone, *widths), settings)

    @classmethod
    def load(cls, path: Path) -> "LaiModel":
        card = read_card(path)
        try:
            settings = _SETTINGS.validate_python(card.settings)
        except ValidationError as error:
            raise InputError(f"{path.name} measures {card.subject}, not LAI.") from error
        if settings.encoding != ENCODING or settings.backbone not in BACKBONES:
            raise InputError(f"{path.name} was made by a newer cropviewer. Update this one.")
        weights = read_weights(path, card)
        with building_from(path):
            widths = settings.features, settings.summary, settings.channels
            if max(widths) > _WIDEST:
                raise ValueError("it asks for a giant network")
            return cls(ready(cls.untrained(settings).network, weights), settings)

    def save(self, path: Path, card: Card) -> Card:
        weights = weights_of(self.network)
        parameters, settings = sum(map(np.size, weights.values())), self.settings
        return save_model(
            path,
            weights,
            replace(card, parameters=parameters, settings=_SETTINGS.dump_python(settings)),
        )

    def estimate(self, tiles: Arrays, unseen: Floats | float = 0) -> Estimates:
        """`unseen` is the share of each plot that its tiles do not speak for."""
        lai, spread = self.spreads(tiles)
        if (band := self.settings.band) is not None:
            spread = half_width(band, lai) / self.settings.margin
        margin = self.settings.margin * np.hypot(spread, _UNEVENNESS * unseen * lai)
        return Estimates.around(lai, margin)

    @torch.no_grad()
    def of_tiles(self, tiles: Arrays) -> tuple[Floats, Floats]:
        """Each tile's LAI, and the standard deviation of its error."""
        found = [self.network(batch) for batch in batches(tiles)]
        lai, spread = (torch.cat(each).cpu().numpy() for each in zip(*found, strict=True))
        return lai, spread

    def spreads(self, tiles: Arrays) -> tuple[Floats, Floats]:
        """Each plot's LAI, and the standard deviation of its error."""
        (lai, spread), shared = self.of_tiles(tiles), self.settings.shared_error
        together, apart = per_plot(tiles, spread) ** 2, per_plot(tiles, tiles["weight"] * spread**2)
        spread = np.sqrt(shared * together + (1 - shared) * apart)
        return self.calibrated(per_plot(tiles, lai)), spread

    def calibrated(self, lai: Floats) -> Floats:
        """From the network's own LAI of plots."""
        return (self.settings.intercept + self.settings.slope * lai).clip(0)


def batches(tiles: Arrays) -> list[Batch]:
    return [
        {n: v[first : first + _TILES_AT_ONCE].to(best_device()) for n, v in tensors(tiles).items()}
        for first in range(0, len(tiles["plot"]), _TILES_AT_ONCE)
    ]
