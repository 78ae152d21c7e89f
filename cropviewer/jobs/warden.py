"""Ends frozen workers if the app is killed. A frozen process cannot notice that by itself.

It runs as a small process of its own, which reads process IDs until its input ends.
"""

import subprocess
import sys
from contextlib import suppress
from functools import cache

import psutil


def entrust(pid: int) -> None:
    """That process will not outlive this one. Raises OSError if that cannot be promised."""
    if _warden().poll() is not None:
        _warden.cache_clear()
    orders = _warden().stdin
    assert orders
    orders.write(b"%d\n" % pid)


@cache
def _warden() -> "subprocess.Popen[bytes]":
    # Apart from our terminal, or its Ctrl+C would end the warden first.
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _keep_watch() -> None:
    wards = set()
    for line in sys.stdin:
        with suppress(psutil.Error):
            wards.add(psutil.Process(int(line)))
    for ward in wards:
        with suppress(psutil.Error):
            ward.kill()  # psutil spares a later process that has been given the same ID


if __name__ == "__main__":
    _keep_watch()
