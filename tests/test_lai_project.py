import datetime
import shutil
from contextlib import closing
from dataclasses import replace

import pyogrio.raw
import pytest
from python_calamine import CalamineWorkbook

from cropviewer.core.books import Entry, FieldBook
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.frames import Units
from cropviewer.core.lai import PlotLai, Sensing
from cropviewer.core.plots import PlotTraits
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.readings import read_lai_readings
from cropviewer.formats.table_kinds import table_kind
from cropviewer.learning.cards import shipped_model
from cropviewer.project import edits, field_edits, lai_edits
from cropviewer.project.store import Project
from cropviewer.workflows.export import export_project
from cropviewer.workflows.field import Field
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.lai import measure_lai
from cropviewer.workflows.outdated import outdated_results
from cropviewer.workflows.survey_imports import describe_surveys
from tests.conftest import read_csv
from tests.maize import TRIPOD, maize_field

pytestmark = pytest.mark.usefixtures("shared_surveys")

AIRBORNE, SCAN, PHOTOS = (f"{name}_2026-07-01" for name in ("airborne", "tripod", "photos"))
BOOK = FieldBook(
    "book.csv", "plot", ("variety", "LAI"), {"1": Entry({"variety": "B73", "LAI": 9.5})}
)


@pytest.fixture
def maize(shared_folder):
    return maize_field(shared_folder)


@pytest.fixture
def project(maize, tmp_path):
    """One plot in an airborne survey, with LAI on."""
    with closing(Project.open(tmp_path / "project", create=True)) as project:
        add(project, maize.airborne)
        do(project, field_edits.put_plots, maize.plots, "")
        do(project, lai_edits.switch_lai, True)
        yield project


def do(project, edit, *arguments, **values):
    project.apply(edit(project, *arguments, **values).changes)


def add(project, *paths):
    project.apply(scan(Inventory.of(project), paths, silent)[0].changes(project))
    for name in project.surveys:
        do(project, field_edits.align_survey, name, Shift())


def pretend_measured(project):
    for task in Field(project).lai.tasks.values():
        traits = project.plot_results.put(task.base.key, PlotTraits(points=100))
        project.apply([traits, project.lai_results.put(task.key, PlotLai(7.0, 6.0, 8.0))])


def row(project, survey=AIRBORNE):
    return Field(project).rows_of(project.plots["1"])[survey]


def use_model(project, kind, sensor):
    project.models.mkdir(exist_ok=True)
    shutil.copy(shipped_model(f"lai-{kind}"), project.models / "own.safetensors")
    do(project, lai_edits.use_lai_model, sensor, "own.safetensors")


def test_export_computes_lai_as_the_command_does_and_puts_it_in_every_table(
    project, maize, tmp_path, typed
):
    add(project, maize.photos, maize.tripod)
    do(project, field_edits.join_book, BOOK)
    do(project, lai_edits.put_readings, read_lai_readings(typed("plot,lai\n1,2\n1,3\n9,1\n")))
    out = tmp_path / "out"
    problems = " ".join(export_project(project.folder, out).problems)
    [alone] = measure_lai([maize.airborne], maize.layout, tmp_path / "alone.csv").rows
    flown, photos, scan = read_csv(out / "lai.csv")
    assert " ".join(flown) == (
        "plot_id survey date lai lai_low lai_high lai_beer_lambert flags model sensor "
        "lai_measured variety LAI_book"
    )
    assert flown.items() >= read_csv(tmp_path / "alone.csv")[0].items()
    assert alone["lai"] == pytest.approx(maize.lai["1"], rel=0.5)
    assert (flown["lai_measured"], flown["variety"], flown["LAI_book"]) == ("2.5", "B73", "9.5")
    assert [(r["lai"], r["flags"]) for r in (photos, scan)] == [
        ("", "no_pulses"),
        ("", "no_scanner"),
    ]
    assert f"{SCAN} has no LAI" in problems and "readings.csv line 4" in problems

    traits = read_csv(out / "traits.csv")
    assert (traits[0]["lai"], traits[0]["lai_model"]) == (flown["lai"], flown["model"])
    assert "no_pulses" in traits[1]["flags"] and float(traits[1]["height_m"]) > 0.3
    assert read_csv(out / "traits_wide.csv")[0][f"lai_{AIRBORNE}"] == flown["lai"]
    workbook = CalamineWorkbook.from_path(out / "tables.xlsx")
    sheet = workbook.get_sheet_by_name("lai", load_merged_cells=False).to_python()
    assert sheet[1][3] == alone["lai"]
    layer, _, _, columns = pyogrio.raw.read(out / "traits.gpkg", layer="traits")
    assert columns[list(layer["fields"]).index("lai")][0] == alone["lai"]
    explained = {entry["name"] for entry in read_csv(out / "dictionary.csv")}
    assert explained >= {*flown, *traits[0], "no_pulses", "no_scanner"}


CHANGES = {
    "plot": lambda p: do(p, field_edits.put_plots, [replace(p.plots["1"], width_m=2)], ""),
    "shift": lambda p: do(p, field_edits.align_survey, AIRBORNE, Shift(0.1)),
    "ground": lambda p: do(p, edits.change_settings, "", bare_soil=PHOTOS),
    "exclusion": lambda p: do(p, field_edits.exclude, [Exclusion(p.plots["1"])]),
    "sensor": lambda p: do(p, lai_edits.set_sensing, AIRBORNE, Sensing("photos")),
    "position": lambda p: do(p, lai_edits.set_sensing, AIRBORNE, Sensing("", TRIPOD)),
    "model": lambda p: use_model(p, "tripod", "airborne"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stale_lai_is_never_shown(project, maize, change):
    add(project, maize.photos)
    pretend_measured(project)
    assert row(project)["lai"] == 7 and not Field(project).lai.pending()
    CHANGES[change](project)
    assert row(project).get("lai") is None


def test_lai_waits_for_the_other_traits_and_for_the_user(project):
    assert not Field(project).lai.pending()
    [task] = Field(project).pending_plots()
    project.apply([project.plot_results.put(task.key, PlotTraits(points=100))])
    assert [waiting.base for waiting in Field(project).lai.pending()] == [task]
    do(project, lai_edits.switch_lai, False)
    assert not Field(project).lai.pending()


def test_a_missing_model_is_reported_and_no_other_takes_its_place(project, tmp_path):
    use_model(project, "airborne", "airborne")
    pretend_measured(project)
    (project.models / "own.safetensors").rename(tmp_path / "aside")
    project.apply(outdated_results(project))
    report = export_project(project.folder, tmp_path / "out")
    [exported] = read_csv(tmp_path / "out/lai.csv")
    assert (exported["lai"], exported["flags"]) == ("", "bad_model")
    assert "own.safetensors is missing" in report.problems[0]
    (tmp_path / "aside").rename(project.models / "own.safetensors")
    assert row(project)["lai"] == 7


def test_readings_of_several_files_go_to_their_surveys_and_bad_rows_keep_their_lines(
    project, maize, tmp_path
):
    def put(name, text):
        (tmp_path / name).write_text(f"plot_id,date,lai\n{text}")
        do(project, lai_edits.put_readings, read_lai_readings(tmp_path / name))

    add(project, maize.photos)
    do(project, field_edits.change_survey, PHOTOS, "", date=datetime.date(2026, 8, 1))
    put("a.csv", "1,2026-07-02,9\n")
    put("a.csv", "1,2026-07-02,1\n1,2026-07-02,-4\n")
    put("b.csv", "1,2026-07-02,2\n1,2026-07-31,4\n1,2026-07-16,3\n")
    assert [row(project, name)["lai_measured"] for name in (AIRBORNE, PHOTOS)] == [1.5, 4]
    bad = Field(project).lai.readings.bad_rows
    assert [(one.file, one.line) for one in bad] == [("a.csv", 3), ("b.csv", 4)]


def test_a_table_of_surveys_sets_what_it_says_and_keeps_the_rest(project, maize, typed):
    add(project, maize.tripod)
    table = typed(f"file,date,x,y,z,z_units\n{SCAN}.laz,,1,2,3,\n{AIRBORNE},2026-07-09,,,,ft\n")
    assert table_kind(table) == "table of surveys"
    before, history = dict(project.surveys), edits.History(project)
    described = describe_surveys(project.folder, table, list(before.values()))
    history.do(field_edits.describe_surveys(project, described, ""))
    flown, scan = project.surveys.values()
    assert (scan.date.day, scan.sensing.position) == (1, (1, 2, 3))
    assert (flown.date.day, flown.sensing) == (9, Sensing())
    assert (flown.coordinates.units, flown.coordinates.vertical_m) == (Units(vertical="ft"), 0.3048)
    history.undo()
    assert dict(project.surveys) == before
    assert table_kind(typed("plot,survey,date\n1,a,2026-07-01\n")) == "field book"
