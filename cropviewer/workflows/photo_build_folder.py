"""The folder that a build writes: it is checked, and held against other builds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cropviewer.core.builds import (
    OUTPUTS,
)
from cropviewer.core.errors import InputError
from cropviewer.formats.photos import OUTPUT_MARK, find_photos, mark_as_output

WORK = ".work"  # within the output folder. It may be deleted, at the cost of matching again


def check_out(photos: Path, out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the survey.")
    if out.resolve() == photos.resolve():
        raise InputError(f"{out} is the photos' own folder. Name another, or one inside it.")
    if out.resolve().is_relative_to(photos.resolve()) and not (out / OUTPUT_MARK).exists():
        within = out.resolve().relative_to(photos.resolve())
        if any(Path(name).is_relative_to(within) for name in find_photos(photos)):
            raise InputError(f"{out} holds some of the photos. Name another folder for the survey.")
    for name in OUTPUTS:
        if (out / name).is_dir():
            raise InputError(f"{out / name} is a folder. Move it, or name another for the survey.")


@contextmanager
def held(photos: Path, out: Path) -> Iterator[None]:
    (out / WORK).mkdir(parents=True, exist_ok=True)
    if not photos.resolve().is_relative_to(out.resolve()):
        mark_as_output(out)
    try:
        with FileLock(out / WORK / "lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError(f"Another build is writing to {out}. Let it finish.") from error
