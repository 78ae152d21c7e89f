"""Takes files out of a zip, which may hold far more than its size suggests or than it says."""

import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from cropviewer.core.errors import InputError

_BOUNDED = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # the others are unpacked past what is asked


def unzip(
    path: Path, wanted: Callable[[PurePosixPath], bool], largest_mb: int
) -> dict[PurePosixPath, bytes]:
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            members = [one for one in archive.infolist() if wanted(PurePosixPath(one.filename))]
            if sum(one.file_size for one in members) > largest_mb * 1e6:
                raise InputError(
                    f"{path.name} unpacks to over {largest_mb} MB. Save only what is needed."
                )
            if any(one.compress_type not in _BOUNDED for one in members):
                raise ValueError("its compression is not the usual one")
            return {
                PurePosixPath(one.filename): archive.open(one).read(one.file_size + 1)
                for one in members
            }
        except (
            zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError,
            OverflowError,
        ) as error:  # fmt: skip
            raise InputError(
                f"{path.name} is damaged, and cannot be unzipped ({error}). Copy or zip it again."
            ) from error
