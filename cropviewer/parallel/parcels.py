"""A piece on its way to another computer, with what must be the same there.

A worker with other code would give other numbers, and one that cannot read a capture would flag it
as damaged. Both would look right in the table, so a worker checks before it starts.
"""

import contextlib
import hashlib
import io
import os
import pickle  # Dask itself runs whatever its clients send
import socket
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from cropviewer.core.errors import CropviewerError
from cropviewer.parallel.pieces import Needs, Piece, run_piece

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = {
    *("numpy", "scipy", "numba", "scikit-learn", "torch", "transformers"),
    *("laspy", "pyproj", "opencv-python-headless", "open3d", "open3d-cpu"),
}
# Pieces seed torch, limit threads and change folder, all of which hold for the whole process.
_ONE_AT_A_TIME = threading.Lock()


def _installed() -> dict[str, str]:
    """A shipped model counts by its card, which holds its digest."""
    code = hashlib.sha256()
    paths = *_PACKAGE.rglob("*.py"), *_PACKAGE.glob("resources/models/*.json")
    for path in sorted(paths, key=_name):
        code.update(path.read_text("utf-8").encode())  # as text, for Windows' line ends
    versions = {"cropviewer": code.hexdigest()[:8]}
    for name in sorted(_LIBRARIES):
        for found in metadata.distributions(name=name):
            # Builds for CUDA and for the CPU differ only in their names, or after a plus.
            versions.setdefault(name.removesuffix("-cpu"), found.version.partition("+")[0])
    return versions


def _name(path: Path) -> str:
    return path.relative_to(_PACKAGE).as_posix()


_INSTALLED = _installed()  # as it was loaded: a worker may outlive an upgrade


@dataclass(frozen=True)
class Stamp:
    content: tuple[int, int] | None  # a file's size and second of last change; None for a folder
    access: int  # what the work needs of it, as for `os.access`

    @classmethod
    def of(cls, path: Path, wanted: int = os.R_OK) -> "Stamp":
        """What this computer may not do, a worker need not either: the piece will say so."""
        status = path.stat()
        content = None if path.is_dir() else (status.st_size, int(status.st_mtime))
        return cls(content, wanted if os.access(path, wanted) else os.F_OK)


@dataclass(frozen=True)
class Parcel:
    """Its paths are text, since one system cannot unpack another's."""

    piece: bytes
    needs: Needs
    installed: Mapping[str, str]
    folder: str  # that relative paths start from
    files: Mapping[str, Stamp]

    @classmethod
    def of(cls, piece: Piece[Any], needs: Needs) -> "Parcel":
        packer = _Packer(packed := io.BytesIO())
        packer.dump(piece)
        files: dict[str, Stamp] = {}
        for path in packer.paths:
            # A path that is still to be written stands for the folder that it will be in.
            if there := next(filter(os.path.exists, (path, *path.parents)), None):
                stamp = Stamp.of(there, os.R_OK if there == path else os.R_OK | os.W_OK)
                name = str(there.absolute())
                files[name] = max(files.get(name, stamp), stamp, key=lambda one: one.access)
        is_relative = not all(path.is_absolute() for path in packer.paths)
        folder = Path.cwd() if is_relative else Path()
        return cls(packed.getvalue(), needs, _INSTALLED, str(folder), files)


def run_parcel(parcel: Parcel) -> Any:
    worker = f"The worker on {socket.gethostname()}"
    for name, wanted in parcel.installed.items():
        if (own := _INSTALLED.get(name, "missing")) != wanted:
            raise CropviewerError(
                f"{worker} has {name} {own}, and this computer has {wanted}. "
                "Install the same on both, and start the worker again."
            )
    for name, stamp in parcel.files.items():
        if fault := _fault(Path(name), stamp):
            raise CropviewerError(
                f"{worker} {fault} {name}. Keep it on a drive that they share, at the same path "
                "and with the same permissions."
            )
    with _ONE_AT_A_TIME, contextlib.chdir(parcel.folder):
        return run_piece(pickle.loads(parcel.piece), parcel.needs)


def _fault(path: Path, stamp: Stamp) -> str:
    if not os.access(path, os.F_OK):
        return "cannot see"
    if Stamp.of(path).content != stamp.content:
        return "has another copy of"
    return "" if os.access(path, stamp.access) else "is not allowed to use"


class _Packer(pickle.Pickler):
    """Notes every path that it packs. A shipped file is wherever the worker has it installed."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.paths: set[Path] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path) and value.is_relative_to(_PACKAGE):
            return _shipped, (_name(value),)
        if isinstance(value, Path) and value.parts:
            self.paths.add(value)
        return NotImplemented


def _shipped(name: str) -> Path:
    return _PACKAGE / name
