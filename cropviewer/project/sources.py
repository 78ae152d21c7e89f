"""The user's own files, which stay where they are and are known by their content."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    path: str  # from the project folder; absolute when on another drive
    size: int
    modified_ns: int
    digest: str

    @classmethod
    def of(cls, path: Path, project: Path, known: "Source | None" = None) -> "Source":
        """Reads the file only if it differs in place, size or time from `known`.

        One that cannot be read now does not stop the others: using it will say what is wrong.
        """
        try:
            status = path.stat()
            stamp = relative(path, project), status.st_size, status.st_mtime_ns
            if known and stamp == (known.path, known.size, known.modified_ns):
                return known
            with path.open("rb") as file:
                return cls(*stamp, hashlib.file_digest(file, "sha256").hexdigest()[:32])
        except OSError:
            return known or cls(relative(path, project), 0, 0, "")

    def locate(self, project: Path) -> Path:
        return absolute(self.path, project)


def relative(path: Path, project: Path) -> str:
    # A link keeps its own name: the name may be what ties a photo to its depth.
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if path.drive.casefold() != project.drive.casefold():
        return path.as_posix()
    return Path(os.path.relpath(path, project)).as_posix()


def absolute(path: str, project: Path) -> Path:
    return Path(os.path.normpath(project / path))
