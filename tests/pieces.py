"""Pieces of work that misbehave. They are here so that other processes can load them quickly."""

import os
import time

from cropviewer.core.errors import InputError


def square(number, grave, progress):
    """Dies the first time, if it is given a `grave` to write its process ID on."""
    if grave and not grave.exists():
        grave.write_text(str(os.getpid()))
        die(progress)
    return number**2


def die(progress):
    os._exit(1)


def refuse(message, progress):
    raise InputError(message)


def linger(path, progress):
    path.with_suffix(".draft").write_text(str(os.getpid()))
    path.with_suffix(".draft").rename(path)
    time.sleep(600)
