"""Jobs that do not end. Workers' children import this from nothing, so it needs little."""

import time

from cropviewer.parallel.pieces import Needs
from cropviewer.parallel.spreading import spread


def linger(progress):
    time.sleep(600)


def linger_in_children(progress):
    spread([linger], Needs(start_s=0, memory_gb=0.1, apart=True), "Waiting", progress)
