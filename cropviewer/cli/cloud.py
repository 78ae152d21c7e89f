"""`cropviewer cloud ...`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli.options import taking
from cropviewer.cli.survey_options import (
    stated_units,
)
from cropviewer.cli.terminal import progress_bar
from cropviewer.core.frames import Units

app = Typer(help="Look into a survey.")


@app.command()
@taking("units", stated_units)
def info(
    cloud: Annotated[Path, Argument(help="A point cloud, a surface model or a folder of tiles.")],
    units: Units,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print a survey's points, coordinate system and size, and what was assumed about it."""
    from cropviewer.workflows.clouds import cloud_info

    with progress_bar() as progress:
        found = cloud_info(cloud, units, progress)
    if as_json:
        print(json.dumps(asdict(found), default=str))
        return
    for label, text in found.lines:
        print(f"{label:8}{text}")
