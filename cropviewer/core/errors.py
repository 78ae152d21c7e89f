"""Failures that a user can act on. Each message is one line: the cause, then what to do."""

import errno
import sqlite3

_UNUSABLE = "The project file cannot be used ({}). Check its drive, its free space and permissions."
_SQLITE = {
    "SQLITE_BUSY": "Another program is using the project file. Try again in a moment.",
    "SQLITE_READONLY_DBMOVED": "The project was moved or replaced while open. Quit, and open it.",
}


class CropviewerError(Exception):
    """Shown to the user as it is, with no traceback."""


class InputError(CropviewerError):
    """A file, or something typed, cannot be used."""


class UnmeasurableError(CropviewerError):
    """One ear or plot has no value. Its row stays in the table, with `flag` as the reason."""

    def __init__(self, flag: str, message: str) -> None:
        super().__init__(message)
        self.flag = flag


class CancelledError(CropviewerError):
    """The user stopped the job."""


def explain(error: BaseException) -> str:
    """One line that tells a user what went wrong."""
    if isinstance(error, CropviewerError):
        text = str(error)
    elif _is_full_disk(error):
        text = "The disk is full. Free some space and try again; earlier work is safe."
    elif isinstance(error, OSError) and error.errno == errno.EFBIG:
        text = "The disk is full, or cannot hold so large a file. Free some space, or use another."
    elif isinstance(error, OSError) and error.filename:
        text = f"{error.filename2 or error.filename}: {error.strerror}."
    elif isinstance(error, sqlite3.Error):
        text = _SQLITE.get(getattr(error, "sqlite_errorname", ""), _UNUSABLE.format(error))
    elif isinstance(error, MemoryError):
        text = "The computer ran out of memory. Close other programs and try again."
    else:
        text = f"Unexpected {type(error).__name__}: {error}"
    return " ".join(text.split())


def _is_full_disk(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
