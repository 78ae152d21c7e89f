"""`cropviewer plots ...`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.plots import GROUND_CUT_M

app = Typer(help="Measure the plots of a trial.")


@app.command()
def measure(
    clouds: Annotated[list[Path], Argument(help="LAS or LAZ files, each one survey.")],
    plots: Annotated[Path, Option(help="The layout: plot_id, x1, y1, x2, y2, width_m.")],
    out: Annotated[Path, Option(help="The CSV file to write.")],
    ground: Annotated[Path | None, Option(help="A survey of the bare soil.")] = None,
    id_column: Annotated[str | None, Option(help="The layout's column of plot IDs.")] = None,
    ground_cut: Annotated[float, Option(help="Canopy starts at this height (m).")] = GROUND_CUT_M,
) -> None:
    """Write the heights and cover of each plot in each survey."""
    from cropviewer.workflows.plots import measure_plots

    with progress_bar() as progress:
        report = measure_plots(
            clouds, plots, out, ground=ground, id_column=id_column, ground_cut_m=ground_cut,
            progress=progress,
        )  # fmt: skip
    tell(report, out)
