"""Brings about what goes wrong with disks and files, as really as a test can."""

import ctypes
import os
import stat
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil
import pytest

from cropviewer.jobs.worker import _work

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
_CAP_DAC_OVERRIDE, _CAP_VERSION = 1, 0x20080522


@contextmanager
def full_disk(room, pid=None):
    """The system lets the process write no file past that many bytes."""
    process = psutil.Process(pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, usual)


@contextmanager
def read_only(path):
    """A file, or a folder with all that is in it. It holds for root too, and for new workers."""
    modes = {one: one.stat().st_mode for one in (path, *path.rglob("*"))}
    for one, mode in modes.items():
        one.chmod(mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    try:
        with _unprivileged(), mock.patch("cropviewer.jobs.worker._work", _work_unprivileged):
            yield
    finally:
        for one, mode in modes.items():
            one.chmod(mode)


@contextmanager
def _unprivileged():
    """This thread gives up root's right to write anywhere, if it has that."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAP_VERSION, 0)
    rights = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, rights) == 0
    usual = rights[0]
    rights[0] &= ~(1 << _CAP_DAC_OVERRIDE)
    assert libc.capset(header, rights) == 0
    try:
        yield
    finally:
        rights[0] = usual
        libc.capset(header, rights)


def _work_unprivileged(*arguments):
    with _unprivileged():
        _work(*arguments)


@contextmanager
def open_in_excel(file):
    """On Windows, an open file can be neither moved nor replaced. Elsewhere that is imitated."""
    move = os.replace

    def refuse(source, target):
        if file in (Path(source), Path(target)):
            raise PermissionError(13, "It is being used by another process", str(source))
        move(source, target)

    with file.open("rb"), mock.patch("os.replace", move if sys.platform == "win32" else refuse):
        yield


def rewrite_in_secret(file, content):
    """Other content of the same size and date, as `cp -p` or an archive can leave it."""
    before = file.stat()
    assert len(content) == before.st_size and content != file.read_bytes()
    time.sleep(0.02)  # the clock that stamps files ticks no faster
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
