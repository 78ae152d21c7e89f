"""The paper's two scanners, and what a user may change in them."""

import math
from dataclasses import dataclass, replace
from typing import Any

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SCANNER_KINDS
from cropviewer.simulate.lidar.scanners import Airborne, Beam, Scanner, Tripod

Position = tuple[float, float, float]

_ONLY_FOR = {
    "airborne": {
        "pulses_per_m2": "A density",
        "angles_deg": "A scan angle",
        "height_m": "A flying height",
    },
    "tripod": {"step_deg": "An angular step", "position": "A position"},
}


@dataclass(frozen=True)
class Preset:
    """None leaves a figure as the paper has it."""

    kind: str = "airborne"
    pulses_per_m2: float | None = None
    angles_deg: tuple[float, ...] | None = None
    height_m: float | None = None
    step_deg: float | None = None
    position: Position | None = None
    divergence_mrad: float | None = None  # half of the cone
    returns: int | None = None
    noise_m: float | None = None

    def __post_init__(self) -> None:
        if self.kind not in SCANNER_KINDS:
            raise InputError(f"'{self.kind}' is not a scanner. Choose airborne or tripod.")
        for kind, figures in _ONLY_FOR.items():
            for name, words in figures.items():
                if kind != self.kind and getattr(self, name) is not None:
                    raise InputError(
                        f"{words} is for the {kind} scanner. Choose that one, or leave it out."
                    )
        if not all(map(math.isfinite, self.position or ())):
            raise InputError("A tripod's position is three numbers, in metres.")
        beam = self.scanner().beam
        if (self.returns or 0) > 1 and not beam.divergence_rad:
            raise InputError("A beam needs a divergence to give several returns. Set one as well.")

    def scanner(self, position: Position | None = None) -> Scanner:
        """A tripod stands at `position`, if that is given."""
        if self.kind == "airborne":
            return Airborne(self._beam(Airborne.beam), **self._own())
        return Tripod(self._beam(Tripod.beam), **self._own() | _given(position=position))

    def _own(self) -> dict[str, Any]:
        return _given(**{name: getattr(self, name) for name in _ONLY_FOR[self.kind]})

    def _beam(self, usual: Beam) -> Beam:
        divergence_rad = self.divergence_mrad and self.divergence_mrad / 1000
        changes = _given(divergence_rad=divergence_rad, returns=self.returns, noise_m=self.noise_m)
        return replace(usual, **changes)


def _given(**figures: Any) -> dict[str, Any]:
    return {name: value for name, value in figures.items() if value is not None}
