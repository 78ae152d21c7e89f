"""`cropviewer lai tune`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tqdm import tqdm
from typer import Context, Option

from cropviewer.cli.lai import ScannerOption, SensorOption
from cropviewer.cli.models import Out
from cropviewer.cli.options import batch, taking
from cropviewer.cli.survey_options import (
    trial_files,
)
from cropviewer.cli.terminal import command_line, progress_bar, stoppable, tell_table
from cropviewer.core.books import NEAR_DAYS
from cropviewer.lai.transfer.strategies import FOR_LIDAR, STRATEGIES, Budget, spelled

if TYPE_CHECKING:
    from cropviewer.lai.transfer.standings import Standings
    from cropviewer.workflows.batch import TrialFiles

_STRATEGIES = f"quick, or some of {', '.join(FOR_LIDAR)}, separated by commas. Default: all."


@batch
@taking("files", trial_files, without=["book"])
def tune(
    context: Context,
    files: "TrialFiles",
    readings: Annotated[Path, Option(help="A table of plot_id, lai, and maybe date and kind.")],
    out: Out,
    clumping: Annotated[
        float | None, Option(help="For effective readings: true LAI is effective LAI over it.")
    ] = None,
    value_column: Annotated[str | None, Option(help="The readings' column of LAI.")] = None,
    within_days: Annotated[int, Option(help="The most from a reading to its survey.")] = NEAR_DAYS,
    strategies: Annotated[str, Option(help=_STRATEGIES)] = "",
    use: Annotated[str, Option(help="The strategy to save. Default: the winner.")] = "",
    model: Annotated[Path | None, Option(help="To start from. Default: the shipped one.")] = None,
    scanner: ScannerOption = None,
    sensor: SensorOption = "",
    steps: Annotated[int, Option(help="For each fold of pooled and measured.")] = Budget.steps,
    scenes: Annotated[int, Option(help="How many to simulate for pooled.")] = Budget.scenes,
    seed: int = 0,
    work: Annotated[Path | None, Option(help="Where the simulated scenes are kept.")] = None,
) -> None:
    """Make a better LAI model from your own readings, and show whether it is better.

    Pooled and measured take minutes. Ctrl+C skips them, and keeps the strategies that are done.
    """
    from cropviewer.workflows.lai_tuning import tune_lai
    from cropviewer.workflows.lai_tuning_files import comparison_rows, table_paths

    with progress_bar(smoothing=0.2) as progress, stoppable() as stop:

        def show(standings: "Standings") -> None:
            score = standings.score(standings.models[-1])
            tqdm.write(f"{STRATEGIES[score.strategy].title}: RMSE {score.rmse:.3f}")
            stop.allow()

        tuning = tune_lai(
            files.clouds, files.layout, readings, out, clumping=clumping, value_column=value_column,
            within_days=within_days, strategies=strategies.replace(",", " ").split(),
            use=spelled(use) or None, model=model, scanner=scanner, sensor=sensor.casefold(),
            ground=files.ground, id_column=files.id_column, surveys=files.surveys,
            exclude=files.exclude, units=files.units, align=files.align,
            budget=Budget(steps, scenes, seed), work=work, command=command_line(context),
            progress=progress, watch=stop.watch, show=show,
        )  # fmt: skip
    for problem in *tuning.notes, *tuning.left_out:
        print(f"Warning: {problem}", file=sys.stderr)
    print("\nOut of fold, in five folds grouped by plot:")
    rows = comparison_rows(tuning.standings)
    tell_table([{name: cell for name, cell in row.items() if cell is not None} for row in rows])
    comparison, predictions = table_paths(out)
    print(f"\n{tuning.standings.verdict}")
    print(f"Wrote {out} ({tuning.used}), with {comparison.name} and {predictions.name} beside it.")
