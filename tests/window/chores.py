"""Jobs that take their time. Workers' children import this from nothing, so it needs little."""

import sqlite3
import time
from contextlib import closing

from cropviewer.parallel.pieces import Needs
from cropviewer.parallel.spreading import spread


def linger(progress):
    progress(0.5, "Deaf from now on")
    time.sleep(600)


def read_slowly(file, progress):
    with closing(sqlite3.connect(file)) as database:
        database.execute("BEGIN")
        database.execute("SELECT * FROM plots").fetchall()
        progress(0.5, "Reading")
        time.sleep(1)


def linger_in_children(progress):
    spread([linger], Needs(start_s=0, memory_gb=0.1, apart=True), "Waiting", progress)
