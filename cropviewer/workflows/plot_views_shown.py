"""A trained field as a viewer needs it: pictures from any side, and meshes.

Places are in metres: along the plot from its start, left of its middle line, and up from the
ground at its start.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from cropviewer.core.arrays import Floats, Ints, Picture
from cropviewer.core.errors import InputError
from cropviewer.core.geometry import unit
from cropviewer.core.progress import Progress, silent
from cropviewer.core.shots import Triple
from cropviewer.formats.files import whole_file
from cropviewer.workflows.plot_tasks import SurveyFiles

if TYPE_CHECKING:
    from cropviewer.photos.views.model import ViewModel

_LARGEST_PX = 4000


@dataclass(frozen=True)
class Viewpoint:
    """A camera with parallel rays, as the window's 3D views have."""

    at: Triple  # the picture's middle
    toward: Triple
    up: Triple
    high_m: float  # that the picture spans
    width_px: int
    height_px: int

    def __post_init__(self) -> None:
        if not all(1 <= side <= _LARGEST_PX for side in (self.width_px, self.height_px)):
            raise InputError(f"A picture's sides must be from 1 to {_LARGEST_PX:,} pixels.")
        if not np.cross(self.toward, self.up).any():
            raise InputError("The camera's up must not be the way that it looks.")

    def places(self) -> Floats:
        """On each pixel's ray: (rows, columns, 3)."""
        right = unit(np.cross(self.toward, self.up))
        down, step_m = unit(np.cross(self.toward, right)), self.high_m / self.height_px
        y, x = ((np.arange(n) + 0.5 - n / 2) * step_m for n in (self.height_px, self.width_px))
        return np.array(self.at) + y[:, None, None] * down + x[:, None] * right


@dataclass(frozen=True)
class ShownMesh:
    vertices: Floats
    triangles: Ints
    colors: Ints


def render_view(model: Path, viewpoint: Viewpoint, progress: Progress = silent) -> Picture:
    """Red, green, blue and opacity. Only the plot is drawn."""
    from cropviewer.photos.views.stage import MARGIN

    field = _loaded(model, model.stat().st_mtime_ns)
    stage, at = field.settings.stage, np.array(viewpoint.at)
    way = unit(stage.from_plot(at + viewpoint.toward) - stage.from_plot(at))
    places = stage.from_plot(viewpoint.places())
    # Whatever the camera's distance, every ray starts before the stage.
    starts = places - (places @ way + np.linalg.norm(stage.shape))[..., None] * way
    return (255 * field.render(starts, way, MARGIN, progress)).round().astype(np.uint8)


def save_view(model: Path, viewpoint: Viewpoint, out: Path, progress: Progress = silent) -> None:
    """As a PNG that is clear around the plot."""
    picture = Image.fromarray(render_view(model, viewpoint, progress))
    with whole_file(out) as draft:
        picture.save(draft, "PNG")


def shown_meshes(model: Path, survey: SurveyFiles) -> dict[str, ShownMesh]:
    """By what they are made from, as in `ViewFiles.meshes`."""
    from cropviewer.photos.views.surfaces import surfaces_of

    field = _loaded(model, model.stat().st_mtime_ns)
    return {
        name: ShownMesh(field.settings.stage.to_plot(one.vertices), one.triangles, one.colors)
        for name, one in surfaces_of(field, survey.open()).items()
    }


@lru_cache(1)
def _loaded(model: Path, written: int) -> "ViewModel":
    from cropviewer.photos.views.model import ViewModel

    return ViewModel.load(model)
