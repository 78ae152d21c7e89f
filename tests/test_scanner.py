"""The scanner, and the inversion of its gaps, on scenes whose answers are known from physics."""

from functools import cache

import laspy
import numpy as np
import pytest

from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds, Plot
from cropviewer.formats.clouds.scan_out import write_scan
from cropviewer.lai.airborne import beer_lambert
from cropviewer.lai.returns import CUT_M, Returns
from cropviewer.lai.station import Station
from cropviewer.lai.tiles import cut_tiles
from cropviewer.lai.tripod import FromTripod
from cropviewer.plots.grid import Grid, Raster
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.lidar.scanners import Airborne, Beam, Tripod
from cropviewer.simulate.lidar.tracing import Scene

LAI, SIDE_M, LAYER_M = 1.5, 8.0, (0.3, 1.3)
MIDDLE = Bounds(-1.5, -1.5, 1.5, 1.5)
# The mean shadow of a unit of leaf area, across a beam at that angle from the vertical.
G = {"spherical": lambda _: 0.5, "flat": np.cos, "upright": lambda t: 2 / np.pi * np.sin(t)}


def sheet(west, east, z_west, z_east=None, organ=Organ.BLADE):
    ends = (west, z_west), (east, z_west if z_east is None else z_east)
    return Mesh.of_sheets(np.array([[[(x, y, z) for x, z in ends] for y in (-30, 30)]]), organ)


SOIL = sheet(-30, 30, 0, organ=Organ.SOIL)


@cache
def turbid(leaves):
    """Small square leaves, placed at random in a layer over the soil."""
    rng, side_m = np.random.default_rng(1), 0.05
    count = round(LAI * SIDE_M**2 / side_m**2)
    normals = rng.normal(size=(count, 3))
    normals *= {"spherical": (1, 1, 1), "flat": (0, 0, 1), "upright": (1, 1, 0)}[leaves]
    first = np.cross(normals, rng.normal(size=(count, 3)))
    edges = np.stack([first, np.cross(normals, first)], axis=1)
    edges *= side_m / np.linalg.norm(edges, axis=2, keepdims=True)
    low, high = np.transpose([(-SIDE_M / 2, SIDE_M / 2)] * 2 + [LAYER_M])
    corners = np.indices((2, 2)).transpose(1, 2, 0) - 0.5
    squares = rng.uniform(low, high, (count, 1, 1, 3)) + np.einsum("ijk,nkx->nijx", corners, edges)
    return Scene(Mesh.joined([SOIL, Mesh.of_sheets(squares, Organ.BLADE)]))


def scan(scene, scanner, area=MIDDLE):
    scene = scene if isinstance(scene, Scene) else Scene(Mesh.joined(scene))
    return scene.scan(scanner, area, np.random.default_rng(2))


def returns_of(found, plot=None):
    x, y, z = found.points.T
    places = plot.along_across(x, y) if plot else (x, y)
    return Returns(*places, z, z, 1 / found.returns.astype(np.float32), np.abs(found.angle_deg))


@pytest.mark.parametrize("leaves", G)
@pytest.mark.parametrize("angle_deg", [0, 30, 55])
def test_random_leaves_obey_beer_lambert_from_the_air(leaves, angle_deg):
    found = scan(turbid(leaves), Airborne(Beam(), 3000, 2000, (angle_deg,), heading_deg=20))
    angle = np.radians(angle_deg)
    depth = -np.log(np.mean(found.points[:, 2] < 0.01))
    assert depth == pytest.approx(G[leaves](angle) * LAI / np.cos(angle), rel=0.05, abs=0.01)
    effective = LAI * G[leaves](angle) / 0.5
    assert beer_lambert(returns_of(found)) == pytest.approx(effective, rel=0.05, abs=0.02)


@pytest.mark.parametrize("angle_deg", [29.5, 39.3, 41])
def test_the_lai_holds_wherever_a_low_flights_angles_fall(angle_deg):
    found = scan(turbid("spherical"), Airborne(Beam(), 40, angles_deg=(angle_deg,)))
    assert beer_lambert(returns_of(found)) == pytest.approx(LAI, rel=0.05)


def test_gaps_from_two_flight_lines_and_shared_pulses_give_the_lai():
    wide = Beam(1.25e-4, returns=4, separation_m=0.1, threshold=0)
    found = scan(turbid("spherical"), Airborne(wide, angles_deg=(-10, 45)))
    assert found.returns.max() > 2
    assert beer_lambert(returns_of(found)) == pytest.approx(LAI, rel=0.1)


@pytest.mark.parametrize(
    ("position", "zeniths_deg", "sweep_deg"),
    [
        pytest.param((0.2, 0, 2.2), (0, 180), 180, id="above"),
        pytest.param((0.2, 0, 0.9), (0, 180), 180, id="inside"),
        pytest.param((-4.8, 0, 1.0), (0, 180), 180, id="beside"),
        pytest.param((0.2, 0, 0.9), (30, 140), 180, id="inside, with blind cones"),
        pytest.param((0.2, 0, 2.2), (0, 150), 180, id="above, with a blind cone"),
        pytest.param((0.2, 0, 1.7), (0, 180), 100, id="part of a turn"),
    ],
)
def test_a_tripods_tiles_recover_the_lai_of_random_leaves(position, zeniths_deg, sweep_deg):
    found = scan(turbid("spherical"), Tripod(Beam(), position, 0.75, zeniths_deg))
    x = max(position[0], -2.9)
    plot = Plot("", (x, -1.2), (x, 1.2), 2)
    offsets, every = found.points - np.float32(position), returns_of(found, plot)
    swept = np.abs(np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0]))) <= sweep_deg
    leafy = every.height > CUT_M
    station = Station.of(position, [(offsets[swept], every.share[swept], leafy[swept])])
    assert station.pulses_per_rad2 == pytest.approx(np.radians(0.75) ** -2, rel=0.02)
    grid = Grid.over(Bounds(0, -1, 2.4, 1), 0.1)
    view = FromTripod(station, plot, Raster(grid, np.zeros(grid.shape)))
    tiles = cut_tiles(plot, every[np.flatnonzero(swept & plot.covers(found.points))], view)
    lai, weights = np.transpose([(tile.beer_lambert, tile.weight_m2) for tile in tiles])
    assert np.average(lai, weights=weights) == pytest.approx(LAI, rel=0.1)


def test_a_pulse_that_an_edge_cuts_returns_from_both_surfaces():
    found = scan([SOIL, sheet(-30, 0, 1)], Airborne(Beam(1e-3, 4), pulses_per_m2=3000))
    (x, _, z), split = found.points.T, found.returns == 2
    radius_m = 79 * 1e-3
    assert 0.6 * radius_m < np.abs(x[split]).max() < radius_m
    assert found.returns[np.abs(x) < 0.5 * radius_m].min() == 2
    assert z[split] == pytest.approx(2 - found.number[split], abs=0.003)
    whole = [found.intensity[~split & side].mean() for side in (x < 0, x > 0)]
    shares = found.intensity[split] / np.take(whole, found.number[split] - 1)
    sums = np.bincount(found.pulse[split], shares)[np.bincount(found.pulse[split]) == 2]
    assert sums == pytest.approx(1, abs=0.01)

    first = scan([SOIL, sheet(-30, 0, 1)], Airborne(Beam(1e-3, 1), pulses_per_m2=3000))
    assert first.returns.max() == 1
    assert first.points[first.points[:, 0] < 0.5 * radius_m, 2].min() > 0.99


def test_surfaces_closer_than_a_pulse_is_long_give_one_return_between_them():
    found = scan([SOIL, sheet(-30, 0, 0.2)], Airborne(Beam(1e-3, 4, separation_m=0.3)))
    x, _, z = found.points.T
    assert found.returns.max() == 1
    assert np.all((z[np.abs(x) < 0.03] > 0.01) & (z[np.abs(x) < 0.03] < 0.19))


def test_intensity_falls_with_the_cosine_of_incidence():
    def intensity(slope_deg):
        rise = 3 * np.tan(np.radians(slope_deg))
        return scan([sheet(-3, 3, -rise, rise)], Airborne(Beam(), 3000, 50)).intensity.mean()

    assert [intensity(45), intensity(60)] == pytest.approx(
        intensity(0) * np.array([0.5**0.5, 0.5]), rel=0.01
    )


def test_noise_lies_along_the_beam_and_has_the_size_asked_for():
    found = scan([SOIL], Airborne(Beam(noise_m=0.02), 3000, angles_deg=(60,)))
    assert found.points[:, 2].std() == pytest.approx(0.02 * np.cos(np.radians(60)), rel=0.03)
    assert found.points[:, 2].mean() == pytest.approx(0, abs=0.0005)
    assert found.angle_deg == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize(("density", "angles_deg"), [(200, (0,)), (1000, (-30, 40))])
def test_the_density_is_that_asked_for(density, angles_deg):
    found = scan([SOIL], Preset("airborne", density, angles_deg).scanner())
    assert len(found.points) / 9 == pytest.approx(density, rel=0.03)


def test_a_tripod_sees_the_soil_out_to_its_range():
    found = scan([SOIL], Preset("tripod").scanner())
    below = (180 - np.degrees(np.arccos(-1.7 / 15))) / 0.5
    assert len(found.points) == round(below) * 720
    assert 14 < np.linalg.norm(found.points - (0, 0, 1.7), axis=1).max() < 15


def test_a_scan_comes_back_from_laz_with_its_pulses(tmp_path):
    found = scan([SOIL, sheet(-30, 0, 1)], Airborne(Beam(1e-3, 4), 80, 300, (-25,)))
    origin = 500_000.25, 5_800_000.5, 300
    write_scan(tmp_path / "é.laz", found, origin, "EPSG:32632")
    read = laspy.read(tmp_path / "é.laz")
    assert np.abs(read.xyz - origin - found.points).max() < 0.00051
    assert np.array_equal(read.return_number, found.number)
    assert np.array_equal(read.number_of_returns, found.returns)
    assert np.abs(read.scan_angle * 0.006 - found.angle_deg).max() < 0.004
    assert np.abs(read.intensity / 65535 - found.intensity).max() < 0.0001
    assert len(np.unique(read.gps_time)) == len(np.unique(found.pulse)) < len(found.pulse)
    assert read.header.parse_crs().to_epsg() == 32632


def test_a_scene_that_is_higher_than_the_flight_is_refused():
    with pytest.raises(InputError, match="Fly higher"):
        scan([SOIL, sheet(-1, 1, 12)], Airborne(height_m=10))
