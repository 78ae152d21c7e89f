"""What the window does when the disk, the folder or the files let it down."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date
from functools import partial
from unittest import mock

import pytest

from cropviewer.formats.layouts import write_layout
from cropviewer.project.database import BACKUP_NAME, FILE_NAME
from cropviewer.project.edits import change_settings
from cropviewer.project.field_edits import change_survey
from cropviewer.project.migrations import FORMAT
from tests.conftest import read_csv
from tests.mishaps import contents, full_disk, on_linux, read_only, rewrite_in_secret
from tests.releases import holds, released, stored
from tests.terraces import HEIGHTS_M, PLOTS, make_project, write_survey
from tests.window import chores


@pytest.fixture
def survey(tmp_path):
    return write_survey(tmp_path / "crop.las")


def shown_heights(app):
    app.wait(lambda: app.window.field.table.rows)
    return [
        row.get("height_m") and round(row["height_m"], 2) for row in app.window.field.table.rows
    ]


def delete_first_plot(app):
    app.click_map(PLOTS[0].middle)
    app.press("Del")
    app.settle()


@on_linux
def test_work_goes_on_once_a_full_disk_has_room_again(app, survey, tmp_path):
    project = make_project(tmp_path / "project", survey)
    app.drop(project)
    app.click_map(PLOTS[0].middle)
    with full_disk(1000):
        app.press("Del")
    assert "That was not saved" in app.problem and len(app.project.plots) == 4
    assert app.window.status.saved.text() == "Not saved"
    delete_first_plot(app)
    assert (len(app.project.plots), app.window.status.saved.text()) == (3, "Saved")

    write_survey(survey, scale=2)
    with full_disk(1000, app.window.session.background.lanes["field"].pid):
        app.press("F5")
        app.settle()
    assert "disk is full" in app.problem and shown_heights(app) == [None] * 3
    app.press("F5")
    app.settle()
    assert shown_heights(app) == [2 * one for one in HEIGHTS_M[1:]]


@on_linux
def test_a_read_only_project_is_shown_and_exported_but_not_edited(
    app, survey, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "own cache"))
    project = make_project(tmp_path / "archive", survey, measured=False)
    before = contents(project)
    with read_only(project):
        app.drop(project)
        assert "read-only" in app.problem and shown_heights(app) == HEIGHTS_M
        delete_first_plot(app)
        app.drop(write_survey(tmp_path / "later.las", scale=2))
        assert "That was not saved. This project is read-only" in app.problem
        assert (len(app.project.plots), len(app.project.surveys)) == (4, 1)
        assert app.window.status.saved.text() == "Read-only"
        app.export(tmp_path / "out")
    assert len(read_csv(tmp_path / "out/traits.csv")) == 4 and contents(project) == before


@on_linux
def test_a_table_that_is_open_in_excel_is_imported_but_not_replaced(app, survey, tmp_path):
    project, out = make_project(tmp_path / "project", survey), tmp_path / "out"
    write_layout(out / "plot_layout.csv", PLOTS[:1])
    write_layout(tmp_path / "layout.csv", PLOTS)
    before = contents(out)
    # Excel lets others read its file, and do nothing else.
    with read_only(out / "plot_layout.csv"), read_only(tmp_path / "layout.csv"):
        app.drop(project)
        delete_first_plot(app)
        app.drop(tmp_path / "layout.csv")
        assert list(app.project.plots.values()) == PLOTS
        with mock.patch("cropviewer.gui.dialogs.agrees", return_value=True):
            app.export(out)
    assert "plot_layout.csv cannot be replaced. Close it in Excel" in app.problem
    assert contents(out) == before


def test_a_moved_project_follows_its_survey_wherever_that_goes(app, survey, cli, tmp_path):
    (tmp_path / "deeper").mkdir()
    moved = make_project(tmp_path / "project", survey).rename(tmp_path / "deeper/project")
    app.drop(moved)
    assert not app.problem and app.project.surveys["crop"].place == "../../crop.las"
    renamed = survey.rename(tmp_path / "renamed.las")
    app.press("F5")
    app.settle()
    assert "Files are missing" in app.problem and shown_heights(app) == HEIGHTS_M
    app.drop(renamed)
    assert list(app.project.surveys) == ["crop"]

    # A command may read the project meanwhile. It sees the edit, and the change.
    delete_first_plot(app)
    rewrite_in_secret(renamed, write_survey(survey, scale=2).read_bytes())
    taller = [2 * one for one in HEIGHTS_M[1:]]
    assert cli("export", moved, "--out", tmp_path / "out") == (0, "")
    rows = read_csv(tmp_path / "out/traits.csv")
    assert [round(float(row["height_m"]), 2) for row in rows] == taller
    app.press("F5")
    app.settle()
    assert shown_heights(app) == taller


def test_undo_does_not_bring_back_the_heights_of_a_replaced_file(app, survey, tmp_path):
    app.drop(make_project(tmp_path / "project", survey))
    app.window.session.do(change_survey(app.project, "crop", "date", date=date(2026, 6, 1)))
    write_survey(survey, scale=2)
    app.press("F5")
    app.settle()
    app.press("Ctrl+Z")
    app.settle()
    assert app.project.surveys["crop"].date is None
    assert shown_heights(app) == [2 * height_m for height_m in HEIGHTS_M]


def test_a_worker_that_is_frozen_while_it_reads_does_not_block_an_edit(app, tmp_path):
    session, background = app.window.session, app.window.session.background
    session.open(tmp_path / "project", create=True)
    reading = partial(chores.read_slowly, app.project.folder / FILE_NAME)
    background.run("batch", reading, slot="reading", label="Starting")
    app.wait(lambda: background.activity("reading").share)
    background.run("batch", chores.linger, urgent=True)
    assert session.do(change_settings(app.project, "", ground_cut_m=0.1))


def test_a_newer_or_damaged_project_is_refused_and_the_open_one_stays(app, survey, tmp_path):
    project, newer = make_project(tmp_path / "project", survey), released(FORMAT, tmp_path)
    with closing(sqlite3.connect(newer)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = contents(newer.parent)
    app.drop(project)
    app.drop(newer.parent)
    assert "newer cropviewer" in app.problem and contents(newer.parent) == before
    delete_first_plot(app)

    app.window.session.open(tmp_path / "another", create=True)
    (project / FILE_NAME).write_bytes(b"")
    app.drop(project)
    assert f"is damaged. {BACKUP_NAME}" in app.problem and app.project.folder.name == "another"
    shutil.copy(project / BACKUP_NAME, project / FILE_NAME)
    app.drop(project)
    assert shown_heights(app) == HEIGHTS_M[1:]


def test_a_project_of_the_first_format_opens_whole(refusing_hub, app, ears, field, tmp_path):
    file = released(1, tmp_path)
    _, before = stored(file)
    app.drop(file)
    [ear], [plot] = app.window.ears.table.rows, app.window.field.table.rows
    assert (ear["plot_id"], ear["length_mm"]) == ("007", pytest.approx(200, rel=0.03))
    assert (plot["variety"], plot["height_m"]) == ("Bé 73", pytest.approx(0.894, abs=0.01))
    version, after = stored(file)
    # The files have new dates, and the methods have improved. All else is as it was.
    work = {n: t for n, t in before.items() if not n.endswith(("results", "captures", "surveys"))}
    assert version == FORMAT and holds(after, work)
    assert all(after[name].keys() == before[name].keys() for name in ("captures", "surveys"))
