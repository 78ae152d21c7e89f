"""Compares the ways to complete an ear, on simulated maize."""

from collections.abc import Sequence
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.ears.recipes import METHODS, Budget
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.learning.runs import usual_work
from cropviewer.workflows.models import FEWEST_VIEWS, MOST_STEPS, MOST_VIEWS
from cropviewer.workflows.rows import Row

_FEWEST_TEST_EARS = 10
_USUAL = Budget()


def compare_ears(
    out: Path,
    *,
    methods: Sequence[str] = (),
    budget: Budget = _USUAL,
    work: Path | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """Writes the table of `methods`, or of all. Differences are from the first of them."""
    from cropviewer.ears.comparing.table import COLUMNS, figures
    from cropviewer.ears.comparing.trial import run_trial

    known = list(METHODS)
    methods = list(dict.fromkeys(name.lower() for name in methods)) or known
    if unknown := [name for name in methods if name not in known]:
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(known)}.")
    if not (
        FEWEST_VIEWS <= budget.ears <= MOST_VIEWS
        and _FEWEST_TEST_EARS <= budget.test_ears <= MOST_VIEWS
        and 1 <= budget.steps <= MOST_STEPS
        and budget.seed >= 0
    ):
        raise InputError(
            f"A comparison needs {FEWEST_VIEWS} to {MOST_VIEWS:,} ears, {_FEWEST_TEST_EARS} or "
            f"more test ears, 1 to {MOST_STEPS:,} steps, and a seed of 0 or more."
        )
    check_output(out, [])
    outcomes = run_trial(methods, budget, work or usual_work(), progress)
    rows: list[Row] = [
        {"method": name, "parameters": outcome.parameters, **figure}
        for name, outcome in outcomes.items()
        for figure in figures(outcome.ears, outcomes[methods[0]].ears)
    ]
    write_csv(out, COLUMNS, rows)
    return rows


def overview(rows: Sequence[Row]) -> list[Row]:
    """A row for each method, with each figure's mean over all the test ears."""
    methods: dict[object, Row] = {}
    for row in (row for row in rows if row["hidden"] == "all"):
        named = {"method": row["method"], "parameters": row["parameters"]}
        methods.setdefault(row["method"], named)[str(row["figure"])] = row["mean"]
    return list(methods.values())
