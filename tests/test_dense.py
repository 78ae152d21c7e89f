"""From placed photos to a cloud, a surface model, an orthophoto and a mesh."""

import numpy as np
import pytest

from cropviewer.core.errors import InputError
from cropviewer.formats.ply_out import write_mesh
from cropviewer.photos.meshing import mesh_from_cloud

ORIGIN = np.array([500_000.0, 5_800_000.0, 300.0])


def test_mesh_covers_the_top_of_a_cloud_and_leaves_its_gap_open(tmp_path):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOPLY import vtkPLYReader

    x, y = np.mgrid[:41, :21].reshape(2, -1) * 0.05
    top = np.column_stack([x, y, x / 2])[(x < 0.76) | (x > 1.24)]
    points = np.vstack([top, top[::7] - (0, 0, 0.4)])
    vertices, triangles, colors = mesh_from_cloud(points + ORIGIN, (points * 100).astype(int))
    vertices -= ORIGIN
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    assert np.cross(b - a, c - a).sum(axis=0) / 2 == pytest.approx([-0.75, 0, 1.5], abs=1e-6)
    assert vertices[:, 2] == pytest.approx(vertices[:, 0] / 2, abs=1e-6)
    assert colors == pytest.approx(vertices * 100, abs=1.01)

    write_mesh(tmp_path / "mesh.ply", vertices, triangles, colors)
    reader = vtkPLYReader(file_name=str(tmp_path / "mesh.ply"))
    reader.Update()
    read = reader.GetOutput()
    assert vtk_to_numpy(read.GetPoints().GetData()) == pytest.approx(vertices, abs=1e-6)
    assert (vtk_to_numpy(read.GetPolys().GetConnectivityArray()) == triangles.ravel()).all()
    assert (vtk_to_numpy(read.GetPointData().GetScalars()) == colors).all()


@pytest.mark.parametrize("count", [0, 50])
def test_mesh_of_nothing_or_of_a_line_is_refused(count):
    with pytest.raises(InputError, match="too few points"):
        mesh_from_cloud(np.outer(np.arange(count), [1.0, 0, 0]), np.zeros((count, 3), int))
