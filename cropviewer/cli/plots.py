"""`cropviewer plots ...`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.cloud import CrsOption, UnitsOption, ZUnitsOption
from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.frames import Units
from cropviewer.core.plots import GROUND_CUT_M, VOXEL_M

app = Typer(help="Find and measure the plots of a trial.")

LayoutOption = Annotated[Path, Option(help="The layout: a table of endpoints, or GIS polygons.")]
TableOption = Annotated[Path, Option(help="The table to write: .csv, .xlsx or .gpkg.")]
CloudsArgument = Annotated[
    list[Path] | None, Argument(help="Each is one survey: a file, or a folder of tiles.")
]
GroundOption = Annotated[Path | None, Option(help="A bare-soil survey or terrain raster.")]
IdColumnOption = Annotated[str | None, Option(help="The layout's column of plot IDs.")]
SurveysOption = Annotated[
    Path | None, Option(help="A table of surveys: file, date, and a tripod's x, y, z.")
]
BooksOption = Annotated[list[Path] | None, Option(help="A field book to join. Repeatable.")]
ExcludeOption = Annotated[Path | None, Option(help="A layout of areas to leave out, by date.")]
AlignOption = Annotated[bool, Option(help="Line the surveys up with each other.")]


@app.command()
@batch
def measure(
    plots: LayoutOption,
    out: TableOption,
    cloud: CloudsArgument = None,
    ground: GroundOption = None,
    id_column: IdColumnOption = None,
    surveys: SurveysOption = None,
    book: BooksOption = None,
    exclude: ExcludeOption = None,
    clouds: Annotated[Path | None, Option(help="A folder for each plot's cloud, as LAZ.")] = None,
    wide: Annotated[bool, Option("--wide", help="Write one row for each plot.")] = False,
    align: AlignOption = True,
    ground_cut: Annotated[float, Option(help="Canopy starts at this height (m).")] = GROUND_CUT_M,
    voxel: Annotated[float, Option(help="The side of 3DVI's cubes (m).")] = VOXEL_M,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Write the traits of each plot in each survey."""
    from cropviewer.workflows.plots import measure_plots

    with progress_bar() as progress:
        report = measure_plots(
            cloud or [], plots, out, ground=ground, id_column=id_column, surveys=surveys,
            books=book or [], exclude=exclude, units=Units(units, z_units, crs), align=align,
            ground_cut_m=ground_cut, voxel_m=voxel, wide=wide, plot_clouds=clouds,
            progress=progress,
        )  # fmt: skip
    tell(report, out)


@app.command()
def find(
    cloud: Annotated[Path, Argument(help="A survey of the crop: a file, or a folder of tiles.")],
    out: Annotated[Path, Option(help="The layout to write: .csv, .geojson, .shp or .gpkg.")],
    count: Annotated[int | None, Option(help="How many plots the trial has.")] = None,
    rows: Annotated[int | None, Option(help="How many crop rows make a plot.")] = None,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Propose a layout from the rows and alleys that a survey shows."""
    from cropviewer.workflows.proposals import find_layout

    with progress_bar() as progress:
        report = find_layout(
            cloud, out, count=count, rows_per_plot=rows, units=Units(units, z_units, crs),
            progress=progress,
        )  # fmt: skip
    tell(report, out)
