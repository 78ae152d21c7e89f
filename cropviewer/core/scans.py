"""What a laser scanner records."""

from dataclasses import dataclass

from cropviewer.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Scan:
    """Each field has a row for each return."""

    points: Floats  # (n, 3)
    pulse: Ints  # in the order fired
    number: Ints  # 1 for its pulse's first return
    returns: Ints  # of its pulse
    intensity: Floats  # 1 for a white surface that faces the whole beam
    angle_deg: Floats  # from straight down; 0 from a tripod
    triangle: Ints  # the one that sent back most of it
