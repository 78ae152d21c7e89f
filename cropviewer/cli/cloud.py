"""`cropviewer cloud ...`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.terminal import progress_bar

app = Typer(help="Look into a survey.")

UnitsOption = Annotated[
    str, Option("--units", help="The unit of x and y, over the file's: m, cm, mm, ft, us-ft, deg.")
]
ZUnitsOption = Annotated[
    str, Option("--z-units", help="The unit of z, over the file's: m, cm, mm, ft, us-ft.")
]
CrsOption = Annotated[
    str, Option("--crs", help="The coordinate system, over the file's, as in EPSG:32616.")
]


@app.command()
def info(
    cloud: Annotated[Path, Argument(help="A point cloud, a surface model or a folder of tiles.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Print a survey's points, coordinate system and size, and what was assumed about it."""
    from cropviewer.core.frames import Units
    from cropviewer.workflows.clouds import cloud_info

    with progress_bar() as progress:
        found = cloud_info(cloud, Units(units, z_units, crs), progress)
    if as_json:
        print(json.dumps(asdict(found), default=str))
        return
    for label, text in found.lines:
        print(f"{label:8}{text}")
