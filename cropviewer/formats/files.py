"""Writing files without ever harming one."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cropviewer.core.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except PermissionError as error:
        raise InputError(
            f"{path} cannot be written. Close it in other programs, or choose another folder."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def copy_all(files: Iterable[Path], folder: Path) -> None:
    """None takes the place of an older file until all of them have been written."""
    with ExitStack() as stack:
        for file in files:
            shutil.copyfile(file, stack.enter_context(whole_file(folder / file.name)))


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, an output that would replace a folder or an input."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input. Write the output somewhere else.")
