"""Simulated crops whose dry mass is known, and the trials that are made of them."""

import csv
from contextlib import closing

import laspy
import numpy as np
import pytest

from cropviewer.cli.app import run
from cropviewer.core.errors import InputError
from cropviewer.core.meshes import Mesh, Organ
from cropviewer.core.plots import Bounds, Plot
from cropviewer.project.store import Project
from cropviewer.simulate.cotton.design import Bush, Sowing
from cropviewer.simulate.cotton.plants import grow_bushes
from cropviewer.simulate.cotton.trial import CottonTrial
from cropviewer.simulate.maize.canopy import grow_plot
from cropviewer.simulate.maize.design import Maize
from cropviewer.simulate.maize.organs import tubes
from cropviewer.simulate.maize.trial import MaizeTrial
from cropviewer.simulate.maize.weighing import weigh
from cropviewer.simulate.masses import Masses
from cropviewer.simulate.soil import Soil
from cropviewer.simulate.stands import bush_stand, maize_stand, sward_stand
from cropviewer.simulate.surface import surface_cloud
from cropviewer.workflows.biomass_simulation import simulate_biomass
from tests.cotton import DATES, cotton_trial

FLAT = Soil(np.zeros((1, 4)), 0, 1, 0)
TINY = {"plots": 3, "dates": 1, "points_per_m2": 50, "length_m": 2}


def row_of(age, bush=None):
    """Five metres of cotton."""
    rng = np.random.default_rng(1)
    places, vigour = Sowing(gaps_per_m=0).sow(np.zeros(1), 5, rng)
    return grow_bushes(bush or Bush(), age, FLAT.under(places), vigour, rng)


def rows_in(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_a_cone_weighs_what_geometry_says_and_most_of_it_is_low():
    cone = tubes(np.zeros((1, 3)), np.array([[0, 0, 1.2]]), np.array([[0.05, 0]]))
    masses = Masses.of_tubes(cone, 200)
    assert masses.total_g == pytest.approx(200_000 * np.pi * 0.05**2 * 1.2 / 3, rel=1e-5)
    lower = masses.grams[masses.centers[:, 2] < 0.6].sum()
    assert lower == pytest.approx(7 / 8 * masses.total_g, rel=1e-5)


def test_a_blade_counts_only_as_far_as_it_hangs_over_the_plot():
    x, y = np.meshgrid([-0.05, 0, 0.05], np.linspace(0, 1, 11))
    masses = Masses.of_blades(np.stack([x, y, 0.75 * y], axis=-1)[None], 50)
    # 0.4 m of ground is under 0.5 m of a blade that is 0.1 m wide.
    assert masses.over(Plot("1", (0, -1.6), (0, 0.4), 1)) == pytest.approx(0.5 * 0.1 * 50 / 2)


def test_cotton_weighs_what_the_triangles_that_are_scanned_imply():
    bush, bushes = Bush(), row_of(1.6, Bush(leaf_life=9))  # so old that all its tissue is ripe
    leaf_g_m2 = 1000 * bush.leaf_thickness_m * bush.leaf_kg_m3
    leaf_g = bushes.mesh().blades.areas.sum() * leaf_g_m2
    assert bushes.leaves.masses().total_g == pytest.approx(leaf_g, rel=1e-3)
    lengths_m = np.ptp(bushes.bolls.mesh().vertices[:, 2].reshape(-1, 5), axis=1)
    bolls_g = 1000 * bush.boll_kg_m3 * (np.pi / 6 * lengths_m * (lengths_m / 1.25) ** 2).sum()
    assert bushes.bolls.masses().total_g == pytest.approx(bolls_g, rel=1e-3)


def test_late_in_the_season_cotton_gains_mass_in_its_bolls_but_no_height():
    young, cut_out, ripe = map(row_of, (0.275, 0.8, 1))
    heights_m = [np.quantile(each.leaves.centers[:, 2], 0.95) for each in (young, cut_out, ripe)]
    first, before, last = (each.masses().total_g / 5 for each in (young, cut_out, ripe))
    assert 0.2 < heights_m[0] < 0.32 and 0.85 < heights_m[2] < 1.05 * heights_m[1] < 1.15
    assert 30 < first < 60 and 900 < last < 1300 and last > 1.25 * before
    in_bolls = (ripe.bolls.masses().total_g - cut_out.bolls.masses().total_g) / 5
    assert in_bolls > 0.8 * (last - before)
    assert len(cut_out.mesh().triangles) / 5 < 2100


def test_a_plant_is_the_same_plant_on_a_later_date():
    trial = CottonTrial(1, 4)
    stems = [next(trial.ranges(date)).mesh for date in trial.dates[-2:]]
    earlier, later = (mesh.facets([Organ.STEM]).centers for mesh in stems)
    assert np.abs(earlier - later).max() < 0.01


def test_maize_leaves_weigh_by_their_area_and_ears_fill_without_growing():
    def grown(stage):
        maize = Maize.typical(stage, row_m=0.75, plants_per_m2=8)
        _, parts = grow_plot(maize, (0, 0), (1.5, 2), FLAT, np.random.default_rng(0))
        return parts, [masses.total_g for masses in weigh(parts, stage)]

    parts, grams = grown("R1")
    assert grams[0] / parts[0].mesh.blades.areas.sum() == pytest.approx(52, rel=0.01)
    assert 900 < sum(grams) / 3 < 1500
    assert grown("R6")[1][-1] > 1.5 * grown("R4")[1][-1]


@pytest.mark.parametrize("grow", [bush_stand, maize_stand, sward_stand])
def test_a_stand_has_its_mass_where_its_plants_are_and_crop_all_around(grow):
    rng = np.random.default_rng(2)
    for stand in (grow(rng) for _ in range(5)):
        plants = stand.mesh.vertices[stand.mesh.triangles[stand.mesh.organs != Organ.SOIL, 0]]
        centers = stand.masses.centers
        assert np.abs(centers.max(axis=0) - plants.max(axis=0)).max() < 0.25
        assert (centers[:, :2].max(axis=0) > stand.inner.width_m / 2).all()
        assert 3 < stand.masses.over(stand.inner) < 4000


def test_photos_see_a_skin_with_no_narrow_gap_and_no_thin_top():
    from cropviewer.simulate.lidar.tracing import Scene

    def slab(west, east, z):
        x, y = np.meshgrid([west, east], [-3, 3])
        return Mesh.of_sheets(np.stack([x, y, np.full((2, 2), z)], axis=-1)[None], Organ.BLADE)

    slabs = slab(-3, 3, 0), slab(-1, -0.03, 1), slab(0.03, 1, 1), slab(1.5, 1.53, 2)
    rng = np.random.default_rng(0)
    cloud = surface_cloud(Scene(Mesh.joined(slabs), 1), Bounds(-2, -2, 2, 2), 500, rng, 0.04, 0.01)
    x, _, z = cloud.T
    assert len(cloud) == pytest.approx(16 * 500, rel=0.02)
    assert np.abs(z[np.abs(x) < 0.8] - 1).max() < 0.06 and np.abs(z[x > 1.25]).max() < 0.06
    soil = z[np.abs(x) > 1.25]
    assert soil.std() == pytest.approx(0.01, rel=0.2)
    assert np.corrcoef(soil[1:], soil[:-1])[0, 1] > 0.6


@pytest.mark.parametrize(("kind", "plots"), [(CottonTrial, 96), (MaizeTrial, 80)])
def test_cuts_scatter_about_the_truth_as_square_metres_do(kind, plots):
    trial = kind(plots, 3)
    harvests = [h for grown in trial.ranges(trial.dates[4]) for h in grown.harvests.values()]
    exact, cut = np.array([(h.biomass_g_m2, h.cut_g_m2) for h in harvests]).T
    assert 0.12 < exact.std() / exact.mean() < 0.24
    assert np.mean(cut / exact) == pytest.approx(1, abs=0.04)
    assert 0.08 < np.std(cut / exact) < 0.16


@pytest.mark.parametrize(("sensor", "within_m"), [("lidar", 0.02), ("photos", 0.04)])
def test_the_ground_of_the_trial_is_found(shared_folder, tmp_path, sensor, within_m):
    files, out, trial = cotton_trial(shared_folder), tmp_path / "traits.csv", CottonTrial(16, 3)
    survey = files.surveys(sensor)[1]
    measure = ["plots", "measure", survey, "--plots", files.layout, "--out", out]
    assert run(list(map(str, measure)), None) == 0
    las = laspy.read(survey)
    assert las.header.parse_crs().to_epsg() == 32755
    points = las.xyz - trial.origin
    heights_m = points[:, 2] - trial.soil.level(points[:, 0], points[:, 1])
    for plot, row in zip(trial.plots, rows_in(out), strict=True):
        true_m = np.quantile(heights_m[plot.covers(points) & (heights_m > 0.05)], 0.95)
        assert float(row["height_m"]) == pytest.approx(true_m, abs=within_m)
        assert (row["plot_id"], row["date"], row["flags"]) == (plot.id, DATES[1], "")


def test_fewer_plots_dates_and_sensors_are_part_of_the_same_trial(shared_folder, tmp_path):
    whole = cotton_trial(shared_folder)
    made = simulate_biomass(tmp_path, plots=16, cuts=5, dates=1, points_per_m2=20, length_m=3)
    cuts = {(r["plot_id"], r["date"]): float(r["biomass_g_m2"]) for r in rows_in(made.cuts)}
    assert len(cuts) == 5 and cuts.items() <= whole.truth("cut_g_m2").items()
    assert rows_in(made.truth) == rows_in(whole.folder / "truth.csv")[-16:]
    assert made.plots == whole.plots


def test_the_papers_trial_has_six_varieties_four_times_and_a_seed_redraws_it():
    first, second = CottonTrial(), CottonTrial(seed=1)
    assert np.bincount(first.varieties).tolist() == [4] * 6
    assert (first.varieties != second.varieties).any()
    assert (len(first.dates), first.plots[0].area_m2) == (9, 26)


def test_a_folder_never_mixes_runs_or_loses_a_users_file(tmp_path):
    simulate_biomass(tmp_path / "ours", **TINY)
    simulate_biomass(tmp_path / "ours", seed=1, **TINY)
    with pytest.raises(InputError, match="would not match the new cuts"):
        simulate_biomass(tmp_path / "ours", sensors=["photos"], **TINY)
    (tmp_path / "cuts.csv").write_text("mine")
    with pytest.raises(InputError, match=r"cuts\.csv that was not simulated"):
        simulate_biomass(tmp_path, **TINY)
    assert (tmp_path / "cuts.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--crop rice", "Choose cotton or maize"),
        ("--sensor radar", "Choose lidar or photos"),
        ("--plots 0", "from 1 to 400 plots"),
        ("--cuts 25", "Cut from 1 to 24"),
        ("--dates 10", "from 1 to 9 dates"),
        ("--density nan", "points per m²"),
        ("--length 0.5", "from 2 to 20"),
        ("--seed -1", "0 or more"),
        ("--project --sensors lidar,photos", "one sensor"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, capsys, options, cause):
    assert run(["biomass", "simulate", "--out", str(tmp_path / "a"), *options.split()], None) == 1
    assert cause in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_the_trial_as_a_project_has_its_cuts_and_exports_its_truth(tmp_path):
    folder = tmp_path / "trial"
    options = "--project --crop Maize --plots 4 --cuts 2 --dates 2 --density 100"
    assert run(["biomass", "simulate", "--out", str(folder), *options.split()], None) == 0
    with closing(Project.snapshot(folder)) as project:
        [cuts] = project.cuts.values()
        assert (cuts.weight, len(cuts.readings.rows)) == ("dry", 4)
    assert run(["export", str(folder), "--out", str(tmp_path / "out")], None) == 0
    traits, truth = rows_in(tmp_path / "out" / "traits.csv"), rows_in(folder / "data" / "truth.csv")
    exported = {(r["plot_id"], r["date"], float(r["true_biomass_g_m2"])) for r in traits}
    assert exported == {(r["plot_id"], r["date"], float(r["biomass_g_m2"])) for r in truth}
    assert {row["variety"] for row in traits} == {"variety 1", "variety 2"}
