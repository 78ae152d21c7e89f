"""Which photos count as a plot's."""

from dataclasses import dataclass

from cropviewer.core.errors import InputError

RULES = "view", "paper"


@dataclass(frozen=True)
class Rule:
    """By `view`, a photo must show some share of the plot. By `paper`, its camera must be near
    the plot's centre, however little it shows."""

    kind: str = "view"
    least_share: float = 0.25
    along_m: float = 7.5
    across_m: float = 1.5
    most: int = 40

    def __post_init__(self) -> None:
        if self.kind not in RULES:
            raise InputError(f"'{self.kind}' is not a rule. Choose {' or '.join(RULES)}.")
        if not 0 <= self.least_share <= 1:
            raise InputError("The least share of a plot in a photo is from 0 to 1.")
        if not (self.along_m > 0 and self.across_m > 0):
            raise InputError("The distances along and across a plot must be over 0 m.")
        if self.most < 1:
            raise InputError("A plot must be allowed at least one photo.")
