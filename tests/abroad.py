"""A computer unlike the developer's: a decimal comma, and awkward names for its folders."""

import locale
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

from filelock import FileLock

GERMAN = "de_DE.UTF-8"
AWKWARD = "Maïs d'été & 100% 玉米"


def german_environment(folder):
    """Linux has only the locales that were compiled for it, so one is compiled into `folder`."""
    if sys.platform != "linux":
        return {"LC_ALL": GERMAN}
    with FileLock(folder / "locale.lock"):
        if not (folder / GERMAN).exists():
            subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / GERMAN], check=True)
    return {"LC_ALL": GERMAN, "LOCPATH": str(folder)}


@contextmanager
def in_german(folder):
    """This process as Qt leaves it on a German desktop, before cropviewer has had its say."""
    usual = locale.setlocale(locale.LC_ALL)
    try:
        with mock.patch.dict(os.environ, german_environment(folder)):
            locale.setlocale(locale.LC_ALL, GERMAN)
            assert locale.localeconv()["decimal_point"] == ","
            yield
    finally:
        locale.setlocale(locale.LC_ALL, usual)
