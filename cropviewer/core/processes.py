"""What every process that cropviewer starts must do."""

import multiprocessing
import os
import threading
import time
from contextlib import suppress

import psutil


def exit_with_parent() -> None:
    """Ends this process when the one that started it ends, even if that one is killed."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def exit_with(pid: int) -> None:
    """The same, for a process that multiprocessing did not start."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
