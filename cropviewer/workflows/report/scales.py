"""Values as colours."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator
from PIL import Image

from cropviewer.core.arrays import Floats, Ints
from cropviewer.workflows.report.blocks import Column, Legend
from cropviewer.workflows.report.land import data_url

LEVELS = 240  # the rest of a palette's 256 are left for marks
RAMP = colormaps["viridis"](np.linspace(0, 1, LEVELS), bytes=True)[:, :3]


@dataclass(frozen=True)
class Scale:
    ticks: tuple[float, ...]
    clips: tuple[bool, bool]  # whether any value lies beyond each end

    @classmethod
    def of(cls, values: Floats, tail: float = 0.01) -> "Scale":
        """Between round numbers. The tails are left out, lest one wild value flatten the rest."""
        known = values[np.isfinite(values)]
        low, high = np.quantile(known, [tail, 1 - tail])
        if low == high:
            low, high = known.min(), known.max()
        if low == high:
            low, high = min(low, 0), max(high, 1)
        ticks = np.round(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high), 9)
        return cls(tuple(ticks.tolist()), (known.min() < ticks[0], known.max() > ticks[-1]))

    def levels(self, values: Floats) -> Ints:
        """In `RAMP`. What an unknown value gets is to be covered."""
        shares = (np.nan_to_num(values) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return np.rint(shares.clip(0, 1) * (LEVELS - 1)).astype(np.uint8)

    def legend(self, column: Column, unknown: bool = False, flagged: bool = False) -> Legend:
        is_share = column.number.endswith("%")
        ticks = [f"{100 * tick:zg}%" if is_share else f"{tick:z,g}" for tick in self.ticks]
        ticks[0], ticks[-1] = (
            "≤" * int(self.clips[0]) + ticks[0],
            "≥" * int(self.clips[1]) + ticks[-1],
        )
        ramp = data_url(Image.fromarray(RAMP[None]), "png")
        return Legend(column.title, ramp, ticks, unknown, flagged)
