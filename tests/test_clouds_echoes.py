"""Return numbers and scan angles, from each format into the survey's cache."""

import laspy
import numpy as np
import pytest

from cropviewer.core.clouds import CloudFiles
from cropviewer.core.progress import silent
from cropviewer.plots.survey import prepare_survey

X = np.arange(600) * 0.01
Y = np.random.default_rng(0).uniform(0, 5, len(X)).round(3)
NUMBER, RETURNS = np.resize([[1, 1], [1, 2], [2, 2], [0, 0], [1, 0], [1, 1]], (len(X), 2)).T
SHARES = np.resize([1, 0.5, 0.5, 1, 1, 1], len(X))
ANGLES = np.resize([-30, 0, 12, 44], len(X))


def save_las(path, form, angles=ANGLES):
    las = laspy.create(point_format=form)
    las.header.scales = np.full(3, 0.001)
    las.x, las.y, las.z, las.return_number, las.number_of_returns = X, Y, X, NUMBER, RETURNS
    las["scan_angle" if form > 5 else "scan_angle_rank"] = np.rint(
        angles / (0.006 if form > 5 else 1)
    )
    las.write(path)


def save_table(path, header):
    rows = np.column_stack([X, Y, X, NUMBER, RETURNS, ANGLES])
    np.savetxt(path, rows, "%.3f", header=header, comments="")


def save_ply(path):
    names = *"xyz", "scalar_Return_Number", "scalar_Number_Of_Returns", "scalar_Scan_Angle_Rank"
    fields = "".join(f"property float {name}\n" for name in names)
    save_table(path, f"ply\nformat ascii 1.0\nelement vertex {len(X)}\n{fields}end_header")


def cached(path):
    survey = prepare_survey(CloudFiles((path,)), path.with_name("cache"), silent)
    points = survey.store.points(survey.store.runs)
    codes = points.echoes[np.argsort(points.x)]
    return survey.tally.shares(codes), survey.tally.angles_deg(codes)


WRITERS = {
    "old.las": lambda path: save_las(path, 1),
    "layered.laz": lambda path: save_las(path, 6),
    "a.ply": save_ply,
    "a.txt": lambda path: save_table(path, "X Y Z ReturnNumber NumberOfReturns ScanAngleRank"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_cache_keeps_shares_and_angles(tmp_path, name):
    WRITERS[name](tmp_path / name)
    shares, angles = cached(tmp_path / name)
    assert shares.tolist() == SHARES.tolist()
    assert angles.tolist() == np.abs(ANGLES).tolist()


def test_angles_that_are_all_zero_were_not_recorded(tmp_path):
    save_las(tmp_path / "a.las", 6, 0 * ANGLES)
    assert np.isnan(cached(tmp_path / "a.las")[1]).all()


def test_a_cache_from_before_echoes_were_kept_is_made_again(tmp_path):
    save_las(tmp_path / "a.las", 6)
    folder = prepare_survey(
        CloudFiles((tmp_path / "a.las",)), tmp_path / "cache", silent, echoes=False
    ).folder
    next(folder.glob("*.json")).rename(folder / "index.json")
    assert cached(tmp_path / "a.las")[0].tolist() == SHARES.tolist()
