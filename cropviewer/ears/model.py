"""A trained SCPAN, turning fragments into whole shapes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import FiniteFloat, TypeAdapter

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.geometry import frame_along
from cropviewer.ears.encoding import (
    AWAY,
    CONTEXT_FEATURES,
    POINT_FEATURES,
    Encoded,
    FragmentFrame,
    encode,
)
from cropviewer.ears.fragment import Fragment
from cropviewer.ears.mirrors import mirror_images, pooled
from cropviewer.ears.shapes import SHAPES, Shape, closed, rounded, size_along
from cropviewer.learning.cards import building_from, read_card, read_weights
from cropviewer.learning.nets.pose import Completed, Pose
from cropviewer.learning.nets.scpan import PRESETS, Scpan
from cropviewer.learning.weights import ready

# A mask that is nothing like an ear can draw any answer from the network, even an infinite one.
_LOG_LIMIT = 2.5
_PAIR = TypeAdapter(tuple[FiniteFloat, FiniteFloat])


@dataclass(frozen=True)
class Completion:
    rings: Floats  # (rings, sectors, 3), closed at both ends, in the camera's frame
    axis: Floats  # from base to tip
    margins: Floats  # (2,): the logarithms of length and width lie within these 9 times in 10
    end_hidden: float  # the chance that an end is hidden
    tip_right: float  # the chance that the axis points the right way


@dataclass(frozen=True)
class PlacedBox:
    """An ear's box in the camera's frame."""

    sides_m: Floats  # its length, then its width twice
    rotation: Floats
    center: Floats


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
        if card.subject not in SHAPES:
            raise InputError(f"{path.name} is not a model that completes ears.")
        weights, shape = read_weights(path, card), SHAPES[card.subject]
        with building_from(path):
            network = ready(new_network(card.settings["preset"]), weights)
            length_m = _PAIR.validate_python(card.settings.get("length_m", shape.length_m))
            factors = _PAIR.validate_python(card.settings["margin_factors"])
        return cls(card.id, replace(shape, length_m=length_m), network, factors)

    @property
    def settings(self) -> dict[str, Any]:
        """What a card needs to build this model again."""
        return {
            "preset": next(name for name, size in PRESETS.items() if size == self.network.size),
            "margin_factors": self.margin_factors,
            "length_m": self.shape.length_m,
        }

    def complete(self, fragment: Fragment) -> Completion:
        encoded = encode(fragment, self.network.size)
        guess = ask(self.network, encoded)
        pose, frame = guess.pose, encoded.frame
        box = place_box(pose, frame)
        rings = closed(rounded(as_array(guess.rings))) * box.sides_m
        # A surface averaged over the shapes that could be hidden is smaller than any of them.
        drawn = size_along(rings, np.eye(3)[0])
        rings *= box.sides_m / (drawn.length_m, drawn.width_m, drawn.width_m)
        rings -= (rings.min(axis=(0, 1)) + rings.max(axis=(0, 1))) / 2
        tip_last = float(pose.tip_last.sigmoid())
        return Completion(
            rings=rings @ box.rotation.T + box.center,
            axis=box.rotation[:, 0] * (1 if tip_last >= 0.5 else -1),
            margins=np.minimum(as_array(pose.log_doubt.exp()) * self.margin_factors, _LOG_LIMIT),
            end_hidden=float(pose.end_hidden.sigmoid()),
            tip_right=max(tip_last, 1 - tip_last),
        )


@torch.inference_mode()
def ask(network: Scpan, encoded: Encoded) -> Completed:
    """The answer for one fragment, with the pose pooled over its mirror images and both nets."""
    images = mirror_images(encoded, network.prior_shape.device)
    seeds, rings, pose = network(images["points"].float(), images["context"])
    poses = [pose]
    if network.patch:
        poses.append(network.patch(images["patch"], images["layout"], images["context"])[1])
    return Completed(seeds[0], rings[0], pooled(poses))


def place_box(pose: Pose, frame: FragmentFrame) -> PlacedBox:
    log_size = as_array(pose.log_size.clamp(-_LOG_LIMIT, _LOG_LIMIT))
    return PlacedBox(
        sides_m=frame.scale_m * np.exp(log_size[[0, 1, 1]]),
        rotation=frame.rotation @ frame_along(as_array(pose.axis), AWAY),
        center=frame.origin + frame.rotation @ (as_array(pose.center) * frame.scale_m),
    )


def as_array(values: torch.Tensor) -> Floats:
    return values.cpu().numpy().astype(float)
