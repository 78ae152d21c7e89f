"""The user's own files, which stay where they are and are known by their content."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cropviewer.core.errors import InputError


@dataclass(frozen=True)
class Source:
    path: str  # from the project folder; absolute when on another drive
    size: int
    modified_ns: int
    digest: str
    # Programs that copy a file put back its time of modification, but cannot put back this one.
    touched_ns: int = 0

    @classmethod
    def of(cls, path: Path, project: Path, known: "Source | None" = None) -> "Source":
        """Reads the file only if it differs in place, size or times from `known`.

        One that cannot be read now does not stop the others: using it will say what is wrong.
        """
        place = relative(path, project)
        try:
            status = path.stat()
        except OSError:
            return known or cls(place, 0, 0, "")
        size, modified, touched = stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        same = known if known and (known.size, known.modified_ns) == (size, modified) else None
        if same and (same.path, same.touched_ns) == (place, touched):
            return same
        try:
            return cls(place, size, modified, _digest(path, stamp), touched)
        except OSError:
            return same or cls(place, 0, 0, "")

    def locate(self, project: Path) -> Path:
        return absolute(self.path, project)


@dataclass(frozen=True)
class Originals:
    """The files whose digests are in a result's key."""

    sources: tuple[Source | None, ...] = ()
    project: Path = Path()

    def check(self) -> None:
        """Call it after reading them: what came of other content must not be kept by that key."""
        for source in filter(None, self.sources):
            path = source.locate(self.project)
            if Source.of(path, self.project, source).digest != source.digest:
                raise InputError(f"{path.name} has changed since it was checked. Press F5.")


def relative(path: Path, project: Path) -> str:
    # A link keeps its own name: the name may be what ties a photo to its depth.
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if path.drive.casefold() != project.drive.casefold():
        return path.as_posix()
    return Path(os.path.relpath(path, project)).as_posix()


def absolute(path: str, project: Path) -> Path:
    return Path(os.path.normpath(project / path))


@lru_cache(64)
def _digest(path: Path, stamp: tuple[int, int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
