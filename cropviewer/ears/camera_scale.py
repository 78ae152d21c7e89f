"""What the reference balls that one camera saw say of its scale."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cropviewer.core.capture import Intrinsics
from cropviewer.core.checks import BallView

_PLAUSIBLE_RATIO = 1.3  # beyond it, the diameter, the depth unit or the intrinsics are wrong
_TELLING_MARGIN = 0.03


@dataclass(frozen=True)
class CameraScale:
    ratio: float  # measured over true
    margin: float  # the ratio's logarithm lies within this 9 times in 10
    balls: int
    verdict: str  # "right", "off", "unsure", "disagree" or "implausible"

    @property
    def factor(self) -> float:
        """What corrects a size. It is rounded, so that a table can state it exactly."""
        return round(1 / self.ratio, 3) if self.verdict == "off" else 1.0


def camera_scale(balls: Iterable[BallView]) -> CameraScale | None:
    """None if no ball has a diameter."""
    measured = [
        (math.log(ball.result.diameter_m / ball.true_m), ball.result.margin)
        for ball in balls
        if ball.result and ball.result.diameter_m
    ]
    if not measured:
        return None
    errors, margins = np.array(measured).T
    error = float(np.average(errors, weights=margins**-2))
    spread = math.sqrt(np.average((errors - error) ** 2, weights=margins**-2))
    # Masks made in one way err in one way, so more balls are no surer than the best of them.
    margin = math.hypot(margins.min(), spread)
    if (np.abs(errors - error) > 2 * margins).any():
        verdict = "disagree"
    elif abs(error) > math.log(_PLAUSIBLE_RATIO):
        verdict = "implausible"
    elif abs(error) > margin:
        verdict = "off"
    else:
        verdict = "right" if margin <= _TELLING_MARGIN else "unsure"
    return CameraScale(math.exp(error), margin, len(measured), verdict)


def same_camera(one: Intrinsics, other: Intrinsics) -> bool:
    """A ZED calibrates itself at each start, so its figures move a little."""
    return (
        (one.width, one.height) == (other.width, other.height)
        and math.isclose(one.fx, other.fx, rel_tol=0.005)
        and math.isclose(one.fy, other.fy, rel_tol=0.005)
        and math.dist((one.cx, one.cy), (other.cx, other.cy)) <= 0.003 * one.width
    )
