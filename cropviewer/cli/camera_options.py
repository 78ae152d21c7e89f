"""The options that say where a survey's photos and cameras are."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from cropviewer.formats.poses.sources import CameraSource

_CAMERAS = "From COLMAP, ODM, OpenSfM, Metashape or Pix4D. Default: cameras.csv beside the cloud."


def camera_source(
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
) -> "CameraSource":
    from cropviewer.formats.poses import Georeference
    from cropviewer.formats.poses.sources import CameraSource

    return CameraSource(cameras, photos, Georeference(cameras_crs, offset, raise_by))
