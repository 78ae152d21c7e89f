"""`cropviewer photos views`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from cropviewer.cli.camera_options import camera_source
from cropviewer.cli.options import taking
from cropviewer.cli.survey_options import (
    IdColumnOption,
    LayoutOption,
    stated_units,
)
from cropviewer.cli.terminal import command_line, progress_bar, stoppable, tell_table
from cropviewer.core.frames import Units
from cropviewer.core.progress import Curves

if TYPE_CHECKING:
    from cropviewer.formats.poses.sources import CameraSource


@taking("source", camera_source)
@taking("units", stated_units)
def views(
    context: Context,
    cloud: Annotated[Path, Argument(help="The survey: a file, or a folder of tiles.")],
    plots: LayoutOption,
    plot: Annotated[str, Option(help="The plot's ID.")],
    out: Annotated[Path, Option(help="The folder for the model, its scores and the meshes.")],
    source: "CameraSource",
    units: Units,
    method: Annotated[str, Option(help="radiance, or neus for a mesh as well.")] = "radiance",
    steps: Annotated[int | None, Option(help="Of training. Default: 500.")] = None,
    seed: int = 0,
    id_column: IdColumnOption = None,
) -> None:
    """Learn new views of a plot from its photos. Ctrl+C stops training and keeps the best."""
    from cropviewer.photos.views.terms import STEPS, Recipe, mesh_verdict, score_rows, verdict
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.plot_views import plot_views

    files = TrialFiles([cloud], plots, id_column=id_column, units=units)
    recipe = Recipe(method.casefold(), STEPS if steps is None else steps, seed)
    with progress_bar(smoothing=0.2) as progress, stoppable() as stop:

        def watch(curves: Curves) -> bool:
            stop.allow()
            return stop.watch(curves)

        card = plot_views(
            files, plot, out, source, recipe,
            command=command_line(context), progress=progress, watch=watch,
        )  # fmt: skip
    print(f"Wrote {card.id} to {out}. It learned from {card.data}.", *card.notes, sep="\n")
    tell_table([{"": name, "PSNR": psnr, "SSIM": ssim} for name, psnr, ssim in score_rows(card)])
    print(*filter(None, [verdict(card), mesh_verdict(card)]), sep="\n")
