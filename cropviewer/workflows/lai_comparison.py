"""Compares the ways to estimate LAI, on simulated maize."""

from collections.abc import Sequence
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SCANNER_KINDS
from cropviewer.core.progress import Progress, nth, part, silent
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.lai.recipes import Study
from cropviewer.learning.runs import usual_work
from cropviewer.workflows.lai_tuning_files import comparison_rows
from cropviewer.workflows.rows import Row

TABLES = "conditions", "strategies", "methods"  # the quickest first
_ENDS = {"conditions": (0, 0.1), "strategies": (0.1, 0.15), "methods": (0.15, 1)}
_USUAL = Study()


def compare_lai(
    out: Path,
    *,
    tables: Sequence[str] = TABLES,
    study: Study = _USUAL,
    work: Path | None = None,
    progress: Progress = silent,
) -> dict[str, list[Row]]:
    """Writes each table into the folder `out`, as a CSV file of its name."""
    from cropviewer.lai.study import Experiments

    if unknown := sorted(set(tables) - set(TABLES)):
        raise InputError(f"There is no table {unknown[0]!r}. Choose from {', '.join(TABLES)}.")
    paths = {name: out / f"{name}.csv" for name in TABLES if name in tables}
    for path in paths.values():
        check_output(path, [])
    experiments, found = Experiments(study, work or usual_work()), {}
    for name, path in paths.items():
        stage, rows = part(progress, *_ENDS[name]), list[Row]()
        if name == "conditions":
            rows += map(Row, experiments.conditions(stage))
        elif name == "strategies":
            rows += comparison_rows(experiments.strategies(stage))
        else:
            for done, kind in enumerate(SCANNER_KINDS):
                rows += map(Row, experiments.methods(kind, nth(stage, done, 2)))
        write_csv(path, list(dict.fromkeys(column for row in rows for column in row)), rows)
        found[name] = rows
    return found
