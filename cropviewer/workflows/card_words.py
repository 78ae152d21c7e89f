"""The scores on a model's card, in the words that the window and the report share."""

from collections.abc import Mapping

Style = tuple[str, str, str]  # a figure's words, format and unit

LAI_FIGURES: dict[str, Style] = {
    "test_plots": ("Plots", ",.0f", ""),
    "n": ("Samples", ",.0f", ""),
    "measured_pct": ("Plots that were given an LAI", ".0f", "%"),
    "rmse": ("Typical error (RMSE)", ".2f", ""),
    "r2": ("R²", ".2f", ""),
    "r2_within_dates": ("R² within dates", ".2f", ""),
    "bias": ("Mean error (bias)", "+z.2f", ""),
    "interval_covers_pct": ("The 90% interval holds the truth in", ".0f", "%"),
    "beer_lambert_rmse": ("RMSE of Beer-Lambert alone", ".2f", ""),
    "date_mean_rmse": ("RMSE of the date's mean", ".2f", ""),
}
BIOMASS_FIGURES: dict[str, Style] = {
    "n": ("Cuts", ",.0f", ""),
    "tiles": ("Tiles", ",.0f", ""),
    "mae": ("Mean error (MAE)", ",.0f", " g/m²"),
    "mare": ("Mean relative error (MARE)", ".1%", ""),
    "rmse": ("Typical error (RMSE)", ",.0f", " g/m²"),
    "r2": ("R²", "z.2f", ""),
    "spearman": ("Rank correlation", "z.2f", ""),
    "r2_within_dates": ("R² within dates", "z.2f", ""),
    "spearman_within_dates": ("Rank correlation within dates", "z.2f", ""),
    "date_mean_rmse": ("RMSE of the date's mean", ",.0f", " g/m²"),
    "regression_mare": ("MARE of a regression on the tiles' sizes", ".1%", ""),
}
_UNITS = {"pct": "%", "mm": " mm", "deg": "°"}
_GROUPS = "ends_visible", "end_hidden", "unhidden", "hidden", "over_half_hidden", "unflagged"


def style_of(name: str, styles: Mapping[str, Style]) -> Style:
    return styles.get(name, (_title(name), "g", ""))


def ear_style(name: str) -> Style:
    words, _, unit = name.rpartition("_")
    return (_title(words), ".1f", _UNITS[unit]) if unit in _UNITS else (_title(name), ",.0f", "")


def ear_groups(scores: Mapping[str, float]) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """The scores of each group of shapes, by its title, and then those of them all."""
    grouped: dict[str, dict[str, float]] = {}
    overall = {}
    for name, value in scores.items():
        if group := next((group for group in _GROUPS if name.startswith(f"{group}_")), None):
            grouped.setdefault(_title(group), {})[name.removeprefix(f"{group}_")] = value
        else:
            overall[name] = value
    return grouped, overall


def is_scored_on_own_data(scores: Mapping[str, float]) -> bool:
    """On the user's readings or cuts, and not on simulation."""
    return "date_mean_rmse" in scores


def _title(name: str) -> str:
    return name.replace("_", " ").replace("center", "centre").capitalize()
