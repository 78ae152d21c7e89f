"""Rows and reports, and the ear table: its columns, and a result as a row."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

from cropviewer.core.ears import EarMeasurement, EarResult, Tie
from cropviewer.core.progress import Progress
from cropviewer.ears.doubt import doubt
from cropviewer.formats.csv_out import Cell

Row = dict[str, Cell]
_MOST_NAMED = 50

EAR_COLUMNS = {
    "capture": "The capture's name.",
    "ear": "The ear's number in its capture.",
    "plot_id": "The plot that the capture is tied to.",
    "length_mm": "The extent along the axis; for round fruit, the largest diameter.",
    "width_mm": "The greatest diameter of a cross-section; for round fruit, the smallest diameter.",
    "volume_cm3": "The volume of the completed shape.",
    **{
        f"{size}_{end}_mm": f"The {end} end of the {size}'s 90% interval, calibrated on simulation."
        for size in ("length", "width")
        for end in ("low", "high")
    },
    **{
        f"center_{name}_m": f"The centre of the box: how far {way} the camera."
        for name, way in zip("xyz", ("right of", "below", "ahead of"), strict=True)
    },
    **{f"axis_{name}": f"The {name} part of the unit vector from base to tip." for name in "xyz"},
    "pitch_deg": "The axis's tilt out of the image plane, positive away from the camera.",
    "orientation_deg": "The axis's angle in the image plane, clockwise from up, from -180 to 180.",
    "angle_from_vertical_deg": "0 is upright and 180 hanging. It needs a gravity vector.",
    **{
        f"r{row}{column}": f"Row {row}, column {column} of the rotation from ear to camera."
        for row in (1, 2, 3)
        for column in (1, 2, 3)
    },
    "obb_length_mm": "The box's side along the axis.",
    "obb_width_mm": "The box's wider side across the axis. A bend adds to it.",
    "obb_depth_mm": "The box's remaining side.",
    "hidden_fraction": "The share of the completed outline that the mask does not cover.",
    "flags": "Why a value is missing or doubtful.",
    "model": "The model that completed the ear.",
    "plant_id": "The plant that the capture is tied to.",
    "husk": "husked or in_husk, if the user has said which.",
    "doubt": "For ranking ears, from 0 to 1: the wider interval's half, and more for each flag.",
    "correction": "What a reference ball or calipers changed in the sizes; empty if nothing.",
    **{
        f"{source}_{size}_mm": meaning.format(size)
        for source, meaning in (
            ("uncorrected", "The {} before any correction."),
            ("caliper", "The user's own reading of the {}, repeats averaged."),
        )
        for size in ("length", "width")
    },
}

TRUTH_COLUMNS = {
    "true_length_mm": "The simulated ear's known length.",
    "true_width_mm": "The simulated ear's known width.",
    "true_height_m": "The simulated plot's height_m over its known ground.",
    "true_biomass_g_m2": "The simulated plot's known dry biomass.",
}


@dataclass
class Report:
    """The rows that a batch wrote, and what it could not do."""

    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def note(self, problem: str, about: str = "") -> None:
        if problem and about + problem not in self.problems[-20:]:
            self.problems.append(about + problem)

    def note_all(self, lead: str, names: Sequence[str]) -> None:
        if names:
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            self.problems.append(f"{lead} {', '.join(names[:_MOST_NAMED])}{more}.")


def without_rows(
    work: Callable[..., Report], *arguments: object, progress: Progress, **options: object
) -> Report:
    """For the window, which would freeze while a season's rows were handed back to it."""
    return Report(problems=work(*arguments, progress=progress, **options).problems)


def ear_row(
    capture: str, number: int | None, tie: Tie | None, husk: str, result: EarResult | None
) -> Row:
    row: Row = {"capture": capture, "ear": number, "husk": husk, **(asdict(tie) if tie else {})}
    if result:
        row |= {"flags": ";".join(result.flags), "model": result.model}
        row |= {"doubt": round(doubt(result), 3), "correction": result.correction}
    if result and result.measurement:
        row |= _measured(result.measurement)
    return row


def _measured(ear: EarMeasurement) -> Row:
    lengths_m = {
        "length": ear.length_m,
        "width": ear.width_m,
        **dict(zip(("length_low", "length_high"), ear.length_range_m, strict=True)),
        **dict(zip(("width_low", "width_high"), ear.width_range_m, strict=True)),
        **dict(zip(("obb_length", "obb_width", "obb_depth"), ear.box_m, strict=True)),
    }
    row: Row = {f"{name}_mm": round(1000 * value, 1) for name, value in lengths_m.items()}
    for index, name in enumerate("xyz"):
        row[f"center_{name}_m"] = round(ear.center_m[index], 4)
        row[f"axis_{name}"] = round(ear.rotation[index][0], 6)
        row |= {f"r{index + 1}{i + 1}": round(v, 6) for i, v in enumerate(ear.rotation[index])}
    for name in ("pitch_deg", "orientation_deg", "angle_from_vertical_deg"):
        angle = getattr(ear, name)
        row[name] = None if angle is None else round(angle, 1)
    row["volume_cm3"] = round(1e6 * ear.volume_m3, 1)
    row["hidden_fraction"] = round(ear.hidden_fraction, 2)
    return row
