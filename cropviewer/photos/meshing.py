"""A surface of triangles over a plot's points, as they are seen from above."""

import numpy as np
from scipy.spatial import Delaunay, KDTree, QhullError

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.errors import InputError

_AROUND = 20  # points, whose reach gives the spacing
_SAMPLES = 5000
_UNDER = 0.6  # spacings: a point this near a higher one lies beneath it
_LONGEST_EDGE = 4  # spacings
_TOO_FEW = "The plot has too few points for a mesh. Check that the survey covers it."


def mesh_from_cloud(points: Floats, colors: Ints) -> tuple[Floats, Ints, Ints]:
    """Vertices, triangles that face up, and the vertices' colours.

    The vertices are some of the points, so the mesh adds no height of its own. Gaps stay open.
    """
    if len(points) <= _AROUND:
        raise InputError(_TOO_FEW)
    level = points[:, :2] - points[:, :2].mean(axis=0)
    tree = KDTree(level)
    reach_m = tree.query(level[:: len(level) // _SAMPLES + 1], [_AROUND + 1])[0]
    spacing_m = np.median(reach_m) * np.sqrt(np.pi / _AROUND)
    pairs = tree.query_pairs(_UNDER * spacing_m, output_type="ndarray")
    lower = np.where(points[pairs[:, 0], 2] < points[pairs[:, 1], 2], *pairs.T)
    tops = np.setdiff1d(np.arange(len(points)), lower)
    try:
        triangles = tops[Delaunay(level[tops]).simplices]
    except QhullError as error:
        raise InputError(_TOO_FEW) from error
    edges_m = np.linalg.norm(level[triangles] - level[np.roll(triangles, 1, axis=1)], axis=-1)
    triangles = triangles[edges_m.max(axis=1) <= _LONGEST_EDGE * spacing_m]
    used, triangles = np.unique(triangles, return_inverse=True)
    return points[used], triangles.reshape(-1, 3), colors[used]
