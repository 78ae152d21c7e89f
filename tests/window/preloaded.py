"""What the workers' fork server imports once. A module that is not here is only slower."""

import errno
import gc
from multiprocessing import reduction

import laspy  # noqa: F401
import pyogrio  # noqa: F401
import pyproj  # noqa: F401
import rasterio  # noqa: F401
import sklearn.ensemble  # noqa: F401
from transformers import Sam2Model  # noqa: F401

from cropviewer.ears import measure, sam_download, segment, training  # noqa: F401
from cropviewer.jobs import worker  # noqa: F401
from cropviewer.lai import model  # noqa: F401
from cropviewer.workflows import (  # noqa: F401
    demo,
    dropped_tables,
    export,
    lai_tasks,
    models,
    proposals,
    suggesting,
)
from tests.window import forks  # noqa: F401


def _receive(connection, count, receive=reduction.recvfds):
    """The server must outlive an app that is killed just as it asks for a worker."""
    try:
        return receive(connection, count)
    except EOFError as error:
        raise OSError(errno.ECONNABORTED, "The app has gone.") from error


reduction.recvfds = _receive
gc.freeze()  # or each fork's collector would touch, and so copy, all of it
