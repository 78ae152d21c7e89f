import datetime
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from cropviewer.core.books import Entry, FieldBook, Reading
from cropviewer.core.checks import CaliperRow, Calipers
from cropviewer.core.cuts import Cuts
from cropviewer.core.ears import Click, Stroke, Tie
from cropviewer.core.errors import InputError, explain
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.lai import Sensing
from cropviewer.core.marking import Marking
from cropviewer.core.plots import Plot
from cropviewer.core.progress import silent
from cropviewer.core.readings import ReadingRow, Readings
from cropviewer.core.shift import Shift
from cropviewer.project import biomass_edits, check_edits, edits, field_edits, lai_edits
from cropviewer.project.migrations import FORMAT
from cropviewer.project.store import Project
from cropviewer.project.tables import Table
from cropviewer.project.tenancy import Tenancy
from cropviewer.workflows.export import export_project
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.rescans import rescan
from cropviewer.workflows.results import Results
from tests.conftest import read_csv
from tests.mishaps import on_linux, read_only
from tests.releases import holds, released, stored

READINGS = {"ruler": (Reading(datetime.date(2026, 7, 1), 0.5),)}
BOOK = FieldBook(
    "b", "plot", ("entry", "rep", "ruler"), {"007": Entry({"entry": "01", "rep": 1}, READINGS)}
)
PLOT = Plot("007", (500_000.123, 5_800_000.456), (500_004.0, 5_800_000.0), 1.5)
LAI = Readings("lai.csv", (ReadingRow(2, "007", 2.5, datetime.date(2026, 7, 1)),))
CUTS = Cuts(Readings("cuts.csv", (ReadingRow(2, "007", 412.5),)), "dry", 0.5)
PAINTED = Marking(480, 640, (Stroke(((320, 150), (320, 330)), 20, True),))


@pytest.fixture
def project(tmp_path):
    with closing(Project.open(tmp_path / "project", create=True)) as opened:
        yield opened


@pytest.fixture
def format_1(tmp_path):
    return released(1, tmp_path)


def contents(project):
    return {t.name: dict(t) for t in vars(project).values() if isinstance(t, Table)}


def on_disk(project):
    with closing(Project.open(project.folder)) as again:
        return contents(again)


def add(project, *paths):
    found, problems = scan(Inventory.of(project), paths, silent)
    project.apply(found.changes(project))
    return problems


def test_every_edit_is_saved_at_once_and_can_be_undone_and_redone(project, ears, field):
    add(project, ears / "captures", field / "bare.laz")
    history, states = edits.History(project), [contents(project)]
    for make in (
        lambda: field_edits.put_plots(project, [PLOT], "draw"),
        lambda: field_edits.rename_plots(project, {"007": "'; DROP TABLE plots; --"}, "rename"),
        lambda: field_edits.exclude(project, [Exclusion(PLOT)]),
        lambda: field_edits.align_survey(project, "bare", Shift(1, 2, 0.3)),
        lambda: field_edits.join_book(project, BOOK),
        lambda: lai_edits.switch_lai(project, True),
        lambda: lai_edits.set_sensing(project, "bare", Sensing("tripod", (500_000.123, 2.0, 1.7))),
        lambda: lai_edits.use_lai_model(project, "photos", "mine.safetensors"),
        lambda: lai_edits.put_readings(project, LAI),
        lambda: lai_edits.remove_readings(project, LAI.name),
        lambda: biomass_edits.put_cuts(project, CUTS),
        lambda: biomass_edits.use_biomass_model(project, "biomass.safetensors"),
        lambda: biomass_edits.remove_cuts(project, CUTS.name),
        lambda: field_edits.delete_plots(project, ["'; DROP TABLE plots; --"]),
        lambda: edits.pass_capture(project, "a"),
        lambda: edits.accept_ear(project, "a", PAINTED, Tie("1")),
        lambda: edits.accept_ear(project, "a", PAINTED),
        lambda: edits.set_husk(project, ["a#2"], "husked"),
        lambda: edits.delete_ear(project, "a#1"),
        lambda: check_edits.put_calipers(project, Calipers("t", (CaliperRow(2, "a", ear=1),))),
        lambda: check_edits.apply_calipers(project, True),
        lambda: check_edits.remove_calipers(project),
        lambda: check_edits.add_ball(project, "a", project.ears["a#2"].marking, 40),
        lambda: check_edits.add_ball(project, "b", PAINTED, 60),
        lambda: check_edits.apply_balls(project, ["1"], True),
        lambda: check_edits.remove_ball(project, "2"),
        lambda: edits.tie_captures(project, {"a": Tie(""), "b": Tie("2", "3")}),
        lambda: edits.change_settings(project, "ground", bare_soil="bare", ground_cut_m=0.1),
        lambda: field_edits.remove_survey(project, "bare"),
        lambda: edits.remove_captures(project, project.captures["a"].root),
    ):
        history.do(make())
        assert on_disk(project) == contents(project) != states[-1]
        states.append(contents(project))
    assert not project.balls
    for step, expected in ((history.undo, states[-2::-1]), (history.redo, states[1:])):
        for state in expected:
            step()
            assert on_disk(project) == state


def test_a_full_disk_loses_nothing(project):
    history = edits.History(project)
    history.do(field_edits.put_plots(project, [PLOT], "draw"))
    project._connection.execute("PRAGMA max_page_count = 1")
    many = [replace(PLOT, id=str(number)) for number in range(500)]
    with pytest.raises(sqlite3.Error) as failure:
        history.do(field_edits.put_plots(project, many, "import"))
    assert "disk is full" in explain(failure.value)
    assert on_disk(project)["plots"] == dict(project.plots) == {"007": PLOT}
    assert len(history.done) == 1


def test_a_plot_cannot_take_anothers_id(project):
    project.apply(field_edits.put_plots(project, [PLOT, replace(PLOT, id="8")], "").changes)
    with pytest.raises(InputError, match="already a plot 8"):
        field_edits.rename_plots(project, {"007": "8"}, "")


@pytest.mark.parametrize(("version", "tables"), [(1, 17), (2, 22), (3, 24), (4, 29)])
def test_a_released_project_opens_whole_and_can_be_edited(version, tables, tmp_path):
    file = released(version, tmp_path)
    was, before = stored(file)
    assert (was, len(before)) == (version, tables) and all(before.values())
    with closing(Project.open(file.parent)) as project:
        for table in (t for t in vars(project).values() if isinstance(t, Table)):
            read = {key: json.loads(table.codec.dump_json(table[key])) for key in table}
            assert holds(read, before.get(table.name, {})), table.name
        for shelf in project.plot_results, project.lai_results, project.biomass_results:
            read = {key: json.loads(shelf.codec.dump_json(one)) for key, one in shelf.entries()}
            assert holds(read, before.get(shelf.name, {})), shelf.name
        assert project.ties["a"] == Tie("007", "3") and project.ears["a#1"].husk == "husked"
        assert Results(project).field.lai.is_on == (version >= 3)
        project.apply([project.rejected.put("photo", (PAINTED.mask,))])
        project.apply(lai_edits.put_readings(project, LAI).changes)
        project.apply([project.cuts.put("more.csv", CUTS)])
    now, after = stored(file)
    assert now == FORMAT and holds(after, before)
    assert after["rejected"] and after["lai_readings"] and after["cuts"]


def test_a_released_projects_own_lai_column_keeps_its_name(tmp_path):
    export_project(released(2, tmp_path).parent, tmp_path / "out")
    [row] = read_csv(tmp_path / "out/traits.csv")
    assert [(name, row[name]) for name in row if "lai" in name] == [("lai", "2.5")]
    assert not (tmp_path / "out/lai.csv").exists()


def test_a_migration_that_fails_leaves_the_project_as_it_was(format_1):
    before, database = stored(format_1), sqlite3.connect(format_1, isolation_level=None)
    [pages] = database.execute("PRAGMA page_count").fetchone()
    database.execute(f"PRAGMA max_page_count = {pages + 3}")  # room for only the first new table
    with pytest.raises(sqlite3.Error, match="full"):
        Project(format_1.parent, database)
    assert stored(format_1) == before


@on_linux
def test_a_released_project_that_cannot_be_written_can_be_looked_at(format_1):
    with read_only(format_1.parent):
        tenancy = Tenancy.begin(format_1.parent)
    assert tenancy.is_read_only and list(tenancy.project.ears) == ["a#1"]
    tenancy.end(edited=False)
    assert stored(format_1)[0] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the project knows the PNG that Linux writes")
def test_exporting_a_released_project_leaves_its_file_untouched(format_1, ears, tmp_path):
    before = format_1.read_bytes()
    export_project(format_1.parent, tmp_path / "out")
    assert format_1.read_bytes() == before
    [ear] = read_csv(tmp_path / "out/ears.csv")
    assert float(ear["length_mm"]) == pytest.approx(200, rel=0.03)
    assert (ear["plot_id"], ear["variety"]) == ("007", "Bé 73")


def test_moved_files_are_known_by_their_content(project, ears, field, tmp_path):
    add(project, ears / "captures", field / "bare.laz")
    project.apply(edits.accept_ear(project, "b", PAINTED).changes)
    key = Results(project).ear_key(project.ears["b#1"])
    (ears / "captures").rename(tmp_path / "moved")
    (field / "bare.laz").rename(tmp_path / "renamed.laz")
    add(project, tmp_path / "moved", tmp_path / "renamed.laz")
    assert (list(project.captures), list(project.surveys)) == (["a", "b"], ["bare"])
    assert project.captures["b"].files(project.folder).depth == tmp_path / "moved/b_depth.png"
    assert Results(project).ear_key(project.ears["b#1"]) == key


def test_another_folder_with_the_same_names_does_not_replace_the_first(project, ears):
    shutil.copytree(ears / "captures", ears / "day2")
    add(project, ears / "captures", ears / "day2", ears / "captures")
    assert list(project.captures) == ["a", "b", "day2/a", "day2/b"]


def test_a_rescan_finds_a_depth_file_that_was_missing(project, ears):
    (ears / "captures/a_depth.png").rename(ears / "aside.png")
    add(project, ears / "captures")
    assert project.captures["a"].depth is None
    (ears / "aside.png").rename(ears / "captures/a_depth.png")
    project.apply(rescan(Inventory.of(project), silent).changes(project))
    assert project.captures["a"].depth is not None


def test_an_ear_that_waited_for_sam_is_undone_in_its_own_turn(project, ears):
    add(project, ears / "captures")
    history, clicked = edits.History(project), Marking(480, 640, (Click(320, 240),))
    waiting = edits.accept_ear(project, "a", clicked, Tie("1"))
    history.do(waiting)
    history.do(edits.accept_ear(project, "b", PAINTED))
    answered = clicked.with_answer(clicked.prompt, [PAINTED.mask])
    history.resolve(waiting.changes[0], edits.accept_ear(project, "a", answered))
    assert (list(project.ears), dict(project.waiting)) == (["a#1", "b#1"], {})
    history.undo()
    assert list(project.ears) == ["a#1"]
    history.undo()
    assert not (project.ears or project.waiting or project.ties)


def test_an_unreadable_result_does_not_lock_the_user_out(project):
    project.apply(field_edits.put_plots(project, [PLOT], "").changes)
    project._connection.execute("INSERT INTO ear_results VALUES ('key', '{')")
    assert on_disk(project)["plots"] == {"007": PLOT}


def test_an_unreadable_file_does_not_stop_its_folder(project, ears):
    (ears / "captures/a_depth.png").unlink()
    (ears / "captures/a_depth.png").mkdir()
    assert add(project, ears / "captures") == []
    assert list(project.captures) == ["a", "b"]


def test_a_running_check_does_not_bring_back_what_was_removed(project, ears, field):
    add(project, ears / "captures", field / "bare.laz")
    known = Inventory.of(project)
    project.apply(edits.remove_captures(project, project.captures["a"].root).changes)
    project.apply(field_edits.remove_survey(project, "bare").changes)
    assert rescan(known, silent).without_removed(known, project).changes(project) == ()


def test_export_does_not_replace_a_table_that_was_imported(project, field):
    (field / "plots.csv").write_text("the user's own")
    project.apply([edits.note_import(project, field / "plots.csv")])
    with pytest.raises(InputError, match="also an input"):
        export_project(project.folder, field)
    assert (field / "plots.csv").read_text() == "the user's own"
