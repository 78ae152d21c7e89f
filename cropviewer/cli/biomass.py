"""`cropviewer biomass ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tqdm import tqdm
from typer import Context, Option, Typer

from cropviewer.cli import cuts_options as cut
from cropviewer.cli.cloud import CrsOption, UnitsOption, ZUnitsOption
from cropviewer.cli.options import batch
from cropviewer.cli.plots import (
    AlignOption,
    BooksOption,
    CloudsArgument,
    ExcludeOption,
    GroundOption,
    IdColumnOption,
    LayoutOption,
    SurveysOption,
    TableOption,
)
from cropviewer.cli.terminal import collect_seldom, command_line, progress_bar, stoppable, tell
from cropviewer.core.biomass import METHODS, NETWORKS, NETWORKS_FROM, QUICK, USUAL_COUNT
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.frames import Units

if TYPE_CHECKING:
    from cropviewer.biomass.standings import Standings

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
def fit(
    context: Context,
    plots: LayoutOption,
    cuts: cut.CutsOption,
    out: Annotated[Path, Option(help="The folder for the tables and the model.")],
    cloud: CloudsArgument = None,
    methods: MethodsOption = "",
    use: Annotated[str, Option(help="The method to save. Default: the one that is chosen.")] = "",
    value_column: cut.ValueColumnOption = None,
    unit: cut.UnitOption = None,
    cut_area: cut.CutAreaOption = None,
    weight: cut.WeightOption = None,
    cut_id_column: cut.CutIdColumnOption = None,
    date_column: cut.DateColumnOption = None,
    dates: cut.DatesOption = None,
    year: cut.YearOption = None,
    sheet: cut.SheetOption = None,
    within_days: Annotated[int, Option(help="The most from a cut to its survey.")] = NEAR_DAYS,
    cut_outside: Annotated[
        bool, Option("--cut-outside", help="The cuts left no holes within the plots' outlines.")
    ] = False,
    ground: GroundOption = None,
    id_column: IdColumnOption = None,
    surveys: SurveysOption = None,
    book: BooksOption = None,
    exclude: ExcludeOption = None,
    align: AlignOption = True,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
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
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.biomass import MODEL, PREDICTIONS, fit_biomass
    from cropviewer.workflows.biomass_fitting import Wishes

    choices = cut.cut_choices(context.params)
    names, effort = (
        methods.replace(",", " ").split(),
        Effort(seed, whole_network, tuple(start or ())),
    )
    wishes = Wishes(names, use or None, within_days, cut_outside, effort)
    measures = Units(units, z_units, crs)
    files = TrialFiles(
        cloud or [], plots, ground, id_column, surveys, book or [], exclude, measures, align
    )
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
def predict(
    plots: LayoutOption,
    model: Annotated[Path, Option(help="A model that `biomass fit` wrote.")],
    out: TableOption,
    cloud: CloudsArgument = None,
    ground: GroundOption = None,
    id_column: IdColumnOption = None,
    surveys: SurveysOption = None,
    book: BooksOption = None,
    exclude: ExcludeOption = None,
    align: AlignOption = True,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Write the biomass of each plot in each survey, by a model that you have fitted."""
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.biomass import predict_biomass

    measures = Units(units, z_units, crs)
    files = TrialFiles(
        cloud or [], plots, ground, id_column, surveys, book or [], exclude, measures, align
    )
    with progress_bar() as progress:
        report = predict_biomass(files, model, out, progress=progress)
    tell(report, out)


@app.command()
@batch
def suggest(
    context: Context,
    plots: LayoutOption,
    out: Annotated[Path, Option(help="The table to write: .csv.")],
    cloud: CloudsArgument = None,
    count: Annotated[int, Option(help="How many plots to suggest.")] = USUAL_COUNT,
    cuts: Annotated[Path | None, Option(help="The cuts that you have taken so far.")] = None,
    value_column: cut.ValueColumnOption = None,
    unit: cut.UnitOption = None,
    cut_area: cut.CutAreaOption = None,
    weight: cut.WeightOption = None,
    cut_id_column: cut.CutIdColumnOption = None,
    date_column: cut.DateColumnOption = None,
    dates: cut.DatesOption = None,
    year: cut.YearOption = None,
    sheet: cut.SheetOption = None,
    ground: GroundOption = None,
    id_column: IdColumnOption = None,
    surveys: SurveysOption = None,
    exclude: ExcludeOption = None,
    align: AlignOption = True,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Write the plots to cut next, so that the cuts cover the latest survey's range of canopies."""
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.biomass import suggest_cuts

    measures, choices = Units(units, z_units, crs), cut.cut_choices(context.params)
    files = TrialFiles(cloud or [], plots, ground, id_column, surveys, (), exclude, measures, align)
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
