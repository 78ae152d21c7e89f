import datetime
import shutil
from contextlib import closing
from dataclasses import replace

import laspy
import numpy as np
import pyogrio.raw
import pytest
from python_calamine import CalamineWorkbook

from cropviewer.biomass import comparing
from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.books import Entry, FieldBook
from cropviewer.core.errors import CancelledError, InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.plots import PlotTraits
from cropviewer.core.progress import silent
from cropviewer.core.readings import ReadingRow
from cropviewer.core.shift import Shift
from cropviewer.formats.cuts import read_cuts
from cropviewer.project import biomass_edits, edits, field_edits
from cropviewer.project.store import Project
from cropviewer.workflows import biomass_fitting
from cropviewer.workflows.batch import TrialFiles
from cropviewer.workflows.biomass import predict_biomass
from cropviewer.workflows.biomass_fitting import Wishes
from cropviewer.workflows.biomass_project import fit_project, read_fit
from cropviewer.workflows.export import export_project, files_of
from cropviewer.workflows.field import Field
from cropviewer.workflows.updating import bring_up_to_date
from tests.conftest import read_csv
from tests.cotton import DATES, cotton_trial
from tests.reports import report_of
from tests.test_lai_project import add, do

pytestmark = pytest.mark.usefixtures("shared_surveys")

SURVEY, MODEL = f"cotton_{DATES[-1]}", "mine.safetensors"
BOOK = FieldBook(
    "book.csv", "plot", ("Biomass_g_m2", "cut_g_m2"), {"101": Entry({"Biomass_g_m2": 7})}
)


@pytest.fixture(scope="module")
def cotton(shared_folder):
    return cotton_trial(shared_folder)


@pytest.fixture(scope="module")
def fitted(cotton, tmp_path_factory):
    """The last survey. The cuts of the other dates, which come first, have no survey."""
    with closing(Project.open(tmp_path_factory.mktemp("fitted") / "p", create=True)) as project:
        add(project, cotton.surveys()[-1])
        do(project, field_edits.put_plots, cotton.plots, "")
        do(project, biomass_edits.put_cuts, replace(read_cuts(cotton.cuts), weight="dry"))
        fit = fit_project(
            project.folder, project.models / MODEL, Wishes(use="height", methods=["3dvi"])
        )
        do(project, biomass_edits.use_biomass_model, MODEL)
        return project.folder, fit


@pytest.fixture
def project(fitted, tmp_path):
    with closing(Project.open(shutil.copytree(fitted[0], tmp_path / "project"))) as project:
        yield project


def row(project):
    return Field(project).rows_of(project.plots["101"])[SURVEY]


def pretend_measured(project):
    field = Field(project)
    project.apply(
        project.plot_results.put(key, PlotTraits(points=100))
        for key in list(field.pending_plots().keys)
    )
    found = PlotBiomass(7.0, 6.0, 8.0)
    project.apply(project.biomass_results.put(t.key, found) for t in field.biomass.tasks.values())


def test_export_gives_biomass_as_the_command_does_in_every_table(project, cotton, tmp_path):
    do(project, field_edits.join_book, BOOK)
    out, alone = tmp_path / "out", tmp_path / "alone.csv"
    problems = " ".join(export_project(project.folder, out).problems)
    assert {path.name for path in out.iterdir()} == {*files_of(project)}
    predict_biomass(TrialFiles(cotton.surveys()[-1:], cotton.layout), project.models / MODEL, alone)
    first, by_command = read_csv(out / "biomass.csv")[0], read_csv(alone)[0]
    assert " ".join(first) == (
        "plot_id survey date biomass_g_m2 biomass_low_g_m2 biomass_high_g_m2 flags model "
        "biomass_basis cut_g_m2 Biomass_g_m2_book cut_g_m2_book"
    )
    assert list(first.values())[:9] == list(by_command.values())[:9]
    assert float(first["biomass_g_m2"]) == pytest.approx(cotton.truth()["101", DATES[-1]], rel=0.3)
    assert float(first["cut_g_m2"]) == cotton.truth("cut_g_m2")["101", DATES[-1]]

    traits, grams = read_csv(out / "traits.csv")[0], first["biomass_g_m2"]
    assert (traits["biomass_g_m2"], traits["Biomass_g_m2_book"]) == (grams, "7")
    assert traits["biomass_model"] == first["model"] and "was_cut" in traits["flags"]
    assert read_csv(out / "traits_wide.csv")[0][f"biomass_g_m2_{DATES[-1]}"] == grams
    workbook = CalamineWorkbook.from_path(out / "tables.xlsx")
    sheet = workbook.get_sheet_by_name("biomass", load_merged_cells=False).to_python()
    layer, _, _, columns = pyogrio.raw.read(out / "traits.gpkg", layer="traits")
    assert sheet[1][3] == columns[list(layer["fields"]).index("biomass_g_m2")][0] == float(grams)
    assert {entry["name"] for entry in read_csv(out / "dictionary.csv")} >= {*first, *traits}
    assert [int(r["line"]) for r in read_csv(out / "cuts_left_out.csv")] == list(range(2, 34))
    assert "These cuts were not used: cuts.csv line 2" in problems


CHANGES = {
    "plot": lambda p: do(p, field_edits.put_plots, [replace(p.plots["101"], width_m=1)], ""),
    "shift": lambda p: do(p, field_edits.align_survey, SURVEY, Shift(0.1)),
    "exclusion": lambda p: do(p, field_edits.exclude, [Exclusion(p.plots["101"])]),
    "date": lambda p: do(p, field_edits.change_survey, SURVEY, "", date=datetime.date(2026, 5, 1)),
    "no model": lambda p: do(p, biomass_edits.use_biomass_model, ""),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stale_biomass_is_never_shown(project, change):
    pretend_measured(project)
    assert row(project)["biomass_g_m2"] == 7 and not Field(project).biomass.pending()
    CHANGES[change](project)
    project.apply(
        project.plot_results.put(t.key, PlotTraits()) for t in Field(project).pending_plots()
    )
    assert "biomass_g_m2" not in row(project)


@pytest.mark.parametrize("change", [*CHANGES][:-1])
def test_a_change_to_what_the_fit_saw_asks_for_a_new_fit(project, change):
    do(project, edits.change_settings, "", ground_cut_m=0.2)
    assert not Field(project).biomass.doubts(SURVEY)
    CHANGES[change](project)
    [doubt] = Field(project).biomass.doubts(SURVEY)
    assert doubt.endswith("Fit it again.") and ("dates" in doubt) == (change == "date")
    assert ("cut_g_m2" in row(project)) == (change != "date")


def test_the_cut_beside_an_estimate_is_the_one_that_the_fit_took(project, cotton, tmp_path):
    """The cuts are 9 days after one survey, and a day before another that shows a hole in 101."""
    cloud, cut_on = laspy.read(cotton.surveys()[-1]), datetime.date(2026, 4, 12)
    holed = np.abs(cloud.xyz[:, :2] - project.plots["101"].middle).T < [[1], [0.4]]
    cloud.z = np.where(holed.all(axis=0), np.quantile(cloud.z, 0.2), cloud.z)
    cloud.write(tmp_path / "later_2026-04-13.laz")
    add(project, tmp_path / "later_2026-04-13.laz")
    cuts = project.cuts["cuts.csv"]
    rows = [replace(one, date=cut_on) for one in cuts.readings.rows[-16:]]
    rows[1] = replace(rows[1], value=10 * rows[1].value)
    do(
        project,
        biomass_edits.put_cuts,
        replace(cuts, readings=replace(cuts.readings, rows=(*rows,))),
    )
    fit_project(project.folder, project.models / MODEL, Wishes(["height"], within_days=9))

    field, later = Field(project), "later_2026-04-13"
    assert field.biomass.plots_cut(SURVEY)[0] == {"101"}
    assert field.biomass.plots_cut(later)[0] == {*project.plots} - {"101", "102"}
    shown = [
        field.rows_of(project.plots[plot])[survey].get("cut_g_m2")
        for plot in ("101", "102", "103")
        for survey in (SURVEY, later)
    ]
    assert shown == [rows[0].value, None, None, None, None, rows[2].value]
    assert [one.line for one in field.biomass.left_out] == [rows[1].line]


@pytest.mark.parametrize("stage", [comparing, biomass_fitting])
def test_a_network_that_fails_leaves_the_quick_methods(project, monkeypatch, stage):
    """It fails in the folds, or in learning from every cut."""
    real, errors = comparing.learner_of, [MemoryError, CancelledError]

    def failing(method, effort):
        if method == "pointnet":
            raise errors.pop(0)
        return real(method, effort)

    monkeypatch.setattr(comparing, "learner_of", lambda method, effort: real("3dpi", effort))
    monkeypatch.setattr(stage, "learner_of", failing)
    out, wishes = project.models / "other.safetensors", Wishes(["3dpi"], use="pointnet")
    fit_project(project.folder, out, wishes)
    kept = read_fit(out)
    assert kept.method == "3dpi" and [*kept.standings.estimates] == ["date_mean", "3dpi"]
    assert "PointNet failed, and is left out. The computer ran out of memory." in kept.notes[-1]
    with pytest.raises(CancelledError):
        fit_project(project.folder, out, wishes)


def test_biomass_waits_for_the_other_traits_whatever_their_ground_cut(project):
    do(project, edits.change_settings, "", ground_cut_m=0.2)
    assert not Field(project).biomass.pending()
    task = next(iter(Field(project).pending_plots()))
    project.apply([project.plot_results.put(task.key, PlotTraits(points=100))])
    assert [one.base.plot for one in Field(project).biomass.pending()] == [task.plot]


@pytest.mark.parametrize("harm", ["is missing", "is damaged"])
def test_a_missing_or_damaged_model_gives_flags_until_it_is_back(project, tmp_path, harm):
    path = project.models / MODEL
    intact = path.read_bytes()
    path.unlink()
    if harm == "is damaged":
        path.write_bytes(intact.replace(b'"dry\\"', b'"\\"   '))  # only its digest can tell
    report = export_project(project.folder, tmp_path / "out")
    found = {(r["biomass_g_m2"], r["flags"]) for r in read_csv(tmp_path / "out/biomass.csv")}
    assert found == {("", "bad_biomass_model")} and f"{MODEL} {harm}" in report.problems[0]
    bring_up_to_date(project, silent)
    path.write_bytes(intact)
    bring_up_to_date(project, silent)
    assert row(project)["biomass_g_m2"] > 500


def test_the_comparison_is_kept_and_a_change_of_the_cuts_is_noticed(project, fitted):
    kept, fit = read_fit(project.models / MODEL), fitted[1]
    assert kept.standings.scores[1:] == fit.standings.scores[1:]
    assert (kept.method, kept.left_out, kept.notes) == ("height", fit.left_out, fit.notes)

    cuts = project.cuts["cuts.csv"]
    rows = cuts.readings.rows
    for edited, changed in (rows[::-1], False), ((*rows, ReadingRow(99, "101", 5.0)), True):
        again = replace(cuts, readings=replace(cuts.readings, rows=edited))
        do(project, biomass_edits.put_cuts, again)
        assert bool(Field(project).biomass.outdated_fit) == changed
    do(project, biomass_edits.put_cuts, replace(cuts, weight="fresh"))
    assert "The biomass is dry, and this project's cuts are fresh." in Field(
        project
    ).biomass.doubts(SURVEY)
    do(project, biomass_edits.remove_cuts, "cuts.csv")
    with pytest.raises(InputError, match="no cuts"):
        fit_project(project.folder, project.models / "other.safetensors")


def test_the_report_has_the_comparison_and_says_when_it_is_outdated(project, fitted, cotton):
    do(project, field_edits.put_plots, [replace(project.plots["102"], width_m=1.8)], "")
    biomass, standings = report_of(project.folder).section("biomass"), fitted[1].standings
    assert standings.verdict in biomass.text and "Fit it again" in biomass.text
    [height] = (one for one in biomass.tables("MARE")[0] if one["Method"] == "Height")
    error = np.abs(standings.estimates["height"] - standings.cuts).mean()
    assert float(height["MAE (g/m²)"]) == round(error) and "in use" in height[""]
    first = biomass.tables("90% from")[0][0]
    low, grams, high, cut = (
        float(first[name].replace(",", ""))
        for name in ("90% from", "Dry biomass (g/m²)", "90% to", "Cuts")
    )
    assert low < grams < high and cut == round(cotton.truth("cut_g_m2")["101", DATES[-1]])
    assert grams == pytest.approx(cotton.truth()["101", DATES[-1]], rel=0.3)
