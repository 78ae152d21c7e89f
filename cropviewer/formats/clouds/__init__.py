"""Surveys on disk: point clouds and surface models, in one file or in tiles."""

from cropviewer.formats.clouds.cropping import write_plot_clouds
from cropviewer.formats.clouds.finding import find_survey, is_orthophoto, is_survey
from cropviewer.formats.clouds.las_out import write_cloud
from cropviewer.formats.clouds.reader import NotTilesError
from cropviewer.formats.clouds.reading import read_chunks, read_header, read_traces
from cropviewer.formats.clouds.registry import SUFFIXES

__all__ = [
    "SUFFIXES",
    "NotTilesError",
    "find_survey",
    "is_orthophoto",
    "is_survey",
    "read_chunks",
    "read_header",
    "read_traces",
    "write_cloud",
    "write_plot_clouds",
]
