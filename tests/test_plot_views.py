"""Rendered photos of a simulated trial, and new views of a plot from them."""

import csv

import laspy
import numpy as np
import open3d
import pytest
from PIL import Image
from pyproj import Transformer
from scipy.spatial import KDTree

from cropviewer.cli.app import run
from cropviewer.core.errors import InputError
from cropviewer.core.progress import silent
from cropviewer.core.shots import Flight
from cropviewer.formats.clouds import find_survey
from cropviewer.formats.poses import write_cameras
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.learning.cards import read_card
from cropviewer.photos.plot_photos import box_of, rank_photos
from cropviewer.photos.views.album import Album, read_view
from cropviewer.photos.views.draping import evened
from cropviewer.photos.views.stage import Skin, Stage
from cropviewer.photos.views.terms import Recipe
from cropviewer.plots.survey import prepare_survey
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.photo_simulation import simulate_photos
from cropviewer.workflows.plot_views import plot_views
from cropviewer.workflows.plot_views_shown import Viewpoint, render_view
from cropviewer.workflows.plots import measure_plots
from tests.flights import tiny_flight

pytestmark = pytest.mark.usefixtures("shared_surveys")


@pytest.fixture(scope="module")
def flown(shared_folder):
    return tiny_flight(shared_folder)


@pytest.fixture(scope="module")
def truth(flown):
    """The true surface's points, and their colours."""
    las = laspy.read(flown.surface)
    return las.xyz, np.column_stack([las.red, las.green, las.blue]) / 257


def views(flown, out, *more, plot="102", cameras=None):
    words = [flown.surface, "--plots", flown.layout, "--plot", plot, "--out", out, *more]
    words += ["--cameras", cameras or flown.cameras, "--photos", flown.photos]
    return run(["photos", "views", *map(str, words)], None)


def correlation(one, other):
    return np.corrcoef(one, other)[0, 1]


def test_a_photo_shows_the_soil_where_its_true_camera_projects_it(flown, truth):
    points, colors = truth
    shot = flown.flight.shots[0]
    pixels, photo = shot.pixels(points), np.asarray(Image.open(flown.photos / shot.photo))
    soil = (points[:, 1] < flown.plots[0].start[1] - 1) & shot.lens.shows(pixels + 3)
    x, y = pixels[soil & shot.lens.shows(pixels)].astype(int).T
    reds = colors[soil & shot.lens.shows(pixels), 0]
    assert correlation(photo[y, x, 0], reds) > max(
        0.85, correlation(photo[y, x + 2, 0], reds) + 0.1
    )


def test_the_true_heights_are_those_measured_in_the_true_surface(flown, tmp_path):
    rows = measure_plots([flown.surface], flown.layout, tmp_path / "plots.csv").rows
    for trait in "height_m", "height_top_m":
        measured = {row["plot_id"]: row[trait] for row in rows}
        assert measured == pytest.approx(flown.truth(trait), abs=0.04)
    assert np.ptp(list(flown.truth().values())) > 0.5


def test_gps_tags_give_the_cameras_places_even_below_the_sea(tmp_path):
    made = simulate_photos(tmp_path, photos=2, width_px=160, gps="rtk", altitude_m=-60)
    shot = made.flight.shots[1]
    gps = Image.open(tmp_path / "photos" / shot.photo).getexif().get_ifd(0x8825)
    south, east = (np.array(gps[tag], float) @ (1, 1 / 60, 1 / 3600) for tag in (2, 4))
    place = Transformer.from_crs("EPSG:4326", "EPSG:32755").transform(-south, east)
    assert (gps[1], gps[3], gps[5]) == ("S", "E", b"\x01")
    assert (*place, -float(gps[6])) == pytest.approx(shot.center, abs=0.08)


@pytest.mark.parametrize("name", ["photos/DJI_0001.JPG", "plots.csv"])
def test_simulating_never_replaces_a_users_files(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="was not simulated"):
        simulate_photos(tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_neus_beats_both_baselines_and_meshes_the_plot_where_it_is(flown, truth, tmp_path, capsys):
    assert views(flown, tmp_path, "--method", "NeuS", "--steps", "20") == 0
    assert "closer to the truth than both" in capsys.readouterr().out
    with (tmp_path / "neus_scores.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["picture"] for row in rows] == ["field", "nearest_photo", "flat_color"]
    for score in "psnr_db", "ssim":
        assert float(rows[0][score]) > float(rows[1][score]) > float(rows[2][score])
    card = read_card(tmp_path / "neus.safetensors")
    assert len({rows[0]["photo"], *card.validated_on, *card.learned_from}) == 9

    plot, points = flown.plots[1], truth[0]
    tops = points[plot.covers(points)]
    for name in "neus", "cloud":
        mesh = open3d.io.read_triangle_mesh(str(tmp_path / f"{name}_mesh.ply"))
        vertices = np.asarray(mesh.vertices)
        assert plot.covers(vertices, 0.01).all()
        assert np.median(KDTree(vertices).query(tops)[0]) < 0.12
        assert np.asarray(mesh.compute_triangle_normals().triangle_normals)[:, 2].mean() > 0.1
    assert 0.005 < card.scores["mesh_gap_median_m"] < 0.15


def test_a_view_from_above_is_the_true_surface_and_training_can_be_stopped(flown, truth, tmp_path):
    seen = []
    card = plot_views(
        TrialFiles([flown.surface], flown.layout), "101", tmp_path,
        CameraSource(flown.cameras, flown.photos), Recipe(steps=100),
        watch=lambda curves: seen.append(curves) or curves.step == 12,
    )  # fmt: skip
    assert "stopped after 12 of 100" in card.notes[0]
    assert seen[-1].best.validation < seen[-1].checks[0].validation

    # The plot is 3 by 2 m, and runs north: so with its far end up, the picture is a map.
    above = Viewpoint((1.5, 0, 0), (0, 0, -1), (1, 0, 0), 4, 160, 160)
    picture = render_view(tmp_path / "radiance.safetensors", above)
    assert (picture[..., 3] > 128).mean() == pytest.approx(6 / 16, abs=0.02)
    (points, colors), plot = truth, flown.plots[0]
    inside = plot.covers(points, -0.05)
    x, y = (80 + (points[inside, :2] - plot.middle) * (40, -40)).astype(int).T
    true, *mirrored = (
        correlation(one[y, x, 0], colors[inside, 0])
        for one in (picture, picture[::-1], picture[:, ::-1])
    )
    assert true > max(0.5, 0.1 + max(mirrored))


def test_a_lens_with_no_falloff_is_given_none_for_a_tall_crop(flown, tmp_path):
    """From aside, a tall crop hides its soil, and so looks darker and greener."""
    survey, plot = (
        prepare_survey(find_survey(flown.surface), tmp_path / "s", silent),
        flown.plots[1],
    )
    box = box_of(survey, plot)
    stage = Stage.around(box, survey, 0.03)
    skin, [sightings] = Skin.of(survey, stage), rank_photos([box], flown.flight.shots)
    read = [read_view(flown.photos / s.shot.photo, s, box, stage, skin, 0.03) for s in sightings]
    before, after = read[-1], evened(Album(read, [], read[-1:]), stage, skin).held_out[0]
    assert after.colors[after.on_plot] == pytest.approx(before.colors[before.on_plot], rel=0.08)


def test_too_few_photos_and_an_unknown_plot_get_their_cause(flown, tmp_path, capsys):
    flight, out = flown.flight, tmp_path / "out"
    write_cameras(tmp_path / "few.csv", Flight(flight.shots[3:6], flight.frame))
    assert views(flown, out, cameras=tmp_path / "few.csv") == 1
    assert "3 photos show enough of plot 102, and new views need 5" in capsys.readouterr().err
    assert views(flown, out, plot="120") == 1
    assert "no plot '120'" in capsys.readouterr().err
    assert not list(out.glob("*"))
