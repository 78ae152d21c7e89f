"""`cropviewer biomass ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tqdm import tqdm
from typer import Context, Option, Typer

from cropviewer.cli.cuts_options import WithinDaysOption, cut_choices
from cropviewer.cli.options import batch, taking
from cropviewer.cli.survey_options import (
    TableOption,
    trial_files,
)
from cropviewer.cli.terminal import collect_seldom, command_line, progress_bar, stoppable, tell
from cropviewer.core.biomass import METHODS, NETWORKS, NETWORKS_FROM, QUICK, USUAL_COUNT
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import CutChoices

if TYPE_CHECKING:
    from cropviewer.biomass.standings import Standings
    from cropviewer.workflows.batch import TrialFiles

app = Typer(help="Biomass for every plot, from a few cuts.")

MethodsOption = Annotated[
    str,
    Option(
        help=f"Some of {', '.join(QUICK + NETWORKS)}, separated by commas; or quick, networks or "
        f"all. Default: the quick ones, and from {NETWORKS_FROM} cuts the networks too."
    ),
]
WholeOption = Annotated[
    bool, Option("--whole-network", help="Train every layer, and not only the last. It is slower.")
]
_MOST_TOLD = 10  # of the rows that are left out


@app.command()
@batch
@taking("files", trial_files)
@taking("choices", cut_choices)
def fit(
    context: Context,
    files: "TrialFiles",
    cuts: Annotated[Path, Option(help="A table of plot_id, biomass_g_m2, and maybe date.")],
    out: Annotated[Path, Option(help="The folder for the tables and the model.")],
    choices: CutChoices,
    methods: MethodsOption = "",
    use: Annotated[str, Option(help="The method to save. Default: the one that is chosen.")] = "",
    within_days: WithinDaysOption = NEAR_DAYS,
    cut_outside: Annotated[
        bool, Option("--cut-outside", help="The cuts left no holes within the plots' outlines.")
    ] = False,
    whole_network: WholeOption = False,
    start: Annotated[
        list[Path] | None, Option(help="A network that `biomass pretrain` made. Repeatable.")
    ] = None,
    seed: Annotated[int, Option(help="It shuffles the folds.")] = 0,
) -> None:
    """Compare the methods on your cuts, save the chosen one, and estimate every plot.

    The networks take minutes. Ctrl+C skips them, and keeps the methods that are done.
    """
    collect_seldom()
    from cropviewer.biomass.comparing import Effort
    from cropviewer.workflows.biomass import MODEL, PREDICTIONS, fit_biomass
    from cropviewer.workflows.biomass_fitting import Wishes

    effort, names = (
        Effort(seed, whole_network, tuple(start or ())),
        methods.replace(",", " ").split(),
    )
    wishes = Wishes(names, use or None, within_days, cut_outside, effort)
    shown: list[int] = []
    with progress_bar(smoothing=0.2) as progress, stoppable() as stop:

        def show(standings: "Standings") -> None:
            lines = _table(standings).splitlines()
            tqdm.write("\n".join(lines[shown[-1] :] if shown else [_HEADING, *lines]))
            shown.append(len(lines))
            stop.allow()

        found, report = fit_biomass(
            files, cuts, out, choices, wishes, command=command_line(context), progress=progress,
            watch=stop.watch, show=show,
        )  # fmt: skip
    print("", *found.card.notes, sep="\n")
    report.problems += [
        *(n for n in found.notes if n not in found.card.notes),
        *map(str, found.left_out[:_MOST_TOLD]),
    ]
    if found.left_out:
        report.note(f"Rows of cuts that were left out: {len(found.left_out)}. See left_out.csv.")
    tell(report, out / PREDICTIONS)
    print(f"The model ({METHODS[found.method]}) is {out / MODEL}, with comparison.csv beside it.")


@app.command()
@batch
@taking("files", trial_files)
def predict(
    files: "TrialFiles",
    model: Annotated[Path, Option(help="A model that `biomass fit` wrote.")],
    out: TableOption,
) -> None:
    """Write the biomass of each plot in each survey, by a model that you have fitted."""
    from cropviewer.workflows.biomass import predict_biomass

    with progress_bar() as progress:
        report = predict_biomass(files, model, out, progress=progress)
    tell(report, out)


@app.command()
@batch
@taking("files", trial_files, without=["book"])
@taking("choices", cut_choices)
def suggest(
    files: "TrialFiles",
    out: Annotated[Path, Option(help="The table to write: .csv.")],
    choices: CutChoices,
    count: Annotated[int, Option(help="How many plots to suggest.")] = USUAL_COUNT,
    cuts: Annotated[Path | None, Option(help="The cuts that you have taken so far.")] = None,
) -> None:
    """Write the plots to cut next, so that the cuts cover the latest survey's range of canopies."""
    from cropviewer.workflows.biomass import suggest_cuts

    with progress_bar() as progress:
        report = suggest_cuts(files, out, count, cuts, choices, progress=progress)
    print("Cut next:", ", ".join(str(row["plot_id"]) for row in report.rows))
    tell(report, out)


_HEADING = "Out of fold, in five folds grouped by plot. Errors are in g/m²."
_SHOWN = "mae", "mare", "rmse", "r2", "spearman", "n", "r2_within_dates", "beats_date_mean"


def _table(standings: "Standings") -> str:
    """Its columns have fixed widths, since it is shown a few rows at a time."""
    from cropviewer.workflows.biomass_rows import comparison_rows

    names = "method", *_SHOWN
    rows = [[row[name] for name in names] for row in comparison_rows(standings)]
    widths = [max(len(name), 9) for name in names]
    return "\n".join(
        " ".join(
            f"{'' if cell is None else cell:<{w}}" for cell, w in zip(line, widths, strict=True)
        ).rstrip()
        for line in (names, *rows)
    )
