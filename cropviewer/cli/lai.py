"""`cropviewer lai ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from cropviewer.cli.options import batch, taking
from cropviewer.cli.survey_options import (
    TableOption,
    trial_files,
)
from cropviewer.cli.terminal import collect_seldom, progress_bar, tell

if TYPE_CHECKING:
    from cropviewer.workflows.batch import TrialFiles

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
@taking("files", trial_files)
def measure(
    files: "TrialFiles",
    out: TableOption,
    scanner: ScannerOption = None,
    sensor: SensorOption = "",
    model: Annotated[
        list[Path] | None,
        Option(help="A model in place of the shipped ones. Repeatable, one for each sensor."),
    ] = None,
) -> None:
    """Write the LAI of each plot in each survey. The shipped models know only maize."""
    from cropviewer.workflows.lai import measure_lai

    collect_seldom()
    with progress_bar() as progress:
        report = measure_lai(
            **vars(files), out=out, scanner=scanner, sensor=sensor.casefold(), models=model or [],
            progress=progress,
        )  # fmt: skip
    tell(report, out)
