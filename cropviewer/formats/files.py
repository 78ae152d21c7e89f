"""Writing files without ever harming one."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from cropviewer.core.errors import CropviewerError, InputError
from cropviewer.formats.drafts import discard, discard_abandoned, draft_in, is_draft

_SPARE_BYTES = 2**16
_CLOSE_IT = "cannot be replaced. Close it in Excel or other programs, or choose another folder."
_READ_ONLY = "is read-only. Choose another folder."

# A folder may get thousands of files, and is not searched again for each.
_tidy_once = lru_cache(256)(discard_abandoned)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block finishes."""
    draft = draft_in(path.parent, path.suffix)
    _tidy_once(path.parent)
    with _if_forbidden(path.parent, _READ_ONLY):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
    try:
        with needing_room(draft):
            yield draft
        sync(draft)
        with _if_forbidden(path, _CLOSE_IT):
            draft.replace(path)
    finally:
        discard(draft)


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """An empty folder, which goes when the block ends or, after a kill, when the next is made."""
    scratch = draft_in(folder)
    discard_abandoned(folder)
    with _if_forbidden(folder, _READ_ONLY):
        scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        discard(scratch)


@contextmanager
def whole_files(folder: Path) -> Iterator[Path]:
    """A folder to write into, whose files take their places in `folder` if the block finishes."""
    with scratch_in(folder) as draft:
        yield draft
        move_all(draft, folder)


def move_all(draft: Path, folder: Path) -> None:
    """All of the draft's files or none: one that is open in another program may refuse to move.

    The older ones leave first, so that not even a kill leaves old and new side by side.
    """
    files = sorted(file for file in draft.rglob("*") if file.is_file() and not is_draft(file))
    arriving = {file: folder / file.relative_to(draft) for file in files}
    with scratch_in(folder) as earlier:
        older = filter(Path.is_file, arriving.values())
        leaving = {file: earlier / str(number) for number, file in enumerate(older)}
        moved = []
        try:
            for source, target in (leaving | arriving).items():
                with _if_forbidden(arriving.get(source, source), _CLOSE_IT):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.replace(target)
                moved.append((source, target))
        except BaseException:
            for source, target in reversed(moved):
                target.replace(source)
            raise


def copy_all(files: Iterable[Path], folder: Path) -> None:
    """All of them or none."""
    with whole_files(folder) as draft:
        for file in files:
            sync(shutil.copyfile(file, draft / file.name))


def sync(file: Path) -> None:
    """Without this, a power cut can leave a file its name and size, but not its content."""
    with file.open("r+b") as written:
        os.fsync(written.fileno())


@contextmanager
def needing_room(file: Path) -> Iterator[None]:
    """Raises if the disk is full once the block has written the file. Libraries hide that behind
    errors of their own, and GDAL, as it closes a file, says nothing at all."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, CropviewerError):
            _check_room(file)
        raise
    _check_room(file)


def is_writable(path: Path) -> bool:
    """Of a file, or of a folder that may not exist yet. Only trying tells, on every system."""
    try:
        if path.is_file():
            path.open("r+b").close()
        else:
            trial = draft_in(next(filter(Path.exists, (path, *path.absolute().parents))))
            trial.touch()
            trial.unlink()
    except OSError as error:
        return not _is_forbidden(error)
    return True


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, an output that cannot or must not be written."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input. Write the output somewhere else.")
    if not is_writable(out.parent):
        raise InputError(f"{out.parent} {_READ_ONLY}")
    if out.is_file() and not is_writable(out):
        raise InputError(f"{out} {_CLOSE_IT}")


def _check_room(file: Path) -> None:
    with file.open("ab") as growing:
        size = growing.tell()
        growing.write(bytes(_SPARE_BYTES))
        growing.truncate(size)


@contextmanager
def _if_forbidden(path: Path, words: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not _is_forbidden(error):
            raise
        raise InputError(f"{path} {words}") from error


def _is_forbidden(error: OSError) -> bool:
    return isinstance(error, PermissionError) or error.errno == errno.EROFS
