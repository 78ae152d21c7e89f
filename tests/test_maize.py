"""The generator's settings do what they say, as measured on the triangles."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Organ
from cropviewer.core.plots import Plot
from cropviewer.core.stages import DAYS_FROM_SOWING
from cropviewer.simulate.maize.canopy import grow_canopy
from cropviewer.simulate.maize.design import STAGES, Maize
from cropviewer.simulate.maize.plants import expected_lai
from cropviewer.simulate.maize.season import Season
from cropviewer.simulate.maize.variety import Variety

AROUND = Plot("", (0, -8), (0, 8), 16)


def grown(stage="V13", **settings):
    return grow_canopy(Maize.typical(stage, **settings), (2.6, 3), np.random.default_rng(4))


def leaf_m2(canopy):
    return canopy.lai(AROUND) * AROUND.area_m2


def corners(canopy, organ):
    return canopy.mesh.vertices[canopy.mesh.triangles[canopy.mesh.organs == organ]]


def stems(canopy):
    """Each one's foot and top."""
    rings = canopy.mesh.vertices[np.unique(canopy.mesh.triangles[canopy.mesh.organs == Organ.STEM])]
    centers = rings.reshape(-1, 3, 7, 3)[:, :, :6].mean(axis=2)
    return centers[:, 0], centers[:, 2]


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_has_its_height_and_organs(stage):
    canopy = grown(stage, height_m=0.9 * STAGES[stage].height_m, variation=0)
    assert canopy.mesh.vertices[:, 2].max() == pytest.approx(canopy.maize.height_m, rel=0.06)
    assert np.mean(canopy.heights_m) == pytest.approx(canopy.maize.height_m, rel=0.03)
    assert (Organ.TASSEL in canopy.mesh.organs) == (stage == "VT" or stage[0] == "R")
    assert (Organ.EAR in canopy.mesh.organs) == (stage[0] == "R")
    assert list(STAGES) == list(DAYS_FROM_SOWING)


def test_a_blade_has_three_quarters_of_its_length_times_its_width():
    flat = {"leaf_twist_deg": 0, "leaf_wave": 0, "leaf_taper": 0, "variation": 0}
    canopy = grown(leaves=10, leaf_length_m=0.8, leaf_width_m=0.09, **flat)
    assert len(stems(canopy)[0]) == 4 * 10
    assert leaf_m2(canopy) == pytest.approx(40 * 10 * 0.75 * 0.8 * 0.09, rel=0.02)
    inner = Plot("", (0, -0.6), (0, 0.6), 1.3)
    assert canopy.lai(inner) == pytest.approx(5.13 * 10 * 0.75 * 0.8 * 0.09, rel=0.1)


def test_height_and_weeds_leave_the_lai_alone():
    short, tall, weedy = grown(height_m=1.2), grown(height_m=2.4), grown(weed_lai=0.5)
    assert leaf_m2(short) == pytest.approx(leaf_m2(tall), rel=0.01)
    assert leaf_m2(weedy) == leaf_m2(grown())
    assert weedy.mesh.facets([Organ.WEED]).areas.sum() == pytest.approx(0.5 * 2.6 * 3, rel=0.2)


def test_rows_and_density_are_those_asked_for():
    feet, _ = stems(grown(row_m=0.85, plants_per_m2=8, variation=0))
    assert np.unique(feet[:, 0].round(2)) == pytest.approx([-0.85, 0, 0.85], abs=0.01)
    assert np.diff(feet[:5, 1]) == pytest.approx(1 / (8 * 0.85), abs=0.002)


def test_straight_leaves_leave_the_stem_at_their_angle():
    plain = dict.fromkeys(("leaf_bend_deg", "leaf_twist_deg", "leaf_fold_deg", "leaf_wave"), 0)
    for angle_deg in 20, 60:
        canopy = grown(leaf_angle_deg=angle_deg, top_erectness=0, variation=0, **plain)
        a, b, c = corners(canopy, Organ.BLADE).transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        upward = np.abs(normals[:, 2]).sum() / np.linalg.norm(normals, axis=1).sum()
        assert np.degrees(np.arcsin(upward)) == pytest.approx(angle_deg, abs=1)


def test_aligned_leaves_reach_across_the_rows_or_along_them():
    def share_across(**settings):
        canopy = grown(rank_scatter_deg=5, **settings)
        blades = corners(canopy, Organ.BLADE).reshape(-1, 48 * 3, 3)
        reach = (blades[:, -1] - blades[:, 0])[:, :2] ** 2
        return reach[:, 0].sum() / reach.sum()

    assert share_across(alignment=1) > 0.9
    assert share_across(alignment=1, azimuth_deg=0) < 0.1
    assert share_across(alignment=0) == pytest.approx(0.5, abs=0.15)


def test_the_shares_asked_for_are_missing_lodged_and_dried():
    assert len(stems(grown(missing=0.25))[0]) == 30
    feet, tops = stems(grown(lodged=0.4))
    upright = (tops - feet)[:, 2] / np.linalg.norm(tops - feet, axis=1)
    assert np.sum(upright < np.cos(np.radians(25))) == 16
    canopy = grown(dried=0.5)
    dry, green = corners(canopy, Organ.DRY_BLADE), corners(canopy, Organ.BLADE)
    assert len(dry) / (len(dry) + len(green)) == pytest.approx(0.5, abs=0.05)
    assert dry[..., 2].mean() < green[..., 2].mean() - 0.5
    assert leaf_m2(canopy) < 0.9 * leaf_m2(grown())


def test_plants_stand_on_uneven_soil():
    canopy = grown(relief_m=0.3, ridge_m=0.1)
    feet, soil = stems(canopy)[0], corners(canopy, Organ.SOIL).reshape(-1, 3)
    under = soil[KDTree(soil[:, :2]).query(feet[:, :2])[1], 2]
    assert np.ptp(under) > 0.1
    assert np.abs(feet[:, 2] + 0.03 - under).max() < 0.06


def test_height_does_not_give_lai_away():
    rng = np.random.default_rng(0)
    stands = [Variety((0.2, 6)).draw(rng) for _ in range(80)]
    lai, heights = np.array([(expected_lai(stand), stand.height_m) for stand in stands]).T
    assert lai.min() < 0.5 and lai.max() > 5.5
    assert np.corrcoef(lai, heights)[0, 1] ** 2 < 0.4  # in the paper's scenes it is 0.98


def test_draws_keep_to_measured_limits():
    rng, variety = np.random.default_rng(0), Variety(limits={"V9": {"height_m": (0.9, 1.0)}})
    stands = [variety.draw(rng) for _ in range(5)]
    assert all(stand.stage == "V9" and 0.9 <= stand.height_m <= 1 for stand in stands)


def test_a_trial_has_the_same_plants_on_the_same_soil_all_season():
    season = Season(["V13", "V5"], 3, {"relief_m": 0.1, "missing": 0.2}, plot_m=(1.2, 1.5))
    (young, plots), (old, later) = map(season.grow, season.dates)
    assert plots == later and plots[0].width_m == 1.3
    assert np.array_equal(corners(young, Organ.SOIL), corners(old, Organ.SOIL))
    assert stems(young)[0] == pytest.approx(stems(old)[0], abs=0.002)
    assert all(old.lai(plot) > 3 * young.lai(plot) for plot in plots)


def test_a_size_that_is_set_is_reached_at_the_last_stage():
    season = Season(["V7", "V13"], 4, {"height_m": 3.5, "lodged": 0.5, "row_m": 0.8})
    for stage, height_m, lodged in ("V7", 1.3, 0), ("V13", 3.5, 0.5):
        stands = season.stands(stage)
        assert {(round(s.height_m, 6), s.lodged, s.row_m) for s in stands} == {
            (height_m, lodged, 0.8)
        }
        assert len({stand.plants_per_m2 for stand in stands}) == 4


def test_a_field_too_large_to_grow_is_refused():
    with pytest.raises(InputError, match="limit is 20,000"):
        grow_canopy(Maize(), (100, 100), np.random.default_rng(0))
