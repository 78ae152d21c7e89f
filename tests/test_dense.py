"""From placed photos to a cloud, a surface model, an orthophoto and a mesh."""

import shutil
from dataclasses import replace

import laspy
import numpy as np
import pytest
import rasterio
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from cropviewer.core.errors import CancelledError, InputError
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Flight, Lens, Shot
from cropviewer.formats.clouds.finding import find_survey
from cropviewer.formats.ply_out import write_mesh
from cropviewer.photos.dense import Products, build_dense
from cropviewer.photos.dense.fusion import fuse
from cropviewer.photos.dense.patches import Patch, store_patch
from cropviewer.photos.meshing import mesh_from_cloud
from cropviewer.workflows.plots import measure_plots

ORIGIN = np.array([500_000.0, 5_800_000.0, 300.0])
LENS = Lens(240, 180, 240, 240, 122, 88, k1=-0.1, p1=0.002)
# West, east and height of three plots, which run from y = -1 to 1. The alleys are 0.6 m wide.
PLOTS = (-2.4, -1.2, 0.3), (-0.6, 0.6, 2.0), (1.2, 2.4, 1.0)
POND, MARK = (-1.5, 2.2), (1.8, 0.3)
GRAIN = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 0.5, (1024, 1024)), 1.2)
TIES = np.insert(np.mgrid[-3:4, -3:4:2].reshape(2, -1).T, 2, 0, axis=1) + ORIGIN  # all on the soil


def shot_from(number, place, tilt_deg=0):
    turn = Rotation.from_euler("xz", [180 + tilt_deg, 100 * number * (not tilt_deg)], degrees=True)
    return Shot.of(f"{number}.png", LENS, ORIGIN + place, turn.as_matrix().T)


def photograph(shot, gain):
    """Boxes on level soil, a pond with no texture, and a red mark on the third box."""
    rays = shot.rays(np.dstack(np.meshgrid(np.arange(240), np.arange(180))) + 0.5)
    eye = shot.center - ORIGIN
    reach = -eye[2] / rays[..., 2]
    for west, east, top in PLOTS:
        faces = (np.array([[west, -1, 0], [east, 1, top]])[:, None, None] - eye) / rays
        enters, leaves = faces.min(axis=0).max(axis=-1), faces.max(axis=0).min(axis=-1)
        reach = np.where(enters < leaves, np.minimum(enters, reach), reach)
    x, y, z = np.moveaxis(eye + rays * reach[..., None], -1, 0)
    grain = ndimage.map_coordinates(GRAIN, [(x + z) * 30, (y + z) * 30], order=1, mode="grid-wrap")
    grain[np.hypot(x - POND[0], y - POND[1]) < 0.8] = 0
    colors = np.where((z > 0.01)[..., None], (60, 140, 60), (140, 120, 100))
    colors[np.hypot(x - MARK[0], y - MARK[1]) < 0.15] = 170, 20, 20
    noise = np.random.default_rng(int(shot.photo[0])).normal(0, 1, colors.shape)
    return (colors * (1 + grain[..., None]) * gain + noise).clip(0, 255).astype(np.uint8)


def fly(folder, shots):
    for number, shot in enumerate(shots):
        Image.fromarray(photograph(shot, 1 + 0.15 * (-1) ** number)).save(folder / shot.photo)
    return Flight(tuple(shots), Frame("EPSG:32633"))


def build(flight, folder, ties=TIES, **options):
    products = Products(*(folder / name for name in ("cloud.laz", "surface.tif", "ortho.tif")))
    return build_dense(flight, folder, ties, products, folder / "work", 1000, **options)


def points_of(folder):
    return (laspy.read(folder / "cloud.laz").xyz - ORIGIN).T


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    places = [(x, y, 10) for x in (-1.2, 1.2) for y in (-1.6, 0, 1.6)]
    flight = fly(folder, [shot_from(number, place) for number, place in enumerate(places)])
    return flight, folder, build(flight, folder)


def test_plots_that_no_tie_point_lies_on_get_their_heights(built, tmp_path):
    layout = tmp_path / "plots.csv"
    middles = [ORIGIN[0] + (west + east) / 2 for west, east, _ in PLOTS]
    lines = [f"{n},{x},{ORIGIN[1] - 1},{x},{ORIGIN[1] + 1},1" for n, x in enumerate(middles)]
    layout.write_text("\n".join(["plot_id,x1,y1,x2,y2,width_m", *lines]))
    rows = measure_plots([built[1] / "cloud.laz"], layout, tmp_path / "traits.csv").rows
    for trait in "height_m", "height_top_m":
        assert [row[trait] for row in rows] == pytest.approx([0.3, 2, 1], abs=0.06)


def test_alleys_stay_open_and_nothing_is_invented(built):
    x, y, z = points_of(built[1])
    alleys = z[(abs(abs(x) - 0.9) < 0.12) & (abs(y) < 0.8)]
    assert len(alleys) > 30
    assert np.median(alleys) == pytest.approx(0, abs=0.03)
    assert z.min() > -0.25 and z.max() < 2.25
    assert np.hypot(x - POND[0], y - POND[1]).min() > 0.45
    soil = (abs(x) < 2) & (abs(y + 2.3) < 0.5)
    assert soil.sum() == pytest.approx(4 / built[2].cell_m ** 2, rel=0.1)
    assert z[soil].std() < 0.02


def test_rasters_lie_on_the_map_and_open_as_a_survey(built, tmp_path):
    _, folder, report = built
    mark, pond = ORIGIN[:2] + MARK, ORIGIN[:2] + POND
    with rasterio.open(folder / "surface.tif") as surface:
        assert surface.crs.to_epsg() == 32633
        assert surface.read(1, masked=True).count() == report.points
        heights = np.ravel(list(surface.sample([mark + (0, -0.6), pond])))
        assert heights == pytest.approx([301, surface.nodata], abs=0.05)
    with rasterio.open(folder / "ortho.tif") as ortho:
        red, green, _, alpha = ortho.read().astype(int)
        marked = np.nonzero(red > 3 * green)
        assert np.mean(ortho.xy(*marked), axis=1) == pytest.approx(mark, abs=0.02)
        assert (ortho.dataset_mask() == alpha).all() and alpha[0, 0] == 0
        # Neighbouring photos differ by 30% in exposure.
        (top, left), (bottom, right) = (ortho.index(*ORIGIN[:2] + p) for p in [(-2, -2), (2, -3)])
        tone = ndimage.uniform_filter1d(red[top:bottom, left:right].mean(axis=0), 5)
        assert (abs(tone[5:] - tone[:-5]) / tone.mean()).max() < 0.15
    for name in "surface.tif", "ortho.tif":
        shutil.copy(folder / name, tmp_path)
    survey = find_survey(tmp_path)
    assert (survey.tiles, survey.orthophoto) == (
        (tmp_path / "surface.tif",),
        tmp_path / "ortho.tif",
    )


def test_a_stopped_build_goes_on_and_gives_the_same_cloud(built, tmp_path):
    flight, whole, _ = built
    folder, told = shutil.copytree(whole, tmp_path / "again"), set()
    max((folder / "work").iterdir()).unlink()
    (folder / "cloud.laz").write_bytes(b"earlier")

    def stop_while_writing(share, doing):
        told.add(doing)
        if "cloud" in doing:
            raise CancelledError

    with pytest.raises(CancelledError):
        build(flight, folder, progress=stop_while_writing)
    assert {doing for doing in told if "heights" in doing} == {"Finding heights in photo 6 of 6"}
    assert (folder / "cloud.laz").read_bytes() == b"earlier"
    assert not list(folder.glob(".*"))
    build(flight, folder)
    assert (points_of(folder) == points_of(whole)).all()


def test_heights_of_other_cameras_are_not_reused(built, tmp_path):
    flight, whole, _ = built
    folder = shutil.copytree(whole, tmp_path / "raised")
    shots = [replace(s, center=(*s.center[:2], s.center[2] + 0.5)) for s in flight.shots[:2]]
    build(replace(flight, shots=tuple(shots)), folder)
    assert np.median(points_of(folder)[2]) == pytest.approx(0.5, abs=0.03)


def test_oblique_photos_work_and_a_level_one_is_noted(tmp_path):
    flight = fly(tmp_path, [shot_from(n, (x, -6, 8), 37) for n, x in enumerate((-1.5, 0, 1.5))])
    level = shot_from(3, (0, -9, 2), 85)
    report = build(replace(flight, shots=(*flight.shots, level)), tmp_path)
    x, y, z = points_of(tmp_path)
    for west, east, top in PLOTS:
        on_top = (west < x) & (x < east) & (abs(y) < 0.8)
        assert np.median(z[on_top]) == pytest.approx(top, abs=0.04)
    assert report.notes[0].startswith("1 photo is left out")
    with pytest.raises(InputError, match="camera pointing down"):
        build(Flight((level, level)), tmp_path)


def test_what_gives_no_heights_is_refused_with_its_cause(tmp_path):
    flight = Flight((shot_from(0, (0, 0, 10)), shot_from(1, (2, 0, 10))))
    for size, cause in ((240, 180), "No surface shows alike"), ((180, 240), "not the size"):
        for shot in flight.shots:
            Image.new("RGB", size, "grey").save(tmp_path / shot.photo)
        with pytest.raises(InputError, match=cause):
            build(flight, tmp_path)
    with pytest.raises(InputError, match="tie points"):
        build(flight, tmp_path, ties=TIES[:0])
    assert not list(tmp_path.glob("*.tif")) and not list(tmp_path.glob("*.laz"))


def test_photos_from_one_above_the_other_give_no_heights(tmp_path):
    flight = fly(tmp_path, [shot_from(0, (0, 0, 10)), shot_from(1, (0, 0, 11))])
    with pytest.raises(InputError, match="No surface"):
        build(flight, tmp_path)


def test_blunders_go_though_two_photos_share_them(tmp_path):
    patches = []
    for number in range(2):
        z = np.zeros((60, 60))
        z[10:15, 10:15] = -3
        z[30:50, 30:50] = 2 * number
        rows, columns = np.indices(z.shape) + 0.5
        points = np.dstack([columns / 10, -rows / 10, z]).reshape(-1, 3)
        store_patch(tmp_path / f"{number}.npz", points, 0.1, 0)
        patches.append(Patch.stored(tmp_path / f"{number}.npz"))
    heights = fuse(patches, patches[0].box, 0.1)
    assert (np.isnan(heights) == (z != 0)).all()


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
