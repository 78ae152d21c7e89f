"""What a report is made of. Every string is plain text, which the page's template escapes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

MOST_ROWS = 1000
UNKNOWN = "–"


@dataclass(frozen=True)
class Heading:
    title: str
    anchor: str = ""


@dataclass(frozen=True)
class Text:
    words: str
    tone: Literal["plain", "aside", "finding", "warning"] = "plain"
    links: Sequence[tuple[str, str]] = ()  # each one's words and anchor


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    facts: Mapping[str, str]


@dataclass(frozen=True)
class Tiles:
    figures: Sequence[tuple[str, str]]  # each one's value and words


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    number: str = ""  # a format; empty for text
    is_code: bool = False

    def text(self, value: object) -> str:
        if not self.number:
            return "" if value is None else str(value)
        if isinstance(value, int | float):
            return UNKNOWN if math.isnan(value) else format(value, self.number)
        return str(value or UNKNOWN)


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, object]]
    whole_in: str = "the project"  # where the rows are that do not fit

    @property
    def shown(self) -> Sequence[Mapping[str, object]]:
        return self.rows[:MOST_ROWS]


@dataclass(frozen=True)
class Swatch:
    words: str
    color: str
    shape: Literal["line", "dot", "area"] = "dot"


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    key: Sequence[Swatch] = ()
    caption: str = ""


@dataclass(frozen=True)
class Label:
    """In a map's pixels."""

    text: str
    x: float
    y: float
    turn_deg: float
    size: float


@dataclass(frozen=True)
class Map:
    title: str
    picture: str  # a data URL
    labels: Sequence[Label] = ()


@dataclass(frozen=True)
class Legend:
    title: str
    ramp: str  # a data URL
    ticks: Sequence[str]  # evenly spaced, from end to end
    has_unknown: bool = False
    has_flagged: bool = False


@dataclass(frozen=True)
class Maps:
    """Of one piece of land."""

    maps: Sequence[Map]
    size_px: tuple[int, int]
    bar: tuple[float, float]  # its length in metres, and as a share of the width
    north: str  # the arrow's name
    is_turned: bool  # so that the arrow points right
    legend: Legend | None = None
    caption: str = ""
    is_large: bool = False


@dataclass(frozen=True)
class Figures:
    """Side by side, where there is room."""

    blocks: Sequence[Chart | Maps]


@dataclass(frozen=True)
class Folded:
    """Closed until the reader opens it."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Text | Bullets | Facts | Tiles | Table | Figures | Maps | Folded


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
