"""Each plot's photos, and the multi-view data set."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import laspy
import numpy as np
import pytest
from PIL import Image

from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Plot
from cropviewer.core.shots import Flight, Lens, Shot
from cropviewer.formats.poses import Georeference, write_cameras
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.photos.plot_photos import PlotBox, rank_photos
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.photo_split import split_photos
from tests.conftest import read_csv
from tests.flights import tiny_flight

pytestmark = pytest.mark.usefixtures("shared_surveys")

FLAT = PlotBox(Plot("1", (0, -6), (0, 6), 2), (0, 0, 0, 0), 0)
# Straight down from 10 m, it sees 20 m from west to east and 16 m from south to north.
PINHOLE = Lens(1000, 800, 500, 500, 500, 400)
DOWN = (1, 0, 0), (0, -1, 0), (0, 0, -1)
READ_BY_COLMAP = """
import json, sys, zlib, pycolmap
model, point = pycolmap.Reconstruction(sys.argv[1]), json.loads(sys.argv[2])
seen = {image.name: image.project_point(point).tolist() for image in model.images.values()}
print(json.dumps([model.num_points3D(), seen]))
"""


def over(*places, lens=PINHOLE):
    return [Shot(f"{x} {y}", lens, (x, y, 10), DOWN) for x, y in places]


def test_photos_are_ranked_by_share_and_angle():
    shots = over((0, 8), (8, 0), (0, 0), (0, 13), (12, 0))
    shots += [Shot("up", PINHOLE, (0, 0, 10), ((1, 0, 0), (0, 1, 0), (0, 0, 1)))]
    [seen] = rank_photos([FLAT], shots)
    assert [(one.shot.photo, one.share) for one in seen] == [("0 0", 1), ("8 0", 1), ("0 8", 0.5)]
    assert seen[1].angle_deg == pytest.approx(np.degrees(np.arctan(0.8)))
    [seen] = rank_photos([FLAT], shots, Rule(least_share=0))
    assert (seen[-1].shot.photo, seen[-1].share) == ("0 13", pytest.approx(1 / 12))


def test_a_plot_that_distortion_would_fold_into_the_picture_is_not_seen():
    # At 29 m aside, 1 - 0.12 r^2 is nearly 0, which is the picture's middle.
    assert rank_photos([FLAT], over((29, 0), lens=replace(PINHOLE, k1=-0.12))) == [[]]


def test_the_papers_window_turns_with_the_plot():
    shots = over((0, 7), (0, -8), (1.4, 0), (1.6, 0), (7, 0))
    turned = replace(FLAT, plot=Plot("2", (-6, 0), (6, 0), 2))
    found = rank_photos([FLAT, turned], shots, Rule("paper"))
    assert [{one.shot.photo for one in seen} for seen in found] == [
        {"0 7", "1.4 0"},
        {"1.4 0", "1.6 0", "7 0"},
    ]


def test_when_some_photos_must_go_the_rest_are_spread():
    shots = over((0, 0), (0.1, 0), (0.2, 0), (4, 0), (-4, 0))
    [seen] = rank_photos([FLAT], shots, Rule(most=3))
    assert [one.shot.photo for one in seen] == ["0 0", "4 0", "-4 0"]


@pytest.fixture
def flown(shared_folder):
    return tiny_flight(shared_folder)


def split(flown, out, photos=None, said=None, **options):
    source = CameraSource(flown.cameras, photos or flown.photos, said or Georeference())
    return split_photos(TrialFiles([flown.surface], flown.layout), out, source, **options)


def test_crops_and_both_forms_of_poses_show_the_plots_own_points(flown, tmp_path, typed):
    sizes, cuts = [], typed("plot_id,dry biomass (kg/ha)\n102,5000\n")
    report = split(flown, tmp_path / "set", crops=True, cuts=cuts, announce=sizes.append)
    rows = read_csv(tmp_path / "set/dataset.csv")
    assert not report.problems and "crops of 3 plots" in sizes[0]
    assert [row["biomass_g_m2"] for row in rows] == ["", "500.0", ""]
    folder = tmp_path / "set" / rows[1]["folder"]
    cloud = laspy.read(folder / "cloud.laz")
    points = cloud.xyz - [float(rows[1][f"origin_{axis}_m"]) for axis in "xyz"]
    assert len(points) == int(rows[1]["points"]) and np.abs(points[:, :2].mean(axis=0)).max() < 0.05

    frames = json.loads((folder / "transforms.json").read_text())["frames"]
    assert len(frames) == int(rows[1]["photos"]) > 3
    frame = frames[0]
    x, y, z, _ = np.linalg.inv(frame["transform_matrix"]) @ np.insert(points, 3, 1, 1).T
    x, y = x / -z, y / z
    gain = np.polyval([frame["k3"], frame["k2"], frame["k1"], 1], x * x + y * y)
    u, v = frame["fl_x"] * x * gain + frame["cx"], frame["fl_y"] * y * gain + frame["cy"]
    picture = np.asarray(Image.open(folder / frame["file_path"]), float)
    assert picture.shape[:2] == (frame["h"], frame["w"]) and frame["w"] < 300

    def likeness(right, down):
        green = picture[(v + down).astype(int), (u + right).astype(int), 1]
        return np.corrcoef(green, cloud.green)[0, 1]

    assert likeness(0, 0) > max(
        0.5, *(likeness(*step) for step in ((2, 0), (-2, 0), (0, 2), (0, -2)))
    )
    command = sys.executable, "-c", READ_BY_COLMAP, folder / "sparse/0", str(points[0].tolist())
    seeds, seen = json.loads(subprocess.check_output(command, timeout=120))
    assert seeds > 1000 and set(seen) == {file.name for file in (folder / "images").iterdir()}
    assert seen[frame["file_path"].removeprefix("images/")] == pytest.approx([u[0], v[0]], abs=0.3)


def test_the_command_splits_several_surveys_whose_photos_have_changed(flown, tmp_path, cli):
    for day in "2026-03-01", "2026-03-20":
        (tmp_path / day).mkdir()
        shutil.copy(flown.surface, tmp_path / day / "cloud.laz")
    write_cameras(tmp_path / "2026-03-01/cameras.csv", flown.flight, flown.photos)
    lowered = [replace(s, center=tuple(np.subtract(s.center, 200))) for s in flown.flight.shots]
    write_cameras(tmp_path / "local.csv", Flight(tuple(lowered)))
    (tmp_path / "small").mkdir()
    for photo in sorted(flown.photos.iterdir())[1:]:
        Image.open(photo).resize((320, 240)).save(tmp_path / "small" / f"{photo.stem}.png")
    (tmp_path / "surveys.csv").write_text(
        "file,date,cameras,photos,offset_x,offset_y,offset_z\n2026-03-01/cloud.laz,2026-03-01\n"
        "2026-03-20/cloud.laz,2026-03-20,local.csv,small,200,200,200\n"
    )
    (tmp_path / "plots.csv").write_text(flown.layout.read_text().replace("\n101,", "\n../a,"))
    (tmp_path / "cuts.csv").write_text("plot_id,date,biomass_g_m2\n103,2026-03-21,700\n")
    code, warnings = cli(
        *("photos", "split", "--surveys", tmp_path / "surveys.csv", "--out", tmp_path / "set"),
        *("--plots", tmp_path / "plots.csv", "--cuts", tmp_path / "cuts.csv", "--most", 2),
        "--no-align",
    )
    assert code == 0 and "no file of that name: SIM_0001" in warnings
    rows, views = (read_csv(tmp_path / "set" / name) for name in ("dataset.csv", "views.csv"))
    assert [(row["photos"], row["biomass_g_m2"]) for row in rows] == [("2", "")] * 5 + [
        ("2", "700.0")
    ]
    assert rows[0]["plot_id"] == "../a" and rows[0]["folder"].endswith("/_._a")
    copy, original = tmp_path / "set" / views[0]["file"], flown.photos / views[0]["photo"]
    assert copy.read_bytes() == original.read_bytes() and not copy.samefile(original)
    [large, small] = (
        json.loads((tmp_path / "set" / row["folder"] / "transforms.json").read_text())["frames"][0]
        for row in (rows[2], rows[5])
    )
    assert small["fl_x"] == pytest.approx(0.8 * large["fl_x"])


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (Georeference(offset=(-750_000, -6_655_000, 0)), r"6,697\.1 km from the survey"),
        (Georeference(raise_m=3), r"raise the cameras by -(2\.9|3\.0)\d m"),
        (Georeference(raise_m=-30), r"raise the cameras by (29\.9|30\.0)\d m"),
        (Georeference(offset=(100, 0, 0)), "None of the cameras looks at the survey"),
    ],
)
def test_cameras_that_do_not_look_at_the_survey_get_the_cause(flown, tmp_path, said, cause):
    with pytest.raises(InputError, match=cause):
        split(flown, tmp_path / "set", said=said)
    assert not any((tmp_path / "set").iterdir())


def test_cameras_that_lie_aside_are_doubted(flown, tmp_path):
    report = split(
        flown, tmp_path / "set", said=Georeference(offset=(0.5, 1.2, 0)), rule=Rule(most=1)
    )
    assert "may lie aside" in " ".join(report.problems)


def test_another_flights_photos_of_the_same_names_are_refused(flown, tmp_path):
    (tmp_path / "other").mkdir()
    for photo in flown.photos.iterdir():
        Image.open(photo).rotate(180).save(tmp_path / "other" / photo.name, quality=95)
    with pytest.raises(InputError, match="do not fit the cameras"):
        split(flown, tmp_path / "set", tmp_path / "other")


def test_a_data_set_that_the_disk_has_no_room_for_is_refused(flown, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match=r"needs about \d+ MB"):
        split(flown, tmp_path / "set")
    assert not any((tmp_path / "set").iterdir())
