"""`cropviewer biomass` on a small simulated trial of cotton, and on the real potato trial."""

import json
import shutil

import laspy
import numpy as np
import pytest
from filelock import FileLock

from cropviewer.biomass.comparing import Effort
from cropviewer.cli.app import run
from cropviewer.core.biomass import NETWORKS
from cropviewer.core.errors import CancelledError
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.biomass import fit_biomass
from cropviewer.workflows.biomass_comparison import Design, compare_biomass
from cropviewer.workflows.biomass_fitting import Wishes
from tests.accuracy import potato_r2
from tests.conftest import read_csv
from tests.cotton import DATES, cotton_trial

pytestmark = pytest.mark.usefixtures("shared_surveys")


@pytest.fixture
def cotton(shared_folder):
    return cotton_trial(shared_folder)


@pytest.fixture
def fitted(cotton, shared_folder):
    """The folder of a fit with the forest's model, in which plot 101 was not cut."""
    out = shared_folder / "cotton-fit"
    with FileLock(out.with_suffix(".lock")):
        if not out.exists():
            lines = [line for line in lines_of(cotton.cuts) if not line.startswith("101,")]
            cuts = saved(shared_folder / "cotton-cuts.csv", lines)
            options = "--plots", cotton.layout, "--cuts", cuts, "--out", out, "--weight", "dry"
            words = "biomass", "fit", *cotton.surveys(), *options, "--use", "forest"
            assert run(list(map(str, words)), None) == 0
    return out


@pytest.fixture
def predict(cli, cotton, fitted, tmp_path):
    def command(*surveys, layout=cotton.layout, model=fitted / "model.safetensors"):
        out = tmp_path / "predicted.csv"
        options = "--plots", layout, "--model", model, "--out", out
        code, told = cli("biomass", "predict", *surveys, *options)
        assert code == 0, told
        return read_csv(out), told

    return command


def lines_of(path):
    return path.read_text(encoding="utf-8-sig").splitlines()


def saved(path, lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def grams(rows):
    return np.array([float(row["biomass_g_m2"]) for row in rows])


def copied(source, to, keep=lambda cloud: slice(None), change=lambda cloud: None):
    cloud = laspy.read(source)
    cloud.points = cloud.points[np.arange(len(cloud.points))[keep(cloud)]]
    change(cloud)
    cloud.write(to)
    return to


def test_a_fit_writes_the_comparison_and_estimates_near_the_truth(cotton, fitted):
    table = {row["method"]: row for row in read_csv(fitted / "comparison.csv")}
    assert list(table) == ["date_mean", "height", "3dvi", "3dpi", "forest"]
    assert list(table["height"])[:5] == ["method", "mae", "mare", "rmse", "r2"]
    held_out = read_csv(fitted / "held_out.csv")
    misses = [float(row["by_3dvi_g_m2"]) - float(row["cut_g_m2"]) for row in held_out]
    assert float(table["3dvi"]["mae"]) == pytest.approx(np.abs(misses).mean(), abs=0.1)
    assert len(held_out) == 45 and len(read_csv(fitted / "comparison_by_date.csv")) == 15

    rows, truth = read_csv(fitted / "predictions.csv"), cotton.truth()
    assert len(rows) == 48 and {row["biomass_basis"] for row in rows} == {"dry"}
    known = np.array([truth[row["plot_id"], row["date"]] for row in rows])
    assert np.abs(grams(rows) / known - 1).mean() < 0.12
    for row in rows:
        low, own, high = (float(row[f"biomass{end}_g_m2"]) for end in ("_low", "", "_high"))
        assert 0.5 * own < low < own < high < 1.5 * own
        assert ("was_cut" in row["flags"]) == (row["plot_id"] != "101")
    card = read_card(fitted / "model.safetensors")
    assert card.id == rows[0]["model"]
    assert "--plots plots.csv" in card.command and str(cotton.folder) not in card.command


def test_the_saved_model_gives_the_fits_own_predictions(cotton, fitted, predict):
    assert predict(*cotton.surveys()) == (read_csv(fitted / "predictions.csv"), "")


@pytest.mark.parametrize("pattern", ["random", "every fourth"])
def test_thinning_to_a_quarter_hardly_changes_the_estimates(
    cotton, fitted, predict, tmp_path, pattern
):
    def keep(cloud):
        drawn = np.random.default_rng(0).random(len(cloud.points)) < 0.25
        return drawn if pattern == "random" else slice(None, None, 4)

    thin = [copied(survey, tmp_path / survey.name, keep) for survey in cotton.surveys()[1:]]
    rows, told = predict(*thin)
    assert not told
    changes = grams(rows) / grams(read_csv(fitted / "predictions.csv"))[16:] - 1
    assert np.abs(changes).mean() < 0.05 and abs(changes.mean()) < 0.03


def test_excluding_part_of_each_plot_does_not_shift_the_estimates(
    cotton, fitted, predict, tmp_path
):
    ends = [plot.to_world(np.array([[1.25, 0], [1.75, 0]])).ravel() for plot in cotton.plots]
    lines = [f"{n},{','.join(map(str, own))},2.2" for n, own in enumerate(ends)]
    holes = saved(tmp_path / "holes.csv", ["plot_id,x1,y1,x2,y2,width_m", *lines])
    rows, _ = predict(cotton.surveys()[-1], "--exclude", holes)
    changes = grams(rows) / grams(read_csv(fitted / "predictions.csv"))[32:] - 1
    assert abs(changes.mean()) < 0.03 and all("part_excluded" in row["flags"] for row in rows)


def test_what_the_cuts_did_not_cover_is_flagged(cotton, fitted, predict, tmp_path):
    last = cotton.surveys()[-1]

    def stretch(cloud):
        cloud.z = cloud.z + (cloud.z - np.quantile(cloud.z, 0.05)).clip(0.3) - 0.3

    (tmp_path / "tall").mkdir()
    cases = {
        "extrapolated_date": shutil.copy(last, tmp_path / "cotton_2026-04-20.laz"),
        "extrapolated_size": copied(last, tmp_path / "tall" / last.name, change=stretch),
        "other_sensor": cotton.surveys("photos")[-1],
    }
    for flag, survey in cases.items():
        rows, told = predict(survey)
        assert np.mean([flag in row["flags"] for row in rows]) > 0.8 and survey.stem in told
    usual = [
        row["flags"] for row in read_csv(fitted / "predictions.csv") if row["plot_id"] != "101"
    ]
    assert not any(flag in flags for flag in cases for flags in usual)


def test_a_surface_with_one_point_to_a_cell_is_not_taken_for_lidar(cotton, predict, tmp_path):
    def keep(cloud):
        return np.unique(np.floor(cloud.xyz[:, :2] / 0.1), axis=0, return_index=True)[1]

    photos = cotton.surveys("photos")[-1]
    rows, told = predict(copied(photos, tmp_path / photos.name, keep))
    assert np.mean(["other_sensor" in row["flags"] for row in rows]) > 0.5 and "deeply" in told


def test_a_survey_that_was_thinned_to_voxels_is_flagged(cotton, predict, tmp_path):
    def keep(cloud):
        return np.unique(np.floor(cloud.xyz / 0.12), axis=0, return_index=True)[1]

    survey = cotton.surveys()[0]
    rows, told = predict(copied(survey, tmp_path / survey.name, keep))
    assert np.mean(["other_thinning" in row["flags"] for row in rows]) > 0.8 and "voxels" in told


def test_a_failed_fit_leaves_the_earlier_one_whole(cotton, fitted, tmp_path):
    def cancel(share, doing):
        if share > 0.9:
            raise CancelledError

    out = shutil.copytree(fitted, tmp_path / "fit")
    few = saved(tmp_path / "cuts.csv", lines_of(cotton.cuts)[:17])
    with pytest.raises(CancelledError):
        files = TrialFiles(cotton.surveys()[:2], cotton.layout)
        fit_biomass(files, few, out, wishes=Wishes(["height"]), progress=cancel)
    assert all(path.read_bytes() == (fitted / path.name).read_bytes() for path in out.iterdir())


def test_a_model_carries_to_another_field_and_says_so(cotton, predict, tmp_path):
    def move(cloud):
        cloud.x = cloud.x + 5000

    lines = [
        f"{p.id},{p.start[0] + 5000},{p.start[1]},{p.end[0] + 5000},{p.end[1]},{p.width_m}"
        for p in cotton.plots
    ]
    layout = saved(tmp_path / "far.csv", ["plot_id,x1,y1,x2,y2,width_m", *lines])
    survey = copied(cotton.surveys()[-1], tmp_path / cotton.surveys()[-1].name, change=move)
    rows, _ = predict(survey, layout=layout)
    assert all("other_field" in row["flags"] and "was_cut" not in row["flags"] for row in rows)
    truth = [cotton.truth()[row["plot_id"], DATES[-1]] for row in rows]
    assert np.abs(grams(rows) / truth - 1).mean() < 0.12


def test_shuffled_cuts_give_the_dates_mean_and_the_command_says_why(cotton, tmp_path, capsys):
    rng, lines = np.random.default_rng(0), ["plot_id,date,biomass_g_m2"]
    for date in DATES:
        rows = [row for row in read_csv(cotton.cuts) if row["date"] == date]
        values = rng.permutation([row["biomass_g_m2"] for row in rows])
        lines += [f"{row['plot_id']},{date},{v}" for row, v in zip(rows, values, strict=True)]
    options = "--plots", cotton.layout, "--cuts", saved(tmp_path / "cuts.csv", lines)
    words = "biomass", "fit", *cotton.surveys("photos"), *options, "--out", tmp_path / "fit"
    assert run(list(map(str, words)), None) == 0
    assert "No method beats the date's mean" in capsys.readouterr().out
    assert {row["beats_date_mean"] for row in read_csv(tmp_path / "fit/comparison.csv")} == {"no"}
    rows = read_csv(tmp_path / "fit/predictions.csv")
    assert all("no_skill" in row["flags"] for row in rows) and len(set(grams(rows))) == 3


class TestHoles:
    """Twelve plots are cut on 20 February. The crop is flown on the 17th, and again after."""

    @pytest.fixture
    def fit(self, cli, cotton, tmp_path):
        cut, source = cotton.plots[:12], cotton.surveys()[1]

        def cut_out(cloud):
            places, z = np.column_stack([cloud.x, cloud.y]), np.array(cloud.z)
            for plot in cut:
                along, across = plot.to_local(places).T
                hole = (np.abs(along - 1.5) < 0.35) & (np.abs(across - 0.5) < 0.45)
                z[hole] = np.quantile(z[plot.covers(places)], 0.15)
            cloud.z = z

        def command(after, *options, holed=True, before=True):
            folder = tmp_path / str(len(list(tmp_path.iterdir())))
            folder.mkdir()
            later = folder / f"after_{after}.laz"
            surveys = [copied(source, later, change=cut_out) if holed else copied(source, later)]
            surveys += [copied(source, folder / "before_2026-02-17.laz")] if before else []
            lines = [f"{p.id},2026-02-20,{cotton.truth()[p.id, DATES[1]]}" for p in cut]
            cuts = saved(folder / "cuts.csv", ["plot_id,date,biomass_g_m2", *lines])
            files = "--plots", cotton.layout, "--cuts", cuts, "--out", folder / "fit"
            code, told = cli("biomass", "fit", *surveys, *files, "--methods", "height", *options)
            if code:
                assert not (folder / "fit").exists()
                return told
            used = read_csv(folder / "fit/held_out.csv")
            self.rows = read_csv(folder / "fit/predictions.csv")
            return [row["survey"].split("_")[0] for row in used]

        return command

    @pytest.mark.parametrize("after", ["2026-02-20", "2026-02-21"])
    def test_a_nearer_survey_that_shows_them_is_passed_over(self, fit, after):
        assert fit(after) == ["before"] * 12
        holed = [row for row in self.rows if "hole" in row["flags"].split(";")]
        assert len(holed) == 12 and all(row["survey"].startswith("after") for row in holed)

    def test_one_that_shows_none_is_used(self, fit):
        assert fit("2026-02-21", holed=False) == ["after"] * 12

    def test_with_no_other_survey_the_cuts_are_refused_with_the_cause(self, fit):
        assert "flown after the cut, and shows a hole" in fit("2026-02-21", before=False)
        assert fit("2026-02-21", "--cut-outside", before=False) == ["after"] * 12

    def test_excluding_them_makes_the_survey_good(self, fit, cotton, tmp_path):
        ends = [plot.to_world(np.array([[1, 0.5], [2, 0.5]])).ravel() for plot in cotton.plots[:12]]
        lines = [f"{n},{','.join(map(str, own))},1" for n, own in enumerate(ends)]
        holes = saved(tmp_path / "holes.csv", ["plot_id,x1,y1,x2,y2,width_m", *lines])
        assert fit("2026-02-21", "--exclude", holes, before=False) == ["after"] * 12


def test_every_row_that_is_left_out_is_listed_with_its_reason(cli, cotton, tmp_path):
    extra = ["999,2026-04-03,900", "101,2026-06-01,900", "102,2026-04-03,n/a"]
    lines = [
        line for line in lines_of(cotton.cuts) if DATES[0] not in line and DATES[1] not in line
    ]
    options = "--plots", cotton.layout, "--cuts", saved(tmp_path / "cuts.csv", lines + extra)
    code, told = cli("biomass", "fit", cotton.surveys()[-1], *options, "--out", tmp_path / "fit")
    left_out = read_csv(tmp_path / "fit/left_out.csv")
    assert code == 0 and [row["line"] for row in left_out] == ["18", "19", "20"]
    assert "no plot 999" in left_out[0]["reason"] and "59 days away" in left_out[1]["reason"]
    assert all(row["reason"] in told for row in left_out)


def test_a_slip_is_left_out_and_a_cut_with_no_survey_still_marks_its_plot(cli, cotton, tmp_path):
    cuts = {plot: value for (plot, date), value in cotton.truth().items() if date == DATES[2]}
    cuts["102"] *= 10
    lines = [f"{plot},{DATES[1 if plot == '101' else 2]},{value}" for plot, value in cuts.items()]
    table = saved(tmp_path / "cuts.csv", ["plot_id,date,biomass_g_m2", *lines])
    options = "--plots", cotton.layout, "--cuts", table, "--methods", "3dpi", "--out", tmp_path
    code, told = cli("biomass", "fit", cotton.surveys()[-1], *options)
    assert code == 0 and "line 3: Plot 102" in told and "Look for a slip" in told
    rows = read_csv(tmp_path / "predictions.csv")
    assert "was_cut" in rows[0]["flags"] and grams(rows)[1] < 0.13 * cuts["102"]


def test_what_is_not_a_whole_model_is_refused(cli, cotton, fitted, tmp_path):
    whole = (fitted / "model.safetensors").read_bytes()
    (tmp_path / "bent.safetensors").write_bytes(whole[:-300] + bytes([255] * 300))
    (tmp_path / "new.safetensors").write_bytes(whole.replace(b'"format\\": 1', b'"format\\": 9'))
    cases = {
        tmp_path / "bent.safetensors": "damaged",
        tmp_path / "new.safetensors": "newer cropviewer",
        shipped_model("canopy-bionet"): "not a biomass model",
        cotton.cuts: "not a cropviewer model",
    }
    for model, cause in cases.items():
        options = "--plots", cotton.layout, "--model", model, "--out", tmp_path / "out.csv"
        code, told = cli("biomass", "predict", cotton.surveys()[0], *options)
        assert code == 1 and cause in told and not (tmp_path / "out.csv").exists()


def test_a_fit_does_not_replace_its_own_cuts(cli, cotton, tmp_path):
    cuts = shutil.copy(cotton.cuts, tmp_path / "held_out.csv")
    options = "--plots", cotton.layout, "--cuts", cuts, "--out", tmp_path
    code, told = cli("biomass", "fit", *cotton.surveys(), *options)
    assert code == 1 and "also an input" in told and lines_of(cuts) == lines_of(cotton.cuts)


def test_suggested_plots_reach_both_ends_of_the_true_range(cli, cotton, tmp_path):
    options = "--plots", cotton.layout, "--count", 4, "--out", tmp_path / "next.csv"
    assert cli("biomass", "suggest", *cotton.surveys()[:2], *options) == (0, "")
    truth = {plot: value for (plot, date), value in cotton.truth().items() if date == DATES[1]}
    ranks = [sorted(truth, key=truth.get).index(r["plot_id"]) for r in read_csv(options[-1])]
    assert len(set(ranks)) == 4 and min(ranks) < 3 and max(ranks) > 12


def test_suggesting_needs_no_unit_to_know_which_plots_are_cut(cli, cotton, tmp_path):
    left = [row["plot_id"] for row in read_csv(cotton.layout)]
    cuts = "".join(f"{left.pop()},{DATES[1]},412\n" for _ in left[2:]) + f"{left[0]},{DATES[1]},\n"
    (tmp_path / "cuts.csv").write_text(f"plot,date,dry weight\n{cuts}")
    options = "--plots", cotton.layout, "--cuts", tmp_path / "cuts.csv", "--out", tmp_path / "n.csv"
    assert cli("biomass", "suggest", cotton.surveys()[1], *options) == (0, "")
    assert sorted(row["plot_id"] for row in read_csv(options[-1])) == left


def test_networks_follow_the_quick_methods_and_their_model_is_saved(cotton, predict, tmp_path):
    shown, files = [], TrialFiles(cotton.surveys()[1:], cotton.layout)
    wishes = Wishes(["height", "networks"], use="bionet", cut_outside=True)
    fit, report = fit_biomass(files, cotton.cuts, tmp_path, wishes=wishes, show=shown.append)
    assert [list(standings.estimates)[-1] for standings in shown] == ["height", *NETWORKS]
    baseline = fit.standings.score("date_mean").mare
    assert all(fit.standings.score(network).mare < baseline for network in NETWORKS)
    rows, _ = predict(*files.clouds, model=tmp_path)
    assert grams(rows) == pytest.approx(grams(report.rows), rel=1e-3)


def test_stopping_a_network_keeps_the_methods_that_are_done(cotton, tmp_path):
    files, wishes = TrialFiles(cotton.surveys()[2:], cotton.layout), Wishes(["height", "dgcnn"])
    fit, _ = fit_biomass(files, cotton.cuts, tmp_path, wishes=wishes, watch=lambda c: c.step > 1)
    assert list(fit.standings.estimates) == ["date_mean", "height"]
    assert "stopped before it had tried DGCNN" in " ".join(fit.card.notes)


def test_a_network_can_be_pretrained_and_then_trained_whole(cli, cotton, tmp_path):
    from safetensors.numpy import load_file

    start, sizes = tmp_path / "own.safetensors", ("--stands", 6, "--steps", 5)
    options = "--network", "pointnet", *sizes, "--work", tmp_path, "--out", start
    assert cli("biomass", "pretrain", *options)[0] == 0
    assert json.loads(start.with_suffix(".json").read_text())["subject"] == "canopies"
    wishes = Wishes(["pointnet"], "pointnet", effort=Effort(0, True, (start,)))
    files = TrialFiles(cotton.surveys()[2:], cotton.layout)
    fit_biomass(files, cotton.cuts, tmp_path, wishes=wishes)
    before, after = (
        load_file(path)["backbone.each.0.weight"]
        for path in (start, tmp_path / "model.safetensors")
    )
    assert 0 < np.abs(after - before).max() < 0.01


def test_the_comparison_scores_plots_that_were_not_cut(tmp_path):
    design = Design(plots=18, cuts=12, dates=2, length_m=2)
    found = compare_biomass(
        tmp_path, sensors=["lidar"], methods=["3dvi"], design=design, work=tmp_path
    )
    assert [row["method"] for row in found["methods"]] == ["date_mean", "3dvi", "chosen"]
    (uncut,) = read_csv(tmp_path / "uncut_plots.csv")
    assert uncut["n"] == "12" and uncut["crop"] == "simulated cotton"
    assert float(uncut["mare_of_truth"]) < 0.25 and float(uncut["cuts_covered"]) > 0.6


@pytest.mark.parametrize(("bare_soil", "least"), [(True, 0.28), (False, 0.25)])
def test_the_chosen_method_explains_real_potato_yields(real_data, tmp_path, bare_soil, least):
    assert np.mean(list(potato_r2(real_data, bare_soil, tmp_path).values())) >= least
