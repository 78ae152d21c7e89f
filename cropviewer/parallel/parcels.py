"""A piece on its way to another computer, with what must be the same there.

A worker with other code would give other numbers, and one that cannot see a capture would flag it
as damaged. Both would look right in the table, so a worker checks before it starts.
"""

import contextlib
import hashlib
import io
import pickle  # Dask itself runs whatever its clients send
import socket
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cropviewer.core.errors import CropviewerError
from cropviewer.parallel.pieces import Needs, Piece, run_piece

Stamp = tuple[int, int] | None  # a file's size and second of last change; None for a folder

_LIBRARIES = "numpy", "scipy", "numba", "scikit-learn", "torch", "transformers"
# Pieces seed torch, limit threads and change folder, all of which hold for the whole process.
_ONE_AT_A_TIME = threading.Lock()


def _installed() -> dict[str, str]:
    code = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        code.update(path.read_bytes())
    # A build for CUDA and one for the CPU differ only after the plus.
    libraries = {name: version(name).partition("+")[0] for name in _LIBRARIES}
    return {"cropviewer": code.hexdigest()[:8], **libraries}


_INSTALLED = _installed()  # as it was loaded: a worker may outlive an upgrade


@dataclass(frozen=True)
class Parcel:
    piece: bytes
    needs: Needs
    installed: Mapping[str, str]
    folder: Path  # that relative paths start from
    files: Mapping[Path, Stamp]

    @classmethod
    def of(cls, piece: Piece[Any], needs: Needs) -> "Parcel":
        packer = _Packer(packed := io.BytesIO())
        packer.dump(piece)
        # A path that is still to be written stands for the folder that it will be in.
        there = {next(p for p in (path, *path.parents) if p.exists()) for path in packer.paths}
        files = {path.absolute(): _stamp(path) for path in there}
        is_relative = not all(path.is_absolute() for path in packer.paths)
        folder = Path.cwd() if is_relative else Path()
        return cls(packed.getvalue(), needs, _INSTALLED, folder, files)


def run_parcel(parcel: Parcel) -> Any:
    worker = f"The worker on {socket.gethostname()}"
    for name, wanted in parcel.installed.items():
        if _INSTALLED[name] != wanted:
            raise CropviewerError(
                f"{worker} has {name} {_INSTALLED[name]}, and this computer has {wanted}. "
                "Install the same on both, and start the worker again."
            )
    for path, stamp in parcel.files.items():
        if not path.exists() or _stamp(path) != stamp:
            sees = "has another copy of" if path.exists() else "cannot see"
            raise CropviewerError(
                f"{worker} {sees} {path}. Keep it on a drive that they share, at the same path."
            )
    with _ONE_AT_A_TIME, contextlib.chdir(parcel.folder):
        return run_piece(pickle.loads(parcel.piece), parcel.needs)


class _Packer(pickle.Pickler):
    """Notes every path that it packs."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.paths: set[Path] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path):
            self.paths.add(value)
        return NotImplemented


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return None if path.is_dir() else (status.st_size, int(status.st_mtime))
