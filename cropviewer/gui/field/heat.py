"""A trait's values as colours for the plots."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QBrush, QColor

from cropviewer.gui.field.backdrop import VIRIDIS
from cropviewer.gui.field.legend import Scale
from cropviewer.gui.table import Column

_BRUSHES = [QBrush(QColor(*rgb)) for rgb in VIRIDIS.tolist()]


@dataclass(frozen=True)
class Heat:
    colors: dict[str, QBrush]  # by plot ID; a plot with no value has none
    scale: Scale | None

    @classmethod
    def of(cls, trait: Column, values: Mapping[str, float]) -> "Heat":
        if not values:
            return cls({}, None)
        numbers = np.array(list(values.values()), float)
        low, high = np.quantile(numbers, [0.02, 0.98])  # one wild plot must not flatten the rest
        if low == high:
            low, high = numbers.min(), numbers.max()
        levels = ((numbers - low) / (high - low or 1) * 255).clip(0, 255).astype(int)
        colors = dict(zip(values, map(_BRUSHES.__getitem__, levels.tolist()), strict=True))
        least, first, last, most = (
            format(end, trait.number.replace(".6g", ".4g"))
            for end in (numbers.min(), low, high, numbers.max())
        )
        ends = "≤" * (first != least) + first, "≥" * (last != most) + last
        return cls(colors, Scale(trait.title, *ends, VIRIDIS))
