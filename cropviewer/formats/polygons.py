"""Cuts the faces of a mesh into triangles that cover the same area."""

import numpy as np

from cropviewer.core.arrays import Floats, Ints


def triangulate(vertices: Floats, faces: Ints) -> tuple[Ints, Ints]:
    """Faces (n, corners) as triangles (m, 3), and the face that each came from."""
    count, corners = faces.shape
    if corners == 3:
        return faces, np.arange(count)
    fans = np.stack([faces[:, :1].repeat(corners - 2, 1), faces[:, 1:-1], faces[:, 2:]], axis=-1)
    spokes = vertices[faces[:, 1:]] - vertices[faces[:, :1]]
    normals = np.cross(spokes[:, :-1], spokes[:, 1:])
    facing = normals.sum(axis=1)
    # A fan that doubles back reaches outside its face, as across the inner side of a bent leaf.
    folded = (np.einsum("ijk,ik->ij", normals, facing) < 0).any(axis=1)
    triangles = [fans[~folded].reshape(-1, 3)]
    sources = [np.flatnonzero(~folded).repeat(corners - 2)]
    for index in np.flatnonzero(folded):
        flat = np.delete(vertices[faces[index]], np.abs(facing[index]).argmax(), axis=1)
        inside = _inside(flat)
        triangles.append(faces[index][inside] if len(inside) else fans[index])
        sources.append(np.full(len(triangles[-1]), index))
    return np.concatenate(triangles), np.concatenate(sources)


def _inside(outline: Floats) -> Ints:
    """Triangles as corners of an outline (n, 2). There are none if it crosses itself."""
    import shapely

    polygon = shapely.Polygon(outline)
    if not polygon.is_valid:
        return np.empty((0, 3), int)
    try:
        rings = shapely.get_coordinates(shapely.constrained_delaunay_triangles(polygon))
    except shapely.errors.GEOSException:  # rounding can leave a sliver with no corner to cut
        return np.empty((0, 3), int)
    corner = {tuple(place): number for number, place in enumerate(outline.tolist())}
    return np.array([corner[tuple(place)] for place in rings.tolist()]).reshape(-1, 4)[:, :3]
