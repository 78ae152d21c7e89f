"""Leaf area index: one side of the blades, over the ground beneath them. Stems are left out."""

from typing import Literal, get_args

ScannerKind = Literal["airborne", "tripod"]
SCANNER_KINDS: tuple[ScannerKind, ...] = get_args(ScannerKind)


def lai_subject(kind: str) -> str:
    """What a model's card says that it measures."""
    return f"lai-{kind}"
