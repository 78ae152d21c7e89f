"""The lens that a build starts from. Lenses here are for photos lying down (landscape)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cropviewer.core.errors import InputError
from cropviewer.core.shots import Lens
from cropviewer.formats.photo_tags import Tags

# Takes an upright photo's camera frame to that of the photo turned anticlockwise, to lie down.
LAYING_DOWN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
YOURS, FACTORY = "your calibration", "the factory's calibration, in the photos"
SENSOR, EQUIVALENT = "EXIF's focal length and sensor size", "EXIF's 35 mm equivalent"
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_SENSORS_MM, _FOCAL_WIDTHS = (3.5, 60), (0.3, 4)  # what a mapping camera can have
_AGREEING = 0.08
_THREE_BY_TWO = "FC6310", "FC3411", "L1D-20c"  # these crop their sensor's sides to shoot 4:3
_GUESSED_WIDTHS = 0.75
_ADVICE = " heights are wrong: use the originals, or give a calibration or the flying height."
_DISAGREEING = (
    "The tags give two focal lengths, as after resizing. If the photos were cropped," + _ADVICE
)
_UNCHECKED = (
    "Nothing checks the focal length in the tags. If an editor resized the photos," + _ADVICE
)


@dataclass(frozen=True)
class Start:
    lens: Lens
    source: str  # of its focal length; empty if that is a mere guess
    notes: tuple[str, ...] = ()

    @property
    def knows_distortion(self) -> bool:
        return bool(self.lens.k1 or self.lens.k2)


def starting_lens(tags: Tags, calibration: Lens | None) -> Start:
    width, height = max(tags.size), min(tags.size)
    focal, source, doubts = _exif_focal(tags, width, height)
    if calibration:
        lens = _fitted(calibration, width, height)
        if source and not math.isclose(lens.fx, focal, rel_tol=_AGREEING):
            note = (
                f"The calibration's focal length is {lens.fx / focal - 1:+.0%} from what the "
                "photos' tags give. Check that it is this camera's, at this zoom."
            )
            return Start(lens, YOURS, (note,))
        return Start(lens, YOURS)
    factory = _factory_lens(tags, width, height)
    if factory and (not source or math.isclose(factory.fx, focal, rel_tol=_AGREEING)):
        return Start(factory, FACTORY)
    return Start(Lens(width, height, focal, focal, width / 2, height / 2), source, doubts)


def stood_up(lens: Lens) -> Lens:
    """The lens of the upright photo that was laid down."""
    turned = Lens(lens.height, lens.width, lens.fy, lens.fx, lens.height - lens.cy, lens.cx)
    return replace(turned, k1=lens.k1, k2=lens.k2, k3=lens.k3, p1=lens.p2, p2=-lens.p1)


def _fitted(lens: Lens, width: int, height: int) -> Lens:
    if not math.isclose(
        max(lens.width, lens.height) / min(lens.width, lens.height), width / height, rel_tol=0.004
    ):
        raise InputError(
            f"The calibration is for pictures of {lens.width} x {lens.height} pixels, and these "
            f"photos, of {width} x {height}, have another shape. Give this camera's calibration."
        )
    if lens.height > lens.width:
        lens = stood_up(stood_up(stood_up(lens)))
    return lens.resized(width, height)


def _exif_focal(tags: Tags, width: int, height: int) -> tuple[float, str, tuple[str, ...]]:
    """The sensor's size is the finer figure, but an editor that resizes a photo often spoils it."""
    optics, found = tags.optics, []
    if optics.focal_mm and _SENSORS_MM[0] < (optics.sensor_mm or 0) < _SENSORS_MM[1]:
        found.append((optics.focal_mm / (optics.sensor_mm or 1) * width, SENSOR))
    if optics.equivalent_mm:
        # It is for the whole sensor's diagonal, of which a 16:9 picture has only a part.
        shape = _sensor_shape(tags, width / height)
        diagonal = max(width, height * shape) * math.hypot(1, 1 / shape)
        found.append((optics.equivalent_mm / _FILM_DIAGONAL_MM * diagonal, EQUIVALENT))
    found = [one for one in found if _FOCAL_WIDTHS[0] < one[0] / width < _FOCAL_WIDTHS[1]]
    if not found:
        return _GUESSED_WIDTHS * width, "", ()
    if not math.isclose(found[0][0], found[-1][0], rel_tol=_AGREEING):
        return *found[-1], (_DISAGREEING,)
    return *found[0], (_UNCHECKED,) * (found[-1][1] == SENSOR and not tags.height_m)


def _sensor_shape(tags: Tags, picture: float) -> float:
    if any(model in tags.camera for model in _THREE_BY_TWO):
        return 3 / 2
    if 1.3 < picture < 1.55:
        return picture
    # Full-frame, APS-C and one-inch sensors are 3:2. Four Thirds and the small ones are 4:3.
    crop = (tags.optics.equivalent_mm or 0) / (tags.optics.focal_mm or math.inf)
    return 3 / 2 if 0.9 < crop < 1.8 or 2.4 < crop < 3 else 4 / 3


def _factory_lens(tags: Tags, width: int, height: int) -> Lens | None:
    if not tags.optics.factory:
        return None
    focal, middle = tags.optics.factory
    scale = width / (2 * middle)
    if math.isclose(scale, 1, rel_tol=0.03):  # not resized, and its middle is only a little aside
        scale = 1
    fx, fy, right, down, k1, k2, p1, p2, k3 = tags.optics.dewarp or (focal, focal, *[0.0] * 7)
    cx, cy = width / 2 + right * scale, height / 2 + down * scale
    return Lens(width, height, fx * scale, fy * scale, cx, cy, k1, k2, k3, p1, p2)
