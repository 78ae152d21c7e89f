"""A field, or a trial of plots that differ, as it stands at each of some stages."""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.stages import DAYS_FROM_SOWING
from cropviewer.simulate.maize.canopy import PAPER_FIELD_M, Canopy, grow_trial
from cropviewer.simulate.maize.design import SETTINGS, STAGES, Maize, stage_named
from cropviewer.simulate.maize.variety import Span

MOST_PLOTS = 400
_SOWN = datetime.date(2026, 5, 1)
_PLOT_ROWS, _PLOT_LENGTH_M, _ALLEY_M = 4, 3.5, 1.5
_GROWING = "height_m", "leaves", "leaf_length_m", "leaf_width_m", "stem_m"
_LATE = "lodged", "dried"
_SOWING = "row_m", "plants_per_m2"
# How a trial's plots differ, as factors of what is typical.
_SPREADS = {
    "height_m": (0.8, 1.15),
    "leaves": (0.85, 1.1),
    "leaf_length_m": (0.85, 1.12),
    "leaf_width_m": (0.85, 1.15),
    "leaf_angle_deg": (0.6, 1.6),
    "leaf_bend_deg": (0.5, 1.3),
    "stem_m": (0.85, 1.15),
    "plants_per_m2": (0.8, 1.9),
}


@dataclass(frozen=True)
class Season:
    """The default is the paper's field.

    `settings` hold for every plot, and outrank `limits`. Those of a plant's size, of lodging and
    of drying describe the last stage.
    """

    stages: Sequence[str] = (Maize.stage,)
    plots: int = 1
    settings: Mapping[str, float] = field(default_factory=dict)
    limits: Mapping[str, Mapping[str, Span]] = field(default_factory=dict)  # as Variety has them
    plot_m: tuple[float, float] | None = None  # across the rows, and along them
    seed: int = 0

    def __post_init__(self) -> None:
        for stage in self.stages:
            stage_named(stage)
            if self.limits and stage not in self.limits:
                raise InputError(
                    f"No plant was measured at {stage}. Choose from {', '.join(self.limits)}."
                )
        if not self.stages:
            raise InputError("Choose at least one stage.")
        if not 1 <= self.plots <= MOST_PLOTS:
            raise InputError(f"A trial can have from 1 to {MOST_PLOTS} plots.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")
        for name in self.settings.keys() - SETTINGS.keys():
            raise InputError(f"Maize has no setting named {name}. It has {', '.join(SETTINGS)}.")
        Maize(**self.settings)  # type: ignore[arg-type]  # which checks their ranges

    @property
    def dates(self) -> dict[str, datetime.date]:
        """Of each stage, the earliest first."""
        days = DAYS_FROM_SOWING.items()
        return {stage: _SOWN + datetime.timedelta(n) for stage, n in days if stage in self.stages}

    def stands(self, stage: str) -> list[Maize]:
        """A plot keeps its place in the span of each setting all season."""
        shares = np.full((len(SETTINGS), self.plots), 0.5)
        if self.plots > 1:
            evenly = np.tile(np.linspace(0, 1, self.plots), (len(SETTINGS), 1))
            shares = np.random.default_rng([self.seed, 1]).permuted(evenly, axis=1)
        values = {}
        for (name, setting), share in zip(SETTINGS.items(), shares, strict=True):
            drawn = np.interp(share, (0, 1), self._span(stage, name))
            drawn = drawn.clip(setting.least, setting.most)
            values[name] = (drawn.round().astype(int) if name == "leaves" else drawn).tolist()
        plots = zip(*values.values(), strict=True)
        return [Maize(stage, **dict(zip(values, plot, strict=True))) for plot in plots]

    def grow(self, stage: str) -> tuple[Canopy, list[Plot]]:
        stands = self.stands(stage)
        usual = PAPER_FIELD_M if self.plots == 1 else (_PLOT_ROWS * stands[0].row_m, _PLOT_LENGTH_M)
        width, length = self.plot_m or usual
        if self.plots > 1 and 0.5 <= width < math.inf:  # the rows run on from plot to plot
            width = max(round(width / stands[0].row_m), 1) * stands[0].row_m
        columns = math.ceil(math.sqrt(self.plots * 1.5)) if self.plots > 1 else 1
        rng = np.random.default_rng(self.seed)
        return grow_trial(stands, columns, (width, length), _ALLEY_M, rng)

    def _span(self, stage: str, name: str) -> Span:
        last = list(self.dates)[-1]
        if name in self.settings and (stage == last or name not in _LATE):
            value = self.settings[name]
            if name in _GROWING:
                value *= fmean(self._free(stage, name)) / fmean(self._free(last, name))
            return value, value
        least, most = self._free(stage, name)
        return ((least + most) / 2,) * 2 if name == "row_m" else (least, most)

    def _free(self, stage: str, name: str) -> Span:
        """The span of a setting that the user has left alone."""
        sources = self.limits if name in _SOWING else [stage]
        if spans := [self.limits[s][name] for s in sources if name in self.limits.get(s, {})]:
            return min(span[0] for span in spans), max(span[1] for span in spans)
        typical = getattr(Maize.typical(stage), name)
        least, most = _SPREADS.get(name, (1, 1)) if self.plots > 1 else (1, 1)
        return typical * least, typical * most


def stages_up_to(last: str, measured: Sequence[str] = ()) -> list[str]:
    """Those of a short season. With measured plants, they are the stages that were measured."""
    order = list(measured or STAGES)
    earlier = order[: order.index(last) + 1]
    return earlier if measured else [*earlier[-4:-3], *earlier[-2:]]
