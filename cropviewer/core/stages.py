"""The growth stages of maize that are simulated."""

import re

from cropviewer.core.errors import InputError

# Each one's usual age. A V counts the collars of leaves, VT is tasselling, and R6 is maturity.
DAYS_FROM_SOWING = {
    "V3": 20, "V5": 30, "V7": 39, "V9": 46, "V11": 52, "V13": 58, "V15": 64,
    "VT": 72, "R1": 76, "R4": 100, "R6": 130,
}  # fmt: skip
_ALIKE = {"R2": "R1", "R3": "R4", "R5": "R4"}
_LAST_BEFORE_TASSEL = 17


def nearest_stage(text: str) -> str:
    """For any stage as people write it. Midway between two of ours, it is the earlier."""
    name = re.sub(r"(?<=[VR])[\s_-]*0?", "", text.strip().upper())
    if re.fullmatch(r"V([1-9]|[12]\d)", name):
        collars = int(name[1:])
        odd = min(max(collars - 1 + collars % 2, 3), 15)
        name = f"V{odd}" if collars <= _LAST_BEFORE_TASSEL else "VT"
    name = _ALIKE.get(name, name)
    if name not in DAYS_FROM_SOWING:
        raise InputError(f"'{text}' is not a stage of maize. Write one such as V7, VT or R1.")
    return name
