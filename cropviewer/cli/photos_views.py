"""`cropviewer photos views`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from cropviewer.cli.cloud import CrsOption, UnitsOption, ZUnitsOption
from cropviewer.cli.plots import IdColumnOption, LayoutOption
from cropviewer.cli.terminal import command_line, progress_bar, stoppable, tell_table
from cropviewer.core.frames import Units
from cropviewer.core.progress import Curves

Triple = tuple[float, float, float]
_AS_IN_SPLIT = "As for `photos split`."


def views(
    context: Context,
    cloud: Annotated[Path, Argument(help="The survey: a file, or a folder of tiles.")],
    plots: LayoutOption,
    plot: Annotated[str, Option(help="The plot's ID.")],
    out: Annotated[Path, Option(help="The folder for the model, its scores and the meshes.")],
    method: Annotated[str, Option(help="radiance, or neus for a mesh as well.")] = "radiance",
    cameras: Annotated[Path | None, Option(help="Default: cameras.csv beside the cloud.")] = None,
    photos: Annotated[Path | None, Option(help="Default: where the cameras' files say.")] = None,
    offset: Annotated[Triple, Option(metavar="X Y Z", help=_AS_IN_SPLIT)] = (0, 0, 0),
    cameras_crs: Annotated[str, Option(help=_AS_IN_SPLIT)] = "",
    raise_by: Annotated[float, Option(help=_AS_IN_SPLIT)] = 0,
    steps: Annotated[int | None, Option(help="Of training. Default: 500.")] = None,
    seed: int = 0,
    id_column: IdColumnOption = None,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Learn new views of a plot from its photos. Ctrl+C stops training and keeps the best."""
    from cropviewer.formats.poses import Georeference
    from cropviewer.formats.poses.sources import CameraSource
    from cropviewer.photos.views.terms import STEPS, Recipe, mesh_verdict, score_rows, verdict
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.plot_views import plot_views

    files = TrialFiles([cloud], plots, id_column=id_column, units=Units(units, z_units, crs))
    source = CameraSource(cameras, photos, Georeference(cameras_crs, offset, raise_by))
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
