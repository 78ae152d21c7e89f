"""The options that name a trial's files, and say how its surveys are to be read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cropviewer.cli.options import taking
from cropviewer.core.frames import Units

if TYPE_CHECKING:
    from cropviewer.workflows.batch import TrialFiles

LayoutOption = Annotated[Path, Option(help="The layout: a table of endpoints, or GIS polygons.")]
IdColumnOption = Annotated[str | None, Option(help="The layout's column of plot IDs.")]
TableOption = Annotated[Path, Option(help="The table to write: .csv, .xlsx or .gpkg.")]

_LENGTHS = "m, cm, mm, ft, us-ft"
_SURVEYS = "A table of surveys: file, date, and any tripod's x, y, z, cameras or photos."


def stated_units(
    units: Annotated[
        str, Option(help=f"The unit of x and y, over the file's: {_LENGTHS}, deg.")
    ] = "",
    z_units: Annotated[str, Option(help=f"The unit of z, over the file's: {_LENGTHS}.")] = "",
    crs: Annotated[
        str, Option(help="The coordinate system, over the file's, as in EPSG:32616.")
    ] = "",
) -> Units:
    return Units(units, z_units, crs)


@taking("units", stated_units)
def trial_files(
    *,
    cloud: Annotated[
        list[Path] | None, Argument(help="Each is one survey: a file, or a folder of tiles.")
    ] = None,
    plots: LayoutOption,
    ground: Annotated[Path | None, Option(help="A bare-soil survey or terrain raster.")] = None,
    id_column: IdColumnOption = None,
    surveys: Annotated[Path | None, Option(help=_SURVEYS)] = None,
    book: Annotated[list[Path] | None, Option(help="A field book to join. Repeatable.")] = None,
    exclude: Annotated[Path | None, Option(help="A layout of areas to leave out, by date.")] = None,
    align: Annotated[bool, Option(help="Line the surveys up with each other.")] = True,
    units: Units,
) -> "TrialFiles":
    from cropviewer.workflows.batch import TrialFiles

    return TrialFiles(
        cloud or [], plots, ground, id_column, surveys, book or [], exclude, units, align
    )
