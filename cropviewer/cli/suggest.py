"""`cropviewer ears suggest`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar


@batch
def suggest(
    captures: Annotated[Path, Argument(help="A folder of captures, or a RealSense .bag.")],
    out: Annotated[Path, Option(help="The folder to write a NAME.png per capture into.")],
    shape: Annotated[str, Option(help="maize or round.")] = "maize",
    camera: Annotated[Path | None, Option(help="Intrinsics as JSON or ROS YAML.")] = None,
    sam: Annotated[Path | None, Option(help="An original SAM checkpoint (.pth).")] = None,
) -> None:
    """Write masks of what looks like an ear, for you to check and then measure."""
    from cropviewer.workflows.suggesting import suggest_ears

    with progress_bar() as progress:
        report = suggest_ears(captures, out, shape=shape, camera=camera, sam=sam, progress=progress)
    for problem in report.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    counts = report.counts
    print(
        f"Suggestions: {sum(counts.values())}. Captures searched: {len(counts)}. "
        f"Some may be wrong, so check the masks in {out} before you measure them."
    )
