"""Return numbers and scan angles, in formats whose fields each program names in its own way."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropviewer.core.clouds import Echoes

_MEANINGS = {
    "number": "returnn(umber|um|o)",
    "returns": "(numberof|numof|num|n)returns|returncount",
    "angle": "scanangle(rank)?",
}


def echo_fields(names: Iterable[str]) -> list[str]:
    return [name for name in names if _meaning(name)]


def echoes_in(fields: Mapping[str, NDArray[Any]]) -> Echoes | None:
    found = {_meaning(name): np.nan_to_num(fields[name]) for name in echo_fields(fields)}
    if not found:
        return None
    unsaid = np.zeros(len(next(iter(found.values()))))
    number, returns, angle = (found.get(meaning, unsaid) for meaning in _MEANINGS)
    number, returns = (np.where((n > 0) & (n < 16), n, 0) for n in (number, returns))
    angle = np.where(np.abs(angle) <= 180, angle, 0)
    return Echoes(number.astype(np.uint8), returns.astype(np.uint8), angle.astype(np.float32))


def _meaning(name: str) -> str:
    plain = re.sub(r"^scalar|[\W_]", "", name.casefold())  # CloudCompare adds the prefix
    return next((meaning for meaning, ways in _MEANINGS.items() if re.fullmatch(ways, plain)), "")
