"""`cropviewer photos split`"""

from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Context, Option

from cropviewer.cli import cuts_options as cut
from cropviewer.cli.cloud import CrsOption, UnitsOption, ZUnitsOption
from cropviewer.cli.options import batch
from cropviewer.cli.plots import (
    AlignOption,
    BooksOption,
    CloudsArgument,
    GroundOption,
    IdColumnOption,
    LayoutOption,
)
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.frames import Units
from cropviewer.core.photo_rule import Rule

_CAMERAS = "From COLMAP, ODM, OpenSfM, Metashape or Pix4D. Default: cameras.csv beside the cloud."
_RULE = "view: photos that show the plot. paper: those taken near its centre."


@batch
def split(
    context: Context,
    plots: LayoutOption,
    out: Annotated[Path, Option(help="The folder for the data set.")],
    cloud: CloudsArgument = None,
    cameras: Annotated[Path | None, Option(help=_CAMERAS)] = None,
    photos: Annotated[
        Path | None, Option(help="Their folder. Default: where the cameras' files say.")
    ] = None,
    offset: Annotated[
        tuple[float, float, float], Option(metavar="X Y Z", help="Added to the cameras' places.")
    ] = (0, 0, 0),
    cameras_crs: Annotated[
        str, Option(help="The cameras' coordinate system. Default: their files', or the survey's.")
    ] = "",
    raise_by: Annotated[float, Option(help="From the cameras' datum to the survey's (m).")] = 0,
    crops: Annotated[bool, Option("--crops", help="Cut each photo down to the plot.")] = False,
    rule: Annotated[str, Option(help=_RULE)] = Rule.kind,
    least_share: Annotated[
        float, Option(help="For view: how much of the plot a photo must show, from 0 to 1.")
    ] = Rule.least_share,
    along: Annotated[float, Option(help="For paper: the most along the plot (m).")] = Rule.along_m,
    across: Annotated[float, Option(help="For paper: the most across it (m).")] = Rule.across_m,
    most: Annotated[int, Option(help="The most photos for a plot in one survey.")] = Rule.most,
    cuts: Annotated[Path | None, Option(help="A table of plot_id, biomass_g_m2, date.")] = None,
    value_column: cut.ValueColumnOption = None,
    unit: cut.UnitOption = None,
    cut_area: cut.CutAreaOption = None,
    weight: cut.WeightOption = None,
    cut_id_column: cut.CutIdColumnOption = None,
    date_column: cut.DateColumnOption = None,
    dates: cut.DatesOption = None,
    year: cut.YearOption = None,
    sheet: cut.SheetOption = None,
    within_days: Annotated[int, Option(help="The most from a cut to its survey.")] = NEAR_DAYS,
    ground: GroundOption = None,
    id_column: IdColumnOption = None,
    surveys: Annotated[
        Path | None, Option(help="A table of surveys: file, date, cameras, photos.")
    ] = None,
    book: BooksOption = None,
    align: AlignOption = True,
    units: UnitsOption = "",
    z_units: ZUnitsOption = "",
    crs: CrsOption = "",
) -> None:
    """Write a multi-view data set: each plot's cloud, photos and poses, on each date."""
    from cropviewer.formats.poses import Georeference
    from cropviewer.formats.poses.sources import CameraSource
    from cropviewer.workflows.batch import TrialFiles
    from cropviewer.workflows.photo_split import split_photos
    from cropviewer.workflows.photo_split_set import TABLE

    measures = Units(units, z_units, crs)
    files = TrialFiles(
        cloud or [], plots, ground, id_column, surveys, book or [], None, measures, align
    )
    source = CameraSource(cameras, photos, Georeference(cameras_crs, offset, raise_by))
    with progress_bar() as progress:
        report = split_photos(
            files, out, source, Rule(rule.casefold(), least_share, along, across, most),
            crops=crops, cuts=cuts, choices=cut.cut_choices(context.params),
            within_days=within_days, progress=progress, announce=tqdm.write,
        )  # fmt: skip
    tell(report, out / TABLE)
