"""`cropviewer plots ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.options import batch, taking
from cropviewer.cli.survey_options import TableOption, stated_units, trial_files
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.frames import Units
from cropviewer.core.plots import GROUND_CUT_M, VOXEL_M

if TYPE_CHECKING:
    from cropviewer.workflows.batch import TrialFiles

app = Typer(help="Find and measure the plots of a trial.")


@app.command()
@batch
@taking("files", trial_files)
def measure(
    files: "TrialFiles",
    out: TableOption,
    clouds: Annotated[Path | None, Option(help="A folder for each plot's cloud, as LAZ.")] = None,
    wide: Annotated[bool, Option("--wide", help="Write one row for each plot.")] = False,
    ground_cut: Annotated[float, Option(help="Canopy starts at this height (m).")] = GROUND_CUT_M,
    voxel: Annotated[float, Option(help="The side of 3DVI's cubes (m).")] = VOXEL_M,
) -> None:
    """Write the traits of each plot in each survey."""
    from cropviewer.workflows.plots import measure_plots

    with progress_bar() as progress:
        report = measure_plots(
            **vars(files), out=out, ground_cut_m=ground_cut, voxel_m=voxel, wide=wide,
            plot_clouds=clouds, progress=progress,
        )  # fmt: skip
    tell(report, out)


@app.command()
@taking("units", stated_units)
def find(
    cloud: Annotated[Path, Argument(help="A survey of the crop: a file, or a folder of tiles.")],
    out: Annotated[Path, Option(help="The layout to write: .csv, .geojson, .shp or .gpkg.")],
    units: Units,
    count: Annotated[int | None, Option(help="How many plots the trial has.")] = None,
    rows: Annotated[int | None, Option(help="How many crop rows make a plot.")] = None,
) -> None:
    """Propose a layout from the rows and alleys that a survey shows."""
    from cropviewer.workflows.proposals import find_layout

    with progress_bar() as progress:
        report = find_layout(
            cloud, out, count=count, rows_per_plot=rows, units=units, progress=progress
        )
    tell(report, out)
