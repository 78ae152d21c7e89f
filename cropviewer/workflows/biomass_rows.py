"""The biomass tables' columns, and their rows."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from cropviewer.biomass.standings import Score, Standings
from cropviewer.biomass.suggesting import Suggestion
from cropviewer.core.biomass import DATE_MEAN, PlotBiomass
from cropviewer.core.flags import FLAGS
from cropviewer.workflows.field_readings import BadRow
from cropviewer.workflows.rows import Row

_VALUES = {
    "biomass_g_m2": "Biomass above the ground, estimated by a model of the user's cuts.",
    "biomass_low_g_m2": "The low end of the 90% interval for a new cut in this plot.",
    "biomass_high_g_m2": "The high end of the 90% interval for a new cut in this plot.",
}
_MODEL = "The model that estimated the biomass."
_BASIS = {"biomass_basis": "dry or fresh, as the cuts were weighed; empty if nobody said."}
BIOMASS_COLUMNS = {
    "plot_id": "The plot's ID, as typed.",
    "survey": "The survey's name.",
    "date": "The survey's date.",
    **_VALUES,
    "flags": "Why a value is missing or doubtful.",
    "model": _MODEL,
    **_BASIS,
}
BIOMASS_TRAITS = _VALUES | _BASIS | {"biomass_model": _MODEL}  # as they follow the other traits
BIOMASS_NAMES = *BIOMASS_COLUMNS, *BIOMASS_TRAITS
SUGGESTION_COLUMNS = ["order", "plot_id", "survey", "height_m", "cover", "size_percentile"]
LEFT_OUT_COLUMNS = ["file", "line", "reason"]
_GRAVE = (
    "too_sparse", "other_sensor", "other_thinning", "other_field", "extrapolated_date",
    "interpolated_date", "extrapolated_size",
)  # fmt: skip
_IN_GRAMS = "mae", "rmse"


def biomass_cells(biomass: PlotBiomass, of_survey: tuple[str, ...]) -> Row:
    values = {name: getattr(biomass, name) for name in _VALUES}
    flags = biomass.flags + (of_survey if biomass.biomass_g_m2 is not None else ())
    row: Row = {name: _grams(value) for name, value in values.items() if value is not None}
    basis = biomass.biomass_basis or None
    return row | {"flags": ";".join(flags), "model": biomass.model, "biomass_basis": basis}


def survey_doubts(survey: str, flags: Iterable[tuple[str, ...]]) -> list[str]:
    """What is so of most of a survey's plots, and would be missed among their flags."""
    alike = Counter(flags)
    counts = {flag: sum(n for some, n in alike.items() if flag in some) for flag in _GRAVE}
    return [
        f"{survey}: {FLAGS[flag]}" for flag, count in counts.items() if count > alike.total() / 2
    ]


def comparison_rows(standings: Standings) -> list[Row]:
    """A row for each method, over all the dates."""
    chosen = standings.chosen
    return [
        {"method": score.method}
        | _figures(score)
        | {"beats_date_mean": _yes(standings.has_skill(score.method))}
        | {"chosen": _yes(score.method == chosen)}
        for score in standings.scores
    ]


def rows_by_date(standings: Standings) -> list[Row]:
    return [
        Row(date=score.date, method=score.method)
        | {name: value for name, value in _figures(score).items() if "within" not in name}
        for score in standings.scores_by_date
    ]


def held_out_rows(standings: Standings) -> list[Row]:
    """Each cut, beside what each method made of its plot without having seen it."""
    return [
        Row(plot_id=sample.plot_id, survey=sample.survey, date=standings.dates[number])
        | {"fold": int(standings.folds[number]) + 1, "cuts": len(sample.lines)}
        | {"days_apart": sample.days_apart, "cut_g_m2": _grams(sample.value)}
        | {f"by_{name}_g_m2": _grams(own[number]) for name, own in standings.estimates.items()}
        for number, sample in enumerate(standings.samples)
    ]


def left_out_rows(rows: Sequence[BadRow]) -> list[Row]:
    return [asdict(row) for row in rows]


def suggestion_rows(suggestions: Sequence[Suggestion], survey: str) -> list[Row]:
    return [
        Row(order=order, plot_id=one.plot_id, survey=survey)
        | {"height_m": round(one.height_m, 3), "cover": round(one.cover, 3)}
        | {"size_percentile": round(100 * one.size_rank)}
        for order, one in enumerate(suggestions, 1)
    ]


def card_scores(standings: Standings, method: str) -> dict[str, float]:
    figures = _figures(standings.score(method))
    figures["date_mean_rmse"] = _grams(standings.score(DATE_MEAN).rmse)
    return {name: value for name, value in figures.items() if value is not None}


def _figures(score: Score) -> dict[str, float | None]:
    figures = {name: v for name, v in asdict(score).items() if name not in ("method", "date")}
    rounded = {n: _grams(v) if n in _IN_GRAMS else round(v, 3) + 0 for n, v in figures.items()}
    return {name: value if math.isfinite(value) else None for name, value in rounded.items()}


def _grams(value: float) -> float:
    """To a tenth, or finer for seedlings."""
    return round(float(value), 1 if value >= 100 else 2 if value >= 10 else 4)


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"
