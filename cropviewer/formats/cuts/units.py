"""Joins what a table states of its weights with what the user says. Neither overrules the other."""

import math

from cropviewer.core.cuts import ChoiceError, CutChoices, Weight
from cropviewer.core.errors import InputError
from cropviewer.formats.cuts.labels import Unit, read_label

CUT_M2 = 0.001, 10_000


def said_unit(choices: CutChoices) -> Unit:
    label = read_label(choices.unit or "")
    unit = label.unit
    if choices.unit and (not unit.mass or label.is_share or set(label.words) - {"per", "dm", "fm"}):
        raise InputError(
            f"'{choices.unit}' is not a unit of biomass. "
            "Give g/m2, kg/ha or t/ha, or g or kg with the area of a cut."
        )
    if choices.area_m2 is not None and not CUT_M2[0] <= choices.area_m2 <= CUT_M2[1]:
        raise InputError(
            f"A cut's area is from {CUT_M2[0]} to {CUT_M2[1]:,} m2, not {choices.area_m2:g}."
        )
    return joined(unit, Unit(area_m2=choices.area_m2), "--unit")


def said_weight(choices: CutChoices) -> Weight:
    weight = read_label(choices.weight or choices.unit or "").weight
    if choices.weight and not weight:
        raise InputError(f"Cuts are weighed dry or fresh, not '{choices.weight}'.")
    return weight


def joined(stated: Unit, said: Unit, where: str) -> Unit:
    """`where` names the place that has `stated`."""
    if stated.area_m2 and said.area_m2 and not math.isclose(stated.area_m2, said.area_m2):
        raise ChoiceError(
            "area_m2",
            f"{where} gives a cut's area as {stated.area_m2:g} m2, not {said.area_m2:g} m2.",
            "Leave out --cut-area, or correct the table.",
        )
    area_m2 = stated.area_m2 or said.area_m2
    if stated.mass and said.mass and not _agree(stated, said, area_m2):
        advice = "Leave out --unit" + " and give --cut-area" * (stated.needs_area and not area_m2)
        cause = f"{where} is in {stated.name}, not {said.name}."
        raise ChoiceError("unit", cause, f"{advice}, or correct the table.")
    if not stated.mass and stated.per and said.per not in ("", stated.per):
        cause = f"{where} is per {stated.per}, not in {said.name}."
        raise ChoiceError("unit", cause, "Correct --unit or the table.")
    per = stated.per if stated.mass else stated.per or said.per
    return Unit(stated.mass or said.mass, per, area_m2)


def joined_weight(stated: Weight, said: Weight, where: str) -> Weight:
    if stated and said and stated != said:
        cause = f"{where} holds {stated} weights, not {said} ones."
        raise ChoiceError("weight", cause, f"Leave out --weight {said}, or choose another column.")
    return stated or said


def _agree(one: Unit, other: Unit, area_m2: float | None) -> bool:
    if one.needs_area and other.needs_area:
        return one.mass == other.mass
    if area_m2 is None and (one.needs_area or other.needs_area):
        return False
    return math.isclose(one.g_m2(area_m2), other.g_m2(area_m2))
