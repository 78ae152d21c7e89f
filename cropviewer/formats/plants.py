"""Tables of measured maize plants, with a row for each plant or for each leaf."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from cropviewer.core.errors import InputError
from cropviewer.core.frames import METRES_IN
from cropviewer.core.stages import DAYS_FROM_SOWING, nearest_stage
from cropviewer.formats.id_columns import PLOT_ID
from cropviewer.formats.prompts import PLANT_ID
from cropviewer.formats.tables import Row, Table, find_header, plain_name, whole_table

Limits = dict[str, dict[str, tuple[float, float]]]  # by stage and setting, the least and the most

_NAMED_FAULTS = 3
_STAGE = {"stage": ("stage", "growth_stage", "v_stage", "development_stage", "phenology")}
_NAMES = {"plot": PLOT_ID, "plant": PLANT_ID, "date": ("date",)}
_RANK = {"rank": ("rank", "leaf_rank", "leaf", "leaf_id", "leaf_position", "node")}
_RANK_OR_COUNT = "leaf_number", "leaf_no"
_UNMEASURED = "", "na", "nan", "nd", "null", "none"


@dataclass(frozen=True)
class _Trait:
    names: str  # a pattern, in which a space may be left out
    units: Mapping[str, float]  # each one's pattern, and its size in ours
    example: str
    least: float  # what any one measurement can be
    most: float
    of_leaves: Callable[[Sequence[float]], float] = fmean


_LENGTHS = {
    "mm|millimet(re|er)s?": METRES_IN["mm"],
    "cm|centimet(re|er)s?": METRES_IN["cm"],
    "m|met(re|er)s?": 1,
    "inch(es)?|in": METRES_IN["ft"] / 12,
    "ft|feet": METRES_IN["ft"],
}
_NO_UNIT = "| (dm|rad|radians?)"  # or one that is not read
_DEGREES = {"deg(rees?)?": 1}
_DENSITIES = {
    "(plants? )?(per )?m 2": 1,
    "(plants? )?(per )?(ha|hectare)( 1)?": 1e-4,
    "(plants? )?(per )?(acre|ac)": 1 / 4046.856,
}
_LEAF = "(max |maximum |longest |widest |largest |ear )?(leaf|blade) (max |maximum )?"
_TRAITS = {
    "height_m": _Trait("(plant |canopy )?(height|ht)|ph", _LENGTHS, "height_cm", 0.05, 5),
    "leaves": _Trait(
        "(n |no |num |number )?(of )?leaves( per plant)?|leaf (count|number|no)",
        {"": 1}, "leaves", 2, 35,
    ),
    "leaf_length_m": _Trait(f"({_LEAF})?(length|len)", _LENGTHS, "leaf_length_cm", 0.02, 1.6, max),
    "leaf_width_m": _Trait(f"({_LEAF})?width", _LENGTHS, "leaf_width_cm", 0.003, 0.2, max),
    "leaf_angle_deg": _Trait(
        "(leaf )?(angle|(angle|inclination) from (the )?(stem|vertical))",
        _DEGREES, "leaf_angle_deg", 0, 90,
    ),
    "leaf_slope_deg": _Trait(
        "(leaf )?(angle|inclination) from (the )?horizontal",
        _DEGREES, "leaf_angle_from_horizontal_deg", 0, 90,
    ),
    "stem_m": _Trait(
        "(stem|stalk) (diameter|diam|dia|width|thickness)|stem(?=.)",
        _LENGTHS, "stem_diameter_mm", 0.002, 0.08,
    ),
    "row_m": _Trait("row (spacing|distance|width)|row(?=.)", _LENGTHS, "row_spacing_cm", 0.2, 2),
    "spacing_m": _Trait("plant (spacing|distance)", _LENGTHS, "plant_spacing_cm", 0.02, 2),
    "plants_per_m2": _Trait(
        "(plant |planting )?(density|population)|plants(?=.)", _DENSITIES, "plants_per_m2", 0.5, 30
    ),
}  # fmt: skip


@dataclass(frozen=True)
class _Column:
    name: str
    trait: str
    unit: float


def read_plants(path: Path) -> Limits:
    """The span of each measured setting over the plants of each stage, the earliest first."""
    table = whole_table(path, *find_header(path, [_STAGE]), _STAGE | _NAMES | _RANK)
    rank = _rank_column(table)
    columns = _columns(table, rank)
    table = replace(table, numeric=tuple(column.name for column in columns))
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    faults = []
    for rows in _plants(table, rank):
        try:
            if values := _settings(table, rows, columns):
                stage = _stage(table, rows[0])
                for name, value in values.items():
                    found[stage][name].append(value)
        except InputError as error:
            faults.append(str(error))
    if faults:
        named = [faults[0], *(fault.removeprefix(f"{path.name}, ") for fault in faults[1:])]
        more = len(faults) - _NAMED_FAULTS
        rest = f" And {more} more." if more > 0 else ""
        raise InputError(" Also ".join(named[:_NAMED_FAULTS]) + rest)
    if not found:
        raise InputError(f"{path.name} has no measurements under its header. Fill them in.")
    return {
        stage: {name: (min(values), max(values)) for name, values in sorted(found[stage].items())}
        for stage in DAYS_FROM_SOWING
        if stage in found
    }


def _columns(table: Table, rank: str) -> list[_Column]:
    columns: dict[str, _Column] = {}
    filled = (name for name in table.columns if name != rank and any(table.cells(name)))
    for column in filter(None, (_column(table, name) for name in filled)):
        if (other := columns.setdefault(column.trait, column)) is not column:
            raise InputError(
                f"{table.path.name} has both {other.name} and {column.name}. Delete or rename one."
            )
    if not columns:
        examples = ", ".join(_TRAITS[name].example for name in list(_TRAITS)[:5])
        raise InputError(f"{table.path.name} has no filled column such as {examples}. Add one.")
    if "spacing_m" in columns and not columns.keys() & {"row_m", "plants_per_m2"}:
        raise InputError(
            f"{table.path.name} has {columns['spacing_m'].name}, which gives no density without "
            "the rows' spacing. Add row_spacing_cm."
        )
    return list(columns.values())


def _column(table: Table, name: str) -> _Column | None:
    if re.fullmatch(r".+_\d+", name) and name.rpartition("_")[0] in table.columns:
        first = _column(table, name.rpartition("_")[0])  # whose name it repeats in the file
        return replace(first, name=name) if first else None
    spelled = unicodedata.normalize("NFKC", re.sub("[°º]", " deg", name)).casefold()
    words = " ".join(re.split(r"[\W_]+", spelled)).strip()
    for key, trait in _TRAITS.items():
        if name != "pH" and (start := re.match(_loosely(f"(mean |avg )?({trait.names})"), words)):
            for unit, size in trait.units.items():
                whole = _loosely(f"(mean |avg )?({trait.names}) (in )?({unit})")
                # Else `stem_diam` would pass for `stem_dia_m`.
                if re.fullmatch(whole, words) and (start.end() < len(words) or not unit):
                    return _Column(name, key, size)
            if re.fullmatch(_NO_UNIT, words[start.end() :]):
                raise InputError(
                    f"{table.path.name} does not say which unit {name} is in. "
                    f"Put it in the column's name, as in {trait.example}."
                )
    if re.fullmatch("(leaf )?inclination( angle)?( deg(rees)?)?", words):
        raise InputError(
            f"{table.path.name} does not say what {name} is measured from. "
            "Name it leaf_angle_from_stem_deg or leaf_angle_from_horizontal_deg."
        )
    return None


def _loosely(pattern: str) -> str:
    return pattern.replace(" ", " ?")


def _rank_column(table: Table) -> str:
    """Empty if each row is a whole plant. A `leaf_number` counts leaves unless plants repeat."""
    if "rank" in table.columns and any(table.cells("rank")):
        if "plant" not in table.columns:
            raise InputError(
                f"{table.path.name} has a row for each leaf, but no column named plant. Add one."
            )
        return "rank"
    numbered = table.find(_RANK_OR_COUNT)
    if numbered and "plant" in table.columns:
        plants = _plants(table, numbered[0])
        if 2 * len(plants) < len(table.rows):
            return numbered[0]
    return ""


def _plants(table: Table, rank: str) -> list[list[Row]]:
    """Each plant's rows. People name a plant only on its first, and use a name in many plots."""
    if not rank:
        return [[row] for row in table.rows]
    plants, seen = defaultdict(list), Counter[tuple[str, ...]]()
    whose = dict.fromkeys(_STAGE | _NAMES, "")
    for row in table.rows:
        whose = {name: row.cells.get(name) or above for name, above in whose.items()}
        leaf = *whose.values(), row.cells[rank]
        seen[leaf] += 1
        plants[*whose.values(), seen[leaf]].append(Row(row.line, row.cells | whose))
    return list(plants.values())


def _stage(table: Table, row: Row) -> str:
    text = table.text(row, "stage")
    try:
        return nearest_stage(text)
    except InputError as error:
        raise table.error(row, str(error)) from error


def _settings(table: Table, rows: list[Row], columns: list[_Column]) -> dict[str, float]:
    """Of one plant."""
    values = {}
    for column in columns:
        filled = [row for row in rows if plain_name(row.cells[column.name]) not in _UNMEASURED]
        if filled:
            measured = [_value(table, row, column) for row in filled]
            values[column.trait] = _TRAITS[column.trait].of_leaves(measured)
    if (slope_deg := values.pop("leaf_slope_deg", None)) is not None:
        values.setdefault("leaf_angle_deg", 90 - slope_deg)
    if (spacing_m := values.pop("spacing_m", None)) and "row_m" in values:
        values.setdefault("plants_per_m2", 1 / (spacing_m * values["row_m"]))
    return {name: round(value, 6) for name, value in values.items()}


def _value(table: Table, row: Row, column: _Column) -> float:
    trait, value = _TRAITS[column.trait], table.number(row, column.name) * column.unit
    if not trait.least <= round(value, 6) <= trait.most:
        span = f"from {trait.least / column.unit:g} to {trait.most / column.unit:g}"
        typed = f"{column.name} is {row.cells[column.name]}"
        raise table.error(row, f"{typed}, and must be {span}. Check it and its unit.")
    return value
