"""Opens a picture, once its header has been held against its file."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from cropviewer.core.errors import InputError

# Pillow goes by a file's content, and would hand PostScript to Ghostscript. PFM is its "PPM".
_FORMATS = "PNG", "JPEG", "TIFF", "PPM", "BMP", "WEBP"
_MOST_PIXELS_A_BYTE = 10_000  # a blank PNG of one bit a pixel reaches 8,256
# Pillow meets a damaged tag with whichever error its type happens to cause.
_FAULTS = (
    OSError, SyntaxError, ValueError, EOFError, TypeError, LookupError, OverflowError, struct.error,
)  # fmt: skip

# Our own limits take the place of the warning that Pillow gives from 89 megapixels.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_picture(path: Path, most_megapixels: int) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_pixels(path, pixels := image.width * image.height, most_megapixels)
            # A JPEG's decoder would make up in grey whatever its header claims beyond its data.
            if pixels > _MOST_PIXELS_A_BYTE * path.stat().st_size:
                raise ValueError("it is too short for its size")
            if image.format == "PNG":  # decoding skips the checksums of its pixels
                with Image.open(path, formats=_FORMATS) as twin:
                    twin.verify()
            yield image
    except Image.DecompressionBombError as error:
        raise _too_large(path, most_megapixels) from error
    except FileNotFoundError as error:
        raise missing(path) from error
    except _FAULTS as error:
        raise InputError(f"{path.name} is damaged or cut short. Copy it again.") from error


def check_pixels(path: Path, pixels: int, most_megapixels: int) -> None:
    if pixels > most_megapixels * 1e6:
        raise _too_large(path, most_megapixels)


def missing(path: Path) -> InputError:
    return InputError(f"{path} is missing. If it was moved, open its new folder.")


def _too_large(path: Path, most_megapixels: int) -> InputError:
    return InputError(f"{path.name} is over {most_megapixels} megapixels. Reduce it first.")
