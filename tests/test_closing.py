import numpy as np
import pytest

from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.geometry import unit
from cropviewer.ears.closing import close_scan, close_view
from cropviewer.ears.shapes import SHAPES
from cropviewer.formats.scans import read_scan
from tests.foreign import ForeignEar, see
from tests.own_crop import scan

MAIZE, ROUND = SHAPES["maize"], SHAPES["round"]
EAR = ForeignEar(0.2, 0.05, taper=0.4)


def sizes(ear):
    return ear.length_m, ear.width_m, ear.volume_m3 ** (1 / 3)


@pytest.mark.parametrize("axis", [(0, -1, 0), (0.6, 0.66, 0.45)])
def test_a_view_closes_to_the_ears_size_with_its_base_first(axis):
    ear = ForeignEar(0.16, 0.04, (0.1, 0, 0.8), tuple(unit(np.array(axis))), taper=0.4)
    body = close_view(*see(ear, np.random.default_rng(0)), MAIZE)
    assert sizes(body) == pytest.approx(sizes(ear), rel=0.03)
    spine = body.rings.mean(axis=1, keepdims=True)
    radii = np.linalg.norm(body.rings - spine, axis=-1).mean(axis=1)
    shares = np.array([0.2, 0.5, 0.8])
    found = np.interp(shares, spine[:, 0, 0] / body.length_m + 0.5, radii)
    assert found == pytest.approx(ear.radius(shares), abs=0.001)


@pytest.mark.parametrize("arc_deg", [360, 170])
def test_a_scan_closes_to_the_ears_size(arc_deg):
    assert sizes(close_scan(scan(EAR, arc_deg), MAIZE)) == pytest.approx(sizes(EAR), rel=0.02)


@pytest.mark.parametrize("arc_deg", [360, 180])
def test_a_bent_scan_keeps_its_bend_and_is_no_wider_for_it(arc_deg):
    ear, bend = ForeignEar(0.2, 0.04, taper=0, bluntness=2), np.radians(80)
    body = close_scan(scan(ear, arc_deg, bend_deg=80), MAIZE)
    reach = ear.length_m / bend
    chord = 2 * reach * np.sin(bend / 2)
    assert sizes(body) == pytest.approx((chord, *sizes(ear)[1:]), rel=0.025)
    spine = body.rings.mean(axis=1)[:, 1:]
    bow = np.linalg.norm(spine - spine[0], axis=1).max()
    assert bow == pytest.approx(reach * (1 - np.cos(bend / 2)), abs=0.003)


def test_round_fruit_closes_from_a_view_and_from_scans():
    lemon = ForeignEar(0.08, 0.06, taper=0, bluntness=2)
    view = close_view(*see(lemon, np.random.default_rng(0)), ROUND)
    for body in (view, close_scan(scan(lemon), ROUND), close_scan(scan(lemon, 180), ROUND)):
        assert sizes(body) == pytest.approx(sizes(lemon), rel=0.035)


def test_stray_points_do_not_lengthen_a_scan():
    points = scan(EAR)
    strays = points.mean(axis=0) + np.random.default_rng(0).uniform(-0.3, 0.3, (30, 3))
    assert sizes(close_scan(np.vstack([points, strays]), MAIZE)) == pytest.approx(sizes(EAR), 0.02)


NOISE = np.random.default_rng(0).uniform(-1, 1, (1500, 3))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "points",
    [NOISE * (0.1, 0.03, 0.03), NOISE * (0.1, 0.03, 0), NOISE * (0.1, 0, 0), NOISE * 0, NOISE[:9]],
    ids=["solid", "sheet", "line", "point", "few"],
)
def test_what_is_no_surface_of_an_ear_is_refused(points, shape):
    with pytest.raises(UnmeasurableError):
        close_scan(points, SHAPES[shape])


def test_a_cut_mask_is_refused():
    with pytest.raises(UnmeasurableError, match="several pieces"):
        close_view(*see(EAR, np.random.default_rng(0), [(0.4, 0.5)]), MAIZE)


def test_a_real_scan_of_a_banana(real_data):
    body = close_scan(read_scan(real_data / "captures/banana/scan.xyz"), MAIZE)
    assert body.length_m == pytest.approx(0.196, rel=0.02)
