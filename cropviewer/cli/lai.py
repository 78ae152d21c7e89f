"""`cropviewer lai ...`"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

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
from cropviewer.cli.terminal import collect_seldom, progress_bar, tell
from cropviewer.core.frames import Units

app = Typer(help="Leaf area index of maize, from LiDAR.")

ScannerOption = Annotated[
    tuple[float, float, float] | None,
    Option(metavar="X Y Z", help="A tripod's position, in the survey's coordinates and units."),
]
SensorOption = Annotated[
    str, Option(help="airborne, tripod or photos. Default: told from the points.")
]


@app.command()
@batch
def measure(
    plots: LayoutOption,
    out: TableOption,
    cloud: CloudsArgument = None,
    scanner: ScannerOption = None,
    sensor: SensorOption = "",
    model: Annotated[
        list[Path] | None,
        Option(help="A model in place of the shipped ones. Repeatable, one for each sensor."),
    ] = None,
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
    """Write the LAI of each plot in each survey. The shipped models know only maize."""
    from cropviewer.workflows.lai import measure_lai

    collect_seldom()
    with progress_bar() as progress:
        report = measure_lai(
            cloud or [], plots, out, scanner=scanner, sensor=sensor.casefold(), models=model or [],
            ground=ground, id_column=id_column, surveys=surveys, books=book or [], exclude=exclude,
            units=Units(units, z_units, crs), align=align, progress=progress,
        )  # fmt: skip
    tell(report, out)
