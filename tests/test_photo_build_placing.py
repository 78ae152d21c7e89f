"""Placing, on blocks whose true shape is known."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from cropviewer.core.control import Control, KnownDistance
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.core.shots import Lens
from cropviewer.photos.sfm.optics import SENSOR, YOURS
from cropviewer.photos.sfm.pairs import choose_pairs
from tests.air import CROP_M, CRS, HEIGHT_M, LENS, ORIGIN, RTK, crop_height, fly, soil_shape

LONG = replace(LENS, fx=880, fy=880)  # what a camera's tags might wrongly say
CORNERS = [(-12, -14, 0), (12, -14, 0), (12, 14, 0), (-12, 14, 0), (1, 2, 0)]


def refix(air, name, **changes):
    air.tags[name] = replace(air.tags[name], fix=replace(air.tags[name].fix, **changes))


def test_a_straight_down_flight_keeps_its_focal_length_and_its_heights():
    air = fly()
    placed = air.placed()
    assert (placed.report.focal_px, placed.report.crs) == (800, CRS)
    assert crop_height(placed) == approx(CROP_M, rel=0.02)
    assert np.abs(air.misses(placed)).max() < 0.5
    assert placed.report.gps_horizontal_m == approx(0.3 * 2**0.5, rel=0.3)
    assert placed.report.reprojection_px == approx(0.22, abs=0.04)


def test_a_flying_height_corrects_a_focal_length_that_the_photos_cannot():
    air = fly(gps=RTK)
    wrong, right = air.placed(LONG), air.placed(LONG, flying_height_m=HEIGHT_M)
    assert wrong.report.reprojection_px == approx(right.report.reprojection_px, abs=0.01)
    assert crop_height(wrong) == approx(1.1 * CROP_M, rel=0.01)
    assert crop_height(right) == approx(CROP_M, rel=0.01)
    assert "flying height" in right.report.heights_from
    assert "-9% from what the photos' tags give" in right.report.notes[-1]


def test_a_jump_in_ordinary_gps_altitude_does_not_set_the_focal_length():
    air = fly(lines=6, along=8, gps=(0.3, 0.05), climb_m=25)
    for name, tags in air.tags.items():
        refix(air, name, altitude_m=tags.fix.altitude_m + int(name[0]) % 2, accuracy_m=(0.5, 0.3))
    assert air.placed().report.focal_px == 800


def test_a_lens_whose_corners_fold_back_still_has_true_rays_elsewhere():
    lens = Lens(5472, 3648, 3670, 3670, 2736, 1824, k1=-0.269, k2=0.115, k3=-0.041)
    pixels = np.array([[0.0, 0], [5472, 3648], [4500, 3000], [200, 1824]])
    assert np.abs(lens.rays(pixels)).max() < 2
    assert lens.pixels(lens.rays(pixels))[2:] == approx(pixels[2:], abs=0.1)


@pytest.mark.parametrize("flight", [{"tilt_deg": 20}, {"climb_m": 10}])
def test_a_flight_that_tilts_or_climbs_finds_its_own_focal_length(flight):
    placed = fly(gps=RTK, **flight).placed(LONG)
    assert placed.report.focal_px == approx(800, rel=0.005)
    assert crop_height(placed) == approx(CROP_M, rel=0.01)


def test_a_calibration_outranks_a_flying_height():
    report = fly(gps=RTK).placed(source=YOURS, flying_height_m=35).report
    assert (report.focal_px, round(report.flying_height_m)) == (800, HEIGHT_M)
    assert "35 m" in report.notes[0]


def test_a_flying_height_in_feet_is_refused():
    with pytest.raises(InputError, match="in metres"):
        fly().placed(flying_height_m=HEIGHT_M / 0.3048)


def test_tags_spoiled_by_resizing_are_caught_by_the_drones_own_height():
    air = fly()
    air.tags = {name: replace(one, height_m=HEIGHT_M) for name, one in air.tags.items()}
    with pytest.raises(InputError, match="Resizing"):
        air.placed(replace(LENS, fx=1600, fy=1600), SENSOR)


def test_rtk_flattens_a_dome_and_outweighs_the_fixes_that_lost_it():
    air = fly(gps=RTK)
    for name in "0-0.jpg", "0-1.jpg", "0-2.jpg":
        refix(air, name, altitude_m=air.tags[name].fix.altitude_m + 1, accuracy_m=(1.5, 1.5))
    placed = air.placed(parts=[air.block(dome=1e-3)])
    assert np.abs(air.misses(placed)).max() < 0.05
    assert abs(soil_shape(placed)[2]) < 0.03


def test_bad_fixes_are_named_and_move_nothing():
    air = fly()
    refix(air, "0-0.jpg", latitude=10)
    refix(air, "1-2.jpg", altitude_m=0)
    refix(air, "2-4.jpg", longitude=air.tags["0-1.jpg"].fix.longitude)
    placed = air.placed()
    assert placed.report.bad_fixes == ("0-0.jpg", "1-2.jpg", "2-4.jpg")
    assert np.abs(air.misses(placed)).max() < 0.6


@pytest.mark.parametrize(("slope", "pitch"), [(0, None), (0.1, -90), (0, 0)])
def test_one_straight_line_takes_its_roll_from_a_sensible_gimbal_or_the_ground(slope, pitch):
    placed = fly(lines=1, along=8, slope=slope, pitch=pitch).placed()
    assert soil_shape(placed)[0] == approx(slope, abs=0.015)


def test_both_parts_of_a_split_flight_are_placed_by_gps_and_one_without():
    air = fly(lines=1, along=16, gps=RTK)
    names = list(air.tags)
    parts = [air.block(names[:7]), air.block(names[11:])]
    placed = air.placed(parts=parts)
    assert (placed.report.parts, len(placed.report.placed)) == (2, 12)
    assert np.abs(air.misses(placed)).max() < 0.06
    assert [one.photo for one in placed.report.left_out] == names[7:11]

    air.tags = {name: replace(one, fix=None) for name, one in air.tags.items()}
    left = air.placed(parts=parts, flying_height_m=HEIGHT_M).report.left_out
    assert [one.photo for one in left if "separate part" in one.why] == names[11:]


def test_without_gps_a_distance_or_a_height_gives_metres_and_the_ground_gives_up():
    air = fly(gps=None)
    marked = KnownDistance(air.marks((-10, 0, 0)), air.marks((10, 0, 0)), 20)
    flown = KnownDistance("0-0", "0-4.JPG", 32)
    for given in {"distance": marked}, {"distance": flown}, {"flying_height_m": HEIGHT_M}:
        placed = air.placed(**given)
        assert crop_height(placed) == approx(CROP_M, rel=0.02)
        assert soil_shape(placed)[:2] == approx([0, 0], abs=0.005)
        assert np.percentile(placed.ties[:, 2], 30) == approx(0, abs=0.15)
        assert placed.report.crs == ""
    with pytest.raises(InputError, match="nothing gives a scale"):
        air.placed()


def test_with_no_focal_length_and_no_gps_a_height_and_a_distance_do():
    distance = KnownDistance("0-0.jpg", "0-4.jpg", 32)
    placed = fly(gps=None).placed(LONG, "", flying_height_m=HEIGHT_M, distance=distance)
    assert placed.report.focal_px == approx(800, rel=0.01)
    assert crop_height(placed) == approx(CROP_M, rel=0.02)


@pytest.mark.parametrize("gps", [(1, 1), None])
def test_control_points_put_the_survey_where_they_are(gps):
    air, shift = fly(gps=gps), (2, -3, 25)
    placed = air.placed(control=air.control(CORNERS, shift))
    assert np.abs(air.misses(placed) - shift).max() < 0.12
    assert max(abs(one.up_m) for one in placed.report.control) < 0.03
    assert (placed.report.scale_from, placed.report.crs) == ("control points", CRS)


def test_one_control_point_under_rtk_finds_the_focal_length_unless_its_datum_differs():
    air, lens = fly(gps=RTK), replace(LENS, fx=824, fy=824)
    same = air.placed(lens, control=air.control(CORNERS[-1:]))
    assert same.report.focal_px == approx(800, rel=0.003)
    assert "put down to the focal length" in same.report.notes[0]
    geoid = air.placed(control=air.control(CORNERS[-1:], (0, 0, 8)))
    assert geoid.report.focal_px == 800
    assert air.misses(geoid).mean(axis=0) == approx([0, 0, 8], abs=0.1)


def test_control_in_degrees_lands_in_utm():
    air = fly()
    points = air.control(CORNERS).points
    level = Frame(CRS).convert(ORIGIN[:2] + np.array(CORNERS)[:, :2], LONGITUDE_LATITUDE)
    points = tuple(
        replace(p, position=(*xy, ORIGIN[2])) for p, xy in zip(points, level, strict=True)
    )
    placed = air.placed(control=Control(points, LONGITUDE_LATITUDE))
    assert np.abs(air.misses(placed)).max() < 0.12


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda p: replace(p, position=np.add(p.position, (1, 0, 0))), "fault is in P2"),
        (lambda p: replace(p, position=np.add(p.position, (0, 0, 3))), "fault is in P2"),
        (lambda p: replace(p, position=np.take(p.position, [1, 0, 2])), "P2 is .* km from"),
        (lambda p: replace(p, marks=(replace(p.marks[0], x=90), *p.marks[1:])), "marks of P2"),
    ],
)
def test_a_slip_in_one_control_point_is_named(slip, cause):
    air = fly()
    first, second, *rest = air.control(CORNERS).points
    with pytest.raises(InputError, match=cause):
        air.placed(control=Control((first, slip(second), *rest), Frame(CRS)))


def test_an_upright_photo_gets_a_camera_for_its_own_pixels():
    air, lens = fly(gps=RTK), replace(LENS, cx=502, cy=372, p1=2e-4, p2=-3e-4)
    lying = air.placed(lens, YOURS).flight.shots[7]
    air.tags[lying.photo] = replace(air.tags[lying.photo], size=(1500, 2000))
    upright = air.placed(lens, YOURS).flight.shots[7]
    x, y = lying.pixels(ORIGIN + (9, -7, 1))
    assert upright.pixels(ORIGIN + (9, -7, 1)) == approx([2 * (750 - y), 2 * x], abs=1e-3)


def test_pairs_grow_with_the_photos_and_join_lines_that_are_far_apart():
    def pairs(lines):
        places = {f"{a}-{b}": np.array([10.0 * a, b]) for a, b in np.ndindex(lines, 40)}
        return choose_pairs(list(places), places)

    assert len(pairs(30)) < 1.3 * 10 * len(pairs(3))
    assert ("0-20", "1-20") in pairs(3)
