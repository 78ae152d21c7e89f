"""What tuning writes: the model's card, and two tables beside it."""

import math
from collections.abc import Iterable
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import DATE_MEAN
from cropviewer.learning.cards import SUFFIX
from cropviewer.workflows.rows import Row

_FIGURES = "rmse", "r2", "r2_within_dates", "bias"


def table_paths(out: Path) -> tuple[Path, Path]:
    """Of the comparison and of the predictions."""
    return out.with_name(f"{out.stem}_comparison.csv"), out.with_name(f"{out.stem}_predictions.csv")


def check_outputs(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    inputs = list(inputs)
    for path in out, out.with_suffix(".json"), *table_paths(out):
        check_output(path, inputs)


def comparison_rows(standings: Standings) -> list[Row]:
    """Of all dates together, and then of each."""
    return [
        {"strategy": score.strategy, "date": "all" if score.date is None else score.date}
        | {"n": score.n}
        | {name: _rounded(getattr(score, name)) for name in _FIGURES}
        for score in standings.scores
    ]


def _prediction_rows(standings: Standings) -> list[Row]:
    return [
        {"plot_id": sample.plot_id, "survey": sample.survey, "date": standings.dates[number]}
        | {"fold": int(standings.folds[number]) + 1, "readings": len(sample.lines)}
        | {"lai_reading": _rounded(sample.value)}
        | {
            f"lai_{name.replace('-', '_')}": _rounded(estimates[number])
            for name, estimates in standings.estimates.items()
        }
        for number, sample in enumerate(standings.samples)
    ]


def write_tables(out: Path, standings: Standings) -> None:
    tables = comparison_rows(standings), _prediction_rows(standings)
    for path, rows in zip(table_paths(out), tables, strict=True):
        write_csv(path, list(rows[0]), rows)


def card_scores(standings: Standings, strategy: str) -> dict[str, float]:
    score = standings.score(strategy)
    figures = {name: _rounded(getattr(score, name)) for name in _FIGURES}
    figures["date_mean_rmse"] = _rounded(standings.score(DATE_MEAN).rmse)
    return {"n": score.n} | {name: value for name, value in figures.items() if value is not None}


def _rounded(value: float) -> float | None:
    return round(float(value), 3) + 0.0 if math.isfinite(value) else None
