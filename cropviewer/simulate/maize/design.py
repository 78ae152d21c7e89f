"""What a stand of maize is like."""

from dataclasses import dataclass, field, fields
from typing import Any

from cropviewer.core.errors import InputError

FINAL_LEAVES = 20
WHORL_LEAVES = 3  # which show above the highest collar


@dataclass(frozen=True)
class Stage:
    collars: int
    height_m: float
    leaves: int
    leaf_length_m: float
    leaf_width_m: float
    stem_m: float
    ear_m: float = 0.0
    dried: float = 0.0


STAGES = {
    "V3": Stage(3, 0.17, 6, 0.20, 0.022, 0.008),
    "V5": Stage(5, 0.33, 7, 0.38, 0.042, 0.014),
    "V7": Stage(7, 0.65, 8, 0.56, 0.062, 0.021),
    "V9": Stage(9, 1.00, 10, 0.72, 0.080, 0.026),
    "V11": Stage(11, 1.40, 11, 0.84, 0.092, 0.028),
    "V13": Stage(13, 1.75, 13, 0.90, 0.100, 0.029),
    "V15": Stage(15, 2.05, 14, 0.92, 0.102, 0.030),
    "VT": Stage(20, 2.60, 15, 0.92, 0.102, 0.030),
    "R1": Stage(20, 2.60, 15, 0.92, 0.102, 0.030, ear_m=0.16),
    "R4": Stage(20, 2.60, 14, 0.92, 0.102, 0.029, ear_m=0.25, dried=0.2),
    "R6": Stage(20, 2.50, 13, 0.92, 0.102, 0.027, ear_m=0.25, dried=0.7),
}


@dataclass(frozen=True)
class Setting:
    label: str
    least: float
    most: float


def _setting(default: float, label: str, least: float, most: float) -> Any:
    return field(default=default, metadata={"setting": Setting(label, least, most)})


@dataclass(frozen=True)
class Maize:
    """The typical plant, and how the plants stand. The defaults are the paper's V13 scene."""

    stage: str = "V13"
    height_m: float = _setting(1.75, "Plant height", 0.05, 5)
    leaves: int = _setting(13, "Leaves on a plant", 2, FINAL_LEAVES)
    leaf_length_m: float = _setting(0.9, "Longest blade", 0.05, 1.6)
    leaf_width_m: float = _setting(0.1, "Widest blade", 0.005, 0.2)
    leaf_angle_deg: float = _setting(30, "Leaf angle from the stem", 0, 90)
    leaf_bend_deg: float = _setting(90, "Bend from collar to tip", 0, 180)
    stem_m: float = _setting(0.029, "Stem diameter", 0.002, 0.08)
    row_m: float = _setting(0.65, "Row spacing", 0.2, 2)
    plants_per_m2: float = _setting(5.13, "Plants per m²", 0.5, 30)
    alignment: float = _setting(0, "Alignment of the leaves", 0, 1)  # 0 is random
    azimuth_deg: float = _setting(90, "Aligned at, from the row", 0, 90)
    missing: float = _setting(0, "Share of plants missing", 0, 0.9)
    lodged: float = _setting(0, "Share of plants lodged", 0, 1)
    dried: float = _setting(0, "Share of leaves dried", 0, 1)
    weed_lai: float = _setting(0, "Weeds' leaf area index", 0, 2)
    relief_m: float = _setting(0, "Unevenness of the ground", 0, 0.5)
    ridge_m: float = _setting(0, "Ridges under the rows", 0, 0.3)
    # The finer points of architecture, which few people measure.
    break_at: float = _setting(0.6, "Place of the sharpest bend", 0, 1)
    top_erectness: float = _setting(0.3, "Top leaves more upright by", -1, 1)
    leaf_twist_deg: float = _setting(30, "Twist from collar to tip", 0, 180)
    leaf_fold_deg: float = _setting(20, "Fold along the midrib", -20, 60)
    leaf_wave: float = _setting(0.15, "Waviness of the edges", 0, 1)  # over half the width
    leaf_taper: float = _setting(1, "Low and top leaves' taper", 0, 2)
    rank_scatter_deg: float = _setting(25, "Scatter about two ranks", 0, 120)
    variation: float = _setting(0.08, "Variation among plants", 0, 0.4)
    patchiness: float = _setting(0, "Variation among patches", 0, 0.4)

    def __post_init__(self) -> None:
        stage_named(self.stage)
        for name, setting in SETTINGS.items():
            if not setting.least <= (value := getattr(self, name)) <= setting.most:
                raise InputError(
                    f"{name} is {value:g}. It must be from {setting.least:g} to {setting.most:g}."
                )

    @classmethod
    def typical(cls, stage: str, **changes: Any) -> "Maize":
        usual = {name: v for name, v in vars(stage_named(stage)).items() if name in SETTINGS}
        return cls(stage, **usual | changes)


SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in fields(Maize) if f.metadata}


def stage_named(name: str) -> Stage:
    if name not in STAGES:
        raise InputError(f"'{name}' is not a stage. Choose one of {', '.join(STAGES)}.")
    return STAGES[name]
