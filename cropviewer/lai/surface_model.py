"""LAI of a cloud that has no pulses: a regression on the user's readings. It needs no torch."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.lai import lai_subject
from cropviewer.core.plots import GROUND_CUT_M, PlotTraits
from cropviewer.lai.estimates import Estimates, half_width
from cropviewer.learning.cards import Card, read_card, read_weights, save_model

_SURFACE = "surface"  # stands where a LiDAR model has its scanner's kind
SURFACE_SUBJECT = lai_subject(_SURFACE)

_RIDGE = 0.3  # the three traits rise together, and would otherwise cancel each other
# By which height, cover and volume per area may lie beyond those of the readings, at the least.
_SLACK, _SLACK_SHARE = (0.05, 0.05, 0.05), 0.1


def surface_traits(traits: PlotTraits, area_m2: float) -> Floats | None:
    """Height, cover and volume per area. None if the survey does not show enough of the plot."""
    if traits.cover is None or traits.volume_m3 is None:
        return None
    return np.array([traits.height_top_m or 0, traits.cover, traits.volume_m3 / area_m2])


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class SurfaceModel:
    """Its methods take `surface_traits`, as (plots, 3)."""

    intercept: float
    slopes: tuple[float, float, float]
    least: tuple[float, float, float]  # of what it learned from
    most: tuple[float, float, float]
    band: float = 0  # see `half_width`
    cut_m: float = GROUND_CUT_M  # the ground cut with which its traits were measured

    @classmethod
    def fitted(cls, traits: Floats, lai: Floats) -> "SurfaceModel":
        # A trait that hardly varies, as cover in a closed canopy, must not get a steep slope.
        middle, scale = traits.mean(axis=0), np.maximum(traits.std(axis=0), _SLACK)
        scaled = (traits - middle) / scale
        slopes = np.linalg.solve(scaled.T @ scaled + _RIDGE * np.eye(3), scaled.T @ lai) / scale
        least, most = tuple(traits.min(axis=0).tolist()), tuple(traits.max(axis=0).tolist())
        return cls(float(lai.mean() - middle @ slopes), tuple(slopes.tolist()), least, most)

    @classmethod
    def load(cls, path: Path) -> "SurfaceModel":
        card = read_card(path)
        try:
            model = _MODEL.validate_python(card.settings)
        except ValidationError as error:
            raise InputError(f"{path.name} is not a calibration for clouds from photos.") from error
        read_weights(path, card)  # its digest covers the settings
        return model

    def save(self, path: Path, card: Card) -> Card:
        line = np.array([self.intercept, *self.slopes])
        card = replace(card, parameters=len(line), settings=_MODEL.dump_python(self))
        return save_model(path, {"line": line}, card)

    def estimate(self, traits: Floats) -> Estimates:
        lai = (self.intercept + traits @ np.array(self.slopes)).clip(0)
        return Estimates.around(lai, half_width(self.band, lai))

    def is_outside(self, traits: Floats) -> bool:
        """Whether one plot's traits lie beyond those that the readings covered."""
        least, most = np.array([self.least, self.most])
        slack = np.maximum(_SLACK_SHARE * (most - least), _SLACK)
        return bool(((traits < least - slack) | (traits > most + slack)).any())


_MODEL = TypeAdapter(SurfaceModel)
