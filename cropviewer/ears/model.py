"""A trained SCPAN, turning fragments into whole shapes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.geometry import frame_along
from cropviewer.ears.encoding import AWAY, CONTEXT_FEATURES, POINT_FEATURES, encode
from cropviewer.ears.fragment import Fragment
from cropviewer.ears.shapes import SHAPES, Shape, closed, rounded, size_along
from cropviewer.learning.cards import read_card
from cropviewer.learning.loop import best_device
from cropviewer.learning.nets.scpan import PRESETS, Scpan

# A mask that is nothing like an ear can draw any answer from the network, even an infinite one.
_LOG_LIMIT = 2.5


@dataclass(frozen=True)
class Completion:
    rings: Floats  # (rings, sectors, 3), closed at both ends, in the camera's frame
    axis: Floats  # from base to tip
    margins: Floats  # (2,): the logarithms of length and width lie within these 9 times in 10
    end_hidden: float  # the chance that an end is hidden
    tip_right: float  # the chance that the axis points the right way


def new_network(preset: str) -> Scpan:
    return Scpan(PRESETS[preset], POINT_FEATURES, CONTEXT_FEATURES)


@dataclass(frozen=True)
class CompletionModel:
    id: str
    shape: Shape
    network: Scpan
    margin_factors: tuple[float, float]  # turn the network's doubt into 90% intervals

    @classmethod
    def load(cls, path: Path) -> "CompletionModel":
        card = read_card(path)
        try:
            network = new_network(card.settings["preset"])
            network.load_state_dict(load_file(path))
            shape, factors = SHAPES[card.subject], tuple(card.settings["margin_factors"])
            shape = replace(shape, length_m=tuple(card.settings.get("length_m", shape.length_m)))
        except (KeyError, RuntimeError) as error:
            raise InputError(f"{path.name} is not a model that completes ears.") from error
        return cls(card.id, shape, network.to(best_device()).eval(), factors)

    @property
    def settings(self) -> dict[str, Any]:
        """What a card needs to build this model again."""
        return {
            "preset": next(name for name, size in PRESETS.items() if size == self.network.size),
            "margin_factors": self.margin_factors,
            "length_m": self.shape.length_m,
        }

    @torch.inference_mode()
    def complete(self, fragment: Fragment) -> Completion:
        encoded = encode(fragment, self.network.size)
        device = self.network.prior_shape.device
        inputs = (torch.from_numpy(a)[None].to(device) for a in (encoded.points, encoded.context))
        _, unit_rings, pose = self.network(*inputs)
        frame = encoded.frame
        length, width = frame.scale_m[:2] * np.exp(
            _first(pose.log_size.clamp(-_LOG_LIMIT, _LOG_LIMIT))
        )
        rings = closed(rounded(_first(unit_rings))) * (length, width, width)
        # A surface averaged over the shapes that could be hidden is smaller than any of them.
        drawn = size_along(rings, np.eye(3)[0])
        rings *= np.array([length, width, width]) / (drawn.length_m, drawn.width_m, drawn.width_m)
        rings -= (rings.min(axis=(0, 1)) + rings.max(axis=(0, 1))) / 2
        rotation = frame.rotation @ frame_along(_first(pose.axis), AWAY)
        center = frame.origin + frame.rotation @ (_first(pose.center) * frame.scale_m)
        tip_last = float(pose.tip_last.sigmoid())
        return Completion(
            rings=rings @ rotation.T + center,
            axis=rotation[:, 0] * (1 if tip_last >= 0.5 else -1),
            margins=np.minimum(_first(pose.log_doubt.exp()) * self.margin_factors, _LOG_LIMIT),
            end_hidden=float(pose.end_hidden.sigmoid()),
            tip_right=max(tip_last, 1 - tip_last),
        )


def _first(batch: torch.Tensor) -> Floats:
    return batch[0].cpu().numpy().astype(float)
