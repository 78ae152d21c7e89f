"""`cropviewer ears ...`"""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cropviewer.cli import models
from cropviewer.cli.options import batch
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.errors import InputError

app = Typer(help="Measure ears and fruit, and train the models that complete them.")
app.add_typer(models.app)


@app.command()
@batch
def measure(
    captures: Annotated[Path, Argument(help="A folder of captures, or a RealSense .bag.")],
    out: Annotated[Path, Option(help="The CSV file to write.")],
    prompts: Annotated[Path | None, Option(help="Clicks: capture, ear, x, y, include.")] = None,
    masks: Annotated[Path | None, Option(help="A folder with a NAME.png per capture.")] = None,
    shape: Annotated[str | None, Option(help="maize (the default) or round.")] = None,
    camera: Annotated[Path | None, Option(help="Intrinsics as JSON or ROS YAML.")] = None,
    model: Annotated[Path | None, Option(help="A model in place of the shipped one.")] = None,
    assign: Annotated[Path | None, Option(help="A table: capture, plot_id, plant_id.")] = None,
    sam: Annotated[Path | None, Option(help="An original SAM checkpoint (.pth).")] = None,
    husk: Annotated[str, Option(help="husked or in_husk, for the husk column.")] = "",
    by_plot: Annotated[Path | None, Option(help="Also write each plot's means here.")] = None,
    calipers: Annotated[Path | None, Option(help="Compare with this table of readings.")] = None,
    caliper_unit: Annotated[str, Option(help="mm, cm or in, if the table names none.")] = "",
    apply_calipers: Annotated[
        bool, Option("--apply-calipers", help="Correct the sizes, if cross-validation supports it.")
    ] = False,
    ball: Annotated[
        list[str] | None,
        Option(metavar="CAPTURE:NUMBER:MM", help="A marked reference ball, and its diameter."),
    ] = None,
    apply_ball: Annotated[
        bool, Option("--apply-ball", help="Correct the sizes, if the ball shows a scale error.")
    ] = False,
) -> None:
    """Write the size and pose of each clicked or masked ear."""
    from cropviewer.workflows.check_words import findings
    from cropviewer.workflows.ears import measure_ears

    with progress_bar() as progress:
        report = measure_ears(
            captures, out, prompts=prompts, masks=masks, shape=shape, camera=camera,
            model=model, assign=assign, sam=sam, husk=husk, by_plot=by_plot,
            calipers=calipers, caliper_unit=caliper_unit, apply_calipers=apply_calipers,
            balls=dict(map(_ball, ball or [])), apply_ball=apply_ball, progress=progress,
        )  # fmt: skip
    for line in findings(report.checks):
        print(line)
    tell(report, out)


def _ball(text: str) -> tuple[tuple[str, int], float]:
    if not (parts := re.fullmatch(r"(.+):(\d{1,9}):(\d+(?:[.,]\d+)?) ?(?:mm)?", text)):
        raise InputError(f"--ball takes CAPTURE:NUMBER:MM, as in plot7:2:40, not {text}.")
    return (parts[1], int(parts[2])), float(parts[3].replace(",", "."))
