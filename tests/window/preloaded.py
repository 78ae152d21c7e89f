"""What the workers' fork server imports once. A module that is not here is only slower."""

import gc

import laspy  # noqa: F401
import pyogrio  # noqa: F401
import pyproj  # noqa: F401
import rasterio  # noqa: F401
import sklearn.ensemble  # noqa: F401
from transformers import Sam2Model  # noqa: F401

from cropviewer.ears import measure, sam_download, segment, training  # noqa: F401
from cropviewer.lai import model  # noqa: F401
from cropviewer.workflows import demo, export, lai_tasks, models, proposals, suggesting  # noqa: F401
from tests.window import forks  # noqa: F401

gc.freeze()  # or each fork's collector would touch, and so copy, all of it
