"""From placed photos to a dense cloud, a surface model and an orthophoto.

Importing this loads neither torch nor rasterio, so the window may ask for an estimate.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.arrays import Floats
from cropviewer.core.progress import Progress, silent
from cropviewer.core.shots import Flight

_START_S = 5.0
_S_PER_PIXEL = 3.5e-6
_BYTES_PER_PIXEL = 3.0


@dataclass(frozen=True)
class Products:
    """The files to write."""

    cloud: Path  # LAZ
    surface: Path  # GeoTIFF
    orthophoto: Path  # GeoTIFF


@dataclass(frozen=True)
class DenseReport:
    points: int
    cell_m: float  # between the cloud's points, and of the surface model
    pixel_m: float  # of the orthophoto
    area_m2: float  # that has heights
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cost:
    seconds: float  # of one CPU core
    disk_bytes: int  # of the products and the working files


def estimate_dense(sizes: Iterable[tuple[int, int]], longest_px: int) -> Cost:
    """From each photo's width and height. Photos that overlap a great deal take less."""
    pixels = sum(w * h * min(longest_px / max(w, h), 1) ** 2 for w, h in sizes)
    return Cost(_START_S + pixels * _S_PER_PIXEL, round(pixels * _BYTES_PER_PIXEL))


def build_dense(
    flight: Flight,
    photos: Path,
    ties: Floats,
    products: Products,
    work: Path,
    longest_px: int,
    progress: Progress = silent,
) -> DenseReport:
    """`ties` (n, 3) are points of the scene, in the flight's coordinates. Photos are reduced to
    `longest_px`, and never enlarged.

    Each photo's heights are kept in the folder `work`, so a second call goes on where the first
    stopped. It may be deleted afterwards. This loads torch: keep pycolmap out of the process.
    """
    from cropviewer.photos.dense.building import build

    return build(flight, photos, ties, products, work, longest_px, progress)
