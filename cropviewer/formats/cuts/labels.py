"""What a heading says of the weights under it: of what, dry or fresh, and in which unit."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from cropviewer.core.cuts import Weight
from cropviewer.core.errors import InputError

_POUND_G = 453.59237
MASSES_G = {
    "g": 1, "kg": 1e3, "dt": 1e5, "t": 1e6, "lb": _POUND_G, "cwt": 100 * _POUND_G,
    "ton": 2000 * _POUND_G,
}  # fmt: skip
AREAS_M2 = {"m2": 1, "ha": 1e4, "ac": 4046.8564224, "ft2": 0.09290304, "cm2": 1e-4}

_SMALL_MASSES = {"g": r"g|gr|gms?|gramm?e?s?", "kg": r"kgs?|kilo(?:gram)?s?", "lb": r"lbs?|pounds?"}
# Without an area after them, these are more likely something else.
_MASSES = _SMALL_MASSES | {"t": r"t|mg|tonnes?|tons?", "dt": r"dt|q|quintals?", "cwt": r"cwt"}
_SQUARED = r"[ .^*(-]{0,3}2(?![0-9])"
_AREAS = {
    "m2": rf"m{_SQUARED}|(?:sq\.? ?|square )m(?:et(?:re|er)s?)?|qm",
    "ft2": rf"ft{_SQUARED}|(?:sq\.? ?|square )(?:ft|foot|feet)",
    "cm2": rf"cm{_SQUARED}",
    "ha": r"ha(?:[ .^-]{0,2}1)?|hectares?",
    "ac": r"(?:ac|acres?)(?:[ .^-]{0,2}1)?",
}
_SIZE = r"(?<![0-9])(?:0[., ]\d+|[1-9]\d{0,3}(?:[.,]\d{1,4})?|(?<=[ /(])\.\d+)"
_AREA = re.compile(rf"(?:({_SIZE})[ .]?|(?<![a-z]))({'|'.join(_AREAS.values())})(?![a-z])")
_SIDES = re.compile(rf"({_SIZE}) ?(c?m)? ?[x×*] ?({_SIZE}) ?(c?m)\b")
_GLUED = re.compile(
    r"\b(?:dry|fresh|total)(?=weight|wt|mass|matter|biomass)"
    r"|\b(?:[df][mw]|biomass|agb)(?=(?:k?g|t)(?:m2|ha)?\b)"
    rf"|\b(?:k?g|d?t|mg|lbs?)(?=m{_SQUARED}|(?:ha|ac|[df][mw])\b)"
)
_FOR_EACH = re.compile(r"(?:\bper |/ ?)(plant|stem|tiller|shoot|plot|m|met(?:re|er))\b")
_SCALED = re.compile(r"(?<![\d.,])(?:10+|000|10\^?[23]) ?(?:k?g|lbs?|t)\b")  # as in 1000 kg/ha
_SHARE = re.compile(
    r"%|\bg[ /]+kg\b|\b(?:per ?cent\w*|pct|content|ratio|proportion|moisture|index|sd|se|std|cv)\b"
)
_WEIGHTS: dict[Weight, str] = {
    "dry": r"dry|dried|(?:t|s|ag)?d[mw]|dmy|dwt|tm|trocken\w*|sec[oa]",
    "fresh": r"fresh|wet|(?:t|s|ag)?f[mw]|fwt|frisch\w*|fresc[oa]",
}
_BIOMASS = re.compile(rf"biomass?[ae]?|[at]gb|{'|'.join(_WEIGHTS.values())}")
_WEIGHED = re.compile(r"weights?|wt|mass|matter|yield|gewicht|peso")
_OF_THE_WHOLE = re.compile(
    r"total|above|ground|aboveground|aerial|shoots?|whole|plants?|crop|oven|net|cuts?|quadrat"
    r"|harvest(?:ed)?|measured|observed|mean|value|in|per|of|(?:19|20)\d\d"
)


@dataclass(frozen=True)
class Unit:
    """Any part may be unsaid."""

    mass: str = ""  # a key of MASSES_G
    per: str = ""  # a key of AREAS_M2, or a thing such as a plant
    area_m2: float | None = None  # of the cut, as in g/0.5 m2

    @property
    def name(self) -> str:
        return f"{self.mass}/{self.per}" if self.per else self.mass

    @property
    def needs_area(self) -> bool:
        return self.per not in AREAS_M2

    def g_m2(self, area_m2: float | None) -> float:
        """One of it, on a cut of that area."""
        ground_m2 = AREAS_M2.get(self.per, area_m2)
        assert ground_m2
        return MASSES_G[self.mass] / ground_m2


@dataclass(frozen=True)
class Label:
    text: str
    words: tuple[str, ...]  # less those of the unit
    stated: Unit
    is_share: bool

    @property
    def unit(self) -> Unit:
        if self.stated.name == "t/ac" and "tonne" not in self.text.casefold():
            raise InputError(
                f"'{self.text}' could be short tons or tonnes an acre. Write ton/ac or tonne/ac."
            )
        if _SCALED.search(unicodedata.normalize("NFKC", self.text).casefold()):
            raise InputError(f"'{self.text}' has a factor in its unit. Convert it to g/m2 or t/ha.")
        return self.stated

    @property
    def weight(self) -> Weight:
        named = [w for w, names in _WEIGHTS.items() if any(_is(names, one) for one in self.words)]
        return named[0] if len(named) == 1 else ""

    @property
    def is_weighed(self) -> bool:
        named = any(_BIOMASS.fullmatch(word) or _WEIGHED.fullmatch(word) for word in self.words)
        return not self.is_share and (named or bool(self.stated.mass))

    @property
    def is_biomass(self) -> bool:
        """Of the whole crop: no word names a part of it, such as the leaves, or anything else."""
        known = _BIOMASS, _WEIGHED, _OF_THE_WHOLE
        whole = all(any(kind.fullmatch(word) for kind in known) for word in self.words)
        named = any(map(_BIOMASS.fullmatch, self.words)) or self.words in ((), ("total",))
        return self.is_weighed and whole and named


@lru_cache(maxsize=4096)
def read_label(text: str) -> Label:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", unicodedata.normalize("NFKC", text[:200]))
    plain = re.sub("[−–]", "-", spaced.casefold()).replace("gsm", "g/m2")
    plain = _GLUED.sub(r"\g<0> ", _GLUED.sub(r"\g<0> ", plain))
    per, area_m2 = "", None
    if sides := _SIDES.search(plain):
        metres = {"m": 1, "cm": 0.01}
        area_m2 = (
            _size(sides[1]) * metres[sides[2] or sides[4]] * _size(sides[3]) * metres[sides[4]]
        )
    rest = _SIDES.sub(" ", plain)
    for size, spelled in _AREA.findall(rest):
        if size:
            area_m2 = _size(size) * AREAS_M2[_key(_AREAS, spelled)]
        else:
            per = _key(_AREAS, spelled)
    rest, mass = _AREA.sub(";", rest), ""
    masses = "|".join((_MASSES if per in ("ha", "ac") else _SMALL_MASSES).values())
    weighed = rf"\b({masses})\b(?:[ .]*(?:/|\bper\b)[ .]*([a-z0-9]+)| ([a-z]+)\^?-1)?"
    if found := [*re.finditer(weighed, rest)][-1:]:
        spelled, thing = found[0][1], found[0][2] or found[0][3]
        mass = "ton" if per == "ac" and _is("tons?", spelled) else _key(_MASSES, spelled)
        thing = thing or "".join(_FOR_EACH.findall(rest)[:1])
        per = per or ("" if area_m2 or not thing else thing)
        rest = rest[: found[0].start()] + rest[found[0].end() :]
    words = tuple(re.findall(r"[^\W_]+", rest))
    return Label(text, words, Unit(mass, per, area_m2), bool(_SHARE.search(plain)))


def _is(names: str, word: str) -> bool:
    return bool(re.fullmatch(names, word))


def _key(spellings: dict[str, str], spelled: str) -> str:
    return next(key for key, names in spellings.items() if _is(names, spelled))


def _size(text: str) -> float:
    return float(re.sub("[, ]", ".", text))
