"""Files and folders that are still being written. Each is named after the process that writes it,
so that what a killed one leaves can be told from work in progress."""

import os
import re
import shutil
import socket
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import psutil

_HOST = f"{zlib.crc32(socket.gethostname().encode(errors='replace')):08x}"
_DRAFT = re.compile(r"\.draft-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}(\.[^.]+)?")
_FORGOTTEN_AFTER_S = 14 * 24 * 3600  # another computer's processes cannot be asked


def draft_in(folder: Path, suffix: str = "") -> Path:
    return folder / f".draft-{_HOST}-{os.getpid()}-{uuid.uuid4().hex[:8]}{suffix}"


def is_draft(path: Path) -> bool:
    return bool(_DRAFT.fullmatch(path.name))


def discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


def discard_abandoned(folder: Path) -> None:
    """Deletes the folder's drafts whose writers have gone, as far as it is allowed to."""
    for draft in list(folder.glob(".draft-*")):
        with suppress(OSError):
            if _is_abandoned(draft):
                discard(draft)


def _is_abandoned(draft: Path) -> bool:
    if not (named := _DRAFT.fullmatch(draft.name)):
        return False
    if named[1] != _HOST:
        return time.time() > draft.stat().st_mtime + _FORGOTTEN_AFTER_S
    try:
        return psutil.Process(int(named[2])).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
