"""What every process that cropviewer starts must do."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """Ends this process when the one that started it ends, even if that one is killed."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
