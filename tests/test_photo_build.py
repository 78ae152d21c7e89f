"""One small rendered flight, from its photos to plot heights."""

import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from cropviewer.core.builds import OUTPUTS, BuildOptions
from cropviewer.core.errors import CancelledError, InputError
from cropviewer.formats.files import move_all
from cropviewer.formats.poses import read_flight
from cropviewer.photos.sfm import tying
from cropviewer.workflows.photo_build import build_survey, place_photos
from cropviewer.workflows.photo_build_report import read_report
from tests.conftest import read_csv
from tests.flights import tiny_flight


def matchers():
    children = psutil.Process().children()
    return [c for c in children if c.status() != "zombie" and "sfm.colmap" in str(c.cmdline())]


def test_a_stopped_build_of_an_untidy_folder_goes_on_to_the_true_heights(
    shared_folder, tmp_path, cli, monkeypatch
):
    flown = tiny_flight(shared_folder)
    photos = Path(shutil.copytree(flown.photos, tmp_path / "vol é"))
    first, second, *_ = sorted(photos.iterdir())
    (photos / "cut.jpg").write_bytes(first.read_bytes()[:9000])
    with Image.open(second) as image:
        upright, tags = image.transpose(Image.Transpose.ROTATE_90), dict(image.info)
    upright.save(second, quality=95, exif=tags["exif"], xmp=tags["xmp"])
    out = photos / "survey"

    def stop(share, doing):
        if doing == "Matching photos":
            assert len(matchers()) == 1
            raise CancelledError

    with pytest.raises(CancelledError):
        build_survey(photos, out, progress=stop)
    assert not matchers() and not any((out / name).exists() for name in OUTPUTS)

    assert cli("photos", "build", photos, "--out", out)[0] == 0
    report, true = read_report(out), {shot.photo: shot for shot in flown.flight.shots}
    assert len(report.placed) == 9 and report.reprojection_px < 1
    assert [(one.photo, "cut short" in one.why) for one in report.left_out] == [("cut.jpg", True)]
    for shot in read_flight(out / "cameras.csv").shots:
        assert np.linalg.norm(np.subtract(shot.center, true[shot.photo].center)) < 0.1
    table = tmp_path / "plots.csv"
    assert (
        cli("plots", "measure", out / "cloud.laz", "--plots", flown.layout, "--out", table)[0] == 0
    )
    heights = {row["plot_id"]: float(row["height_m"]) for row in read_csv(table)}
    assert heights == pytest.approx(flown.truth(), abs=0.15)

    monkeypatch.setattr(tying, "_run", lambda *_: pytest.fail("the photos were matched again"))
    again = place_photos(photos, out, BuildOptions(flying_height_m=8.4)).report
    assert again.focal_px / report.focal_px == pytest.approx(8.4 / 8, abs=0.015)
    assert "pycolmap" not in sys.modules


def test_photos_that_share_nothing_are_told_so(shared_folder, tmp_path):
    rng = np.random.default_rng(0)
    for source in sorted(tiny_flight(shared_folder).photos.iterdir())[:3]:
        with Image.open(source) as image:
            noise = Image.fromarray(rng.integers(256, size=(30, 40, 3), dtype=np.uint8))
            noise.resize((200, 150)).save(tmp_path / source.name, exif=image.info["exif"])
    with pytest.raises(InputError, match="overlap too little"):
        build_survey(tmp_path, tmp_path / "out")


def test_a_file_that_is_open_elsewhere_leaves_the_earlier_build_whole(tmp_path, monkeypatch):
    (draft := tmp_path / "draft").mkdir()
    for name in OUTPUTS:
        (tmp_path / name).write_text("old")
        (draft / name).write_text("new")
    move = Path.replace

    def refuse(source, target):
        if source == draft / "cameras.csv":
            raise PermissionError
        return move(source, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match="cameras.csv cannot be replaced"):
        move_all(draft, tmp_path)
    assert {(tmp_path / name).read_text() for name in OUTPUTS} == {"old"}
