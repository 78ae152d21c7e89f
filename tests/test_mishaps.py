"""What the commands do when the disk, the folder or the files let them down."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from cropviewer.core.errors import CancelledError, InputError, explain
from cropviewer.core.progress import silent
from cropviewer.formats import geotiff_out
from cropviewer.formats.drafts import draft_in
from cropviewer.formats.files import whole_file
from cropviewer.formats.layouts import write_layout
from cropviewer.formats.xlsx_out import write_xlsx
from cropviewer.learning.cards import read_card, save_model, shipped_model
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.project import field_edits
from cropviewer.project.database import BACKUP_NAME, FILE_NAME
from cropviewer.project.migrations import FORMAT
from cropviewer.project.sources import Source
from cropviewer.project.store import Project
from cropviewer.project.tenancy import Tenancy
from cropviewer.workflows.ear_tasks import run_ear_tasks
from cropviewer.workflows.imports import Inventory, described_camera, scan
from cropviewer.workflows.rescans import rescan
from cropviewer.workflows.results import Results
from tests import test_loop
from tests.conftest import read_csv
from tests.mishaps import contents, full_disk, on_linux, open_in_excel, read_only, rewrite_in_secret
from tests.releases import released
from tests.terraces import HEIGHTS_M, PLOTS, make_project, write_survey


@pytest.fixture
def survey(tmp_path):
    return write_survey(tmp_path / "flights/crop.las")


@pytest.fixture
def project(survey, tmp_path):
    return make_project(tmp_path / "project", survey)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(cli, out):
    """Returns the exit code, and what was said."""
    return lambda project, *options: cli("export", project, "--out", out, *options)


def heights(out):
    return [round(float(row["height_m"]), 2) for row in read_csv(out / "traits.csv")]


def ear_size(out):
    [ear] = read_csv(out / "ears.csv")
    return float(ear["length_mm"]), float(ear["width_mm"])


def edit(folder, change):
    with closing(Project.open(folder)) as project:
        project.apply(change(project))


def delete_first_plot(project):
    return field_edits.delete_plots(project, ["p0"]).changes


def forget_results(project):
    return [project.plot_results.remove(key) for key, _ in project.plot_results.entries()]


def open_also(*paths):
    return lambda project: scan(Inventory.of(project), paths, silent)[0].changes(project)


@on_linux
def test_an_edit_on_a_full_disk_changes_nothing_and_can_be_made_again(project):
    many = [replace(PLOTS[0], id=str(number)) for number in range(2000)]
    before = (project / FILE_NAME).read_bytes()
    with closing(Project.open(project)) as opened:
        changes = field_edits.put_plots(opened, many, "").changes
        with full_disk(len(before) + 8192), pytest.raises(sqlite3.Error) as failure:
            opened.apply(changes)
        assert "free space" in explain(failure.value) and len(opened.plots) == 4
        assert (project / FILE_NAME).read_bytes() == before
        opened.apply(changes)
    with closing(Project.open(project)) as again:
        assert len(again.plots) == 2004


@on_linux
@pytest.mark.parametrize("lacking", ["room for the cache", "room for the last tables"])
def test_an_export_to_a_full_disk_keeps_the_earlier_one(lacking, project, export, out):
    export(project)
    before = contents(out)
    edit(project, delete_first_plot)
    if "cache" in lacking:
        edit(project, forget_results)
        shutil.rmtree(project / "cache")
    with full_disk(100_000):
        code, said = export(project)
    assert code == 1 and "disk is full" in said and said.count("\n") == 1
    assert contents(out) == before and not [*out.parent.rglob(".draft-*")]
    assert export(project) == (0, "") and heights(out) == HEIGHTS_M[1:]


def write_surface(path):
    with geotiff_out.surface_writer(path, geotiff_out.Sheet(0, 30, 0.1, (300, 300), "")) as write:
        write(0, 0, np.random.default_rng(0).random((100, 100), np.float32))


@on_linux
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("cloud.laz", write_survey),
        ("surface.tif", write_surface),  # GDAL would leave half of it, and say nothing
        ("plots.shp", partial(write_layout, plots=PLOTS * 20)),
        ("tables.xlsx", partial(write_xlsx, sheets={"a": (["n"], [{"n": 1}] * 900)})),
    ],
)
def test_each_librarys_writer_says_that_the_disk_is_full(name, write, tmp_path):
    (tmp_path / name).write_text("earlier")
    with full_disk(1000), pytest.raises(OSError) as failure:
        write(tmp_path / name)
    assert "disk is full" in explain(failure.value)
    assert list(contents(tmp_path).values()) == [b"earlier"]


@on_linux
def test_a_device_with_no_space_is_named_as_full(tmp_path):
    with pytest.raises(OSError) as failure, whole_file(tmp_path / "table.csv") as draft:
        draft.unlink()
        draft.symlink_to("/dev/full")
        draft.write_text("plot_id")
    assert explain(failure.value).startswith("The disk is full. Free") and not contents(tmp_path)


@on_linux
def test_training_on_a_full_disk_goes_on_from_its_last_checkpoint(tmp_path):
    train = partial(test_loop.train, checkpoint=Checkpoint(tmp_path / "run.safetensors", "run"))
    with pytest.raises(CancelledError):
        train(progress=test_loop.failing_at(10, CancelledError))
    before, steps = contents(tmp_path), []
    with full_disk(1000), pytest.raises(OSError) as failure:
        train(progress=test_loop.failing_at(20, CancelledError))
    assert "disk is full" in explain(failure.value) and contents(tmp_path) == before
    _, curves = train(watch=lambda curves: steps.append(curves.step))
    assert steps[0] == 10 and curves == test_loop.train()[1]


@on_linux
def test_a_read_only_project_is_measured_and_exported(survey, export, cli, out, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(out.parent / "own cache"))
    project = make_project(out.parent / "archive", survey, measured=False)
    before = contents(project)
    with read_only(project):
        assert export(project) == (0, "")
        code, said = cli("export", project, "--out", project / "tables")
    assert heights(out) == HEIGHTS_M and contents(project) == before
    assert code == 1 and "tables is read-only" in said


@on_linux
def test_an_output_that_cannot_be_written_is_refused_before_any_work(survey, cli, out):
    write_layout(out / "layout.csv", PLOTS)
    (out / "plots.csv").write_text("open in Excel")
    survey.write_text("Reading this would be another error.")
    command = "plots", "measure", survey, "--plots", out / "layout.csv", "--out", out / "plots.csv"
    with read_only(out / "plots.csv"):
        assert "plots.csv cannot be replaced. Close it in Excel" in cli(*command)[1]
    with read_only(out):
        assert "out is read-only" in cli(*command)[1]


@pytest.mark.parametrize("held", ["dictionary.csv", "traits_wide.csv", "clouds/crop/p3.laz"])
def test_a_table_that_is_open_in_excel_leaves_the_earlier_export_whole(held, project, export, out):
    export(project, "--clouds")
    before = contents(out)
    edit(project, delete_first_plot)
    with open_in_excel(out / held):
        code, said = export(project, "--clouds")
    assert code == 1 and f"{out / held} cannot be replaced. Close it in Excel" in said
    assert contents(out) == before
    assert export(project) == (0, "") and heights(out) == HEIGHTS_M[1:]


def test_a_table_that_only_an_earlier_export_wrote_is_pointed_out(project, export, out):
    out.mkdir()
    (out / "lai.csv").write_text("from when LAI was on")
    assert "Older than this export, and left as it was: lai.csv" in export(project)[1]


def test_a_second_writer_is_noticed_and_not_overwritten(project):
    with closing(Project.open(project)) as first:
        edit(project, delete_first_plot)
        with pytest.raises(InputError, match="Another program has changed project"):
            first.apply([first.plots.put("p0", PLOTS[1])])
    with closing(Project.open(project)) as again:
        assert list(again.plots) == ["p1", "p2", "p3"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be replaced")
def test_a_file_that_a_cloud_folder_swaps_takes_no_edit_into_the_void(project):
    with closing(Project.open(project)) as opened:
        shutil.copy(project / FILE_NAME, project / "synced").replace(project / FILE_NAME)
        with pytest.raises(sqlite3.Error) as failure:
            opened.apply(delete_first_plot(opened))
    assert "moved or replaced while open" in explain(failure.value)


def test_only_a_living_window_holds_a_project(project, export, out, tmp_path):
    held = Tenancy.begin(project)
    with pytest.raises(InputError, match="open in another window"):
        Tenancy.begin(project)
    assert export(project) == (0, "")
    copy = shutil.copytree(project, tmp_path / "copy")
    for name in "window.lock", "project.lock":  # as Qt left it on a computer that crashed
        (copy / name).write_text("4242\npython\nanother-laptop\n")
    Tenancy.begin(copy).end(edited=False)
    held.end(edited=False)
    Tenancy.begin(project).end(edited=False)


def test_only_the_drafts_of_writers_that_have_gone_are_deleted(project):
    folder, ours = project / "cache/surveys", draft_in(project).name
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as gone:
        dead = ours.replace(f"-{os.getpid()}-", f"-{gone.pid}-")
    elsewhere, forgotten = ".draft-00000000-7-0000000a", ".draft-00000000-7-0000000b"
    kept = {ours, elsewhere, ".draft-of-my-thesis"}
    for name in *kept, dead, forgotten:
        (folder / name).mkdir()
        (folder / name / "points.bin").touch()
    os.utime(folder / forgotten, (0, 0))
    Tenancy.begin(project).end(edited=False)
    assert {path.name for path in folder.glob(".draft-*")} == kept


@pytest.mark.parametrize("name", ["points.bin", "grids.npz", "index-2.json"])
def test_a_cache_that_was_copied_in_part_is_made_again(name, project, export, out, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    [file] = copy.glob(f"cache/surveys/*/{name}")
    file.write_bytes(file.read_bytes()[:100])
    edit(copy, forget_results)
    assert export(copy) == (0, "") and heights(out) == HEIGHTS_M


def test_a_project_that_moves_finds_its_files_wherever_they_stayed(ears, export, out, tmp_path):
    make_project(tmp_path / "a/project", write_survey(tmp_path / "a/crop.las"), ears, False)
    (tmp_path / "b").mkdir()
    (tmp_path / "a").rename(tmp_path / "b/é 1")  # the survey comes along, and the captures stay
    assert export(tmp_path / "b/é 1/project") == (0, "")
    assert heights(out) == HEIGHTS_M and ear_size(out) == pytest.approx((200, 50), rel=0.03)


def test_a_survey_that_is_left_behind_is_known_only_by_its_content(project, survey, export, out):
    (out.parent / "deeper").mkdir()
    moved = project.rename(out.parent / "deeper/project")
    assert export(moved) == (0, "")
    write_survey(survey, scale=2)
    code, said = export(moved)
    assert code == 0 and "Files are missing" in said and "crop.las" in said
    assert heights(out) == HEIGHTS_M
    edit(moved, open_also(write_survey(out.parent / "renamed.las")))
    assert export(moved) == (0, "") and heights(out) == HEIGHTS_M


@pytest.mark.parametrize("opened", ["moved/captures", "moved"])
def test_a_described_camera_moves_with_its_captures(opened, ears, export, out, tmp_path):
    own, project = ears / "captures/intrinsics.json", tmp_path / "project"
    with whole_file(described_camera(project, own.parent)) as right:
        shutil.copyfile(own, right)
    own.write_text(json.dumps(json.loads(own.read_text()) | {"fx": 600, "fy": 600}))
    make_project(project, ears=ears, measured=False)
    ears.rename(tmp_path / "moved")
    edit(project, open_also(tmp_path / opened))
    assert export(project) == (0, "") and ear_size(out) == pytest.approx((200, 50), rel=0.03)


@pytest.mark.parametrize("tiled", [False, True])
def test_a_survey_that_changes_is_measured_again(tiled, survey, export, out, tmp_path):
    project = make_project(tmp_path / "project", survey.parent if tiled else survey)
    rewrite_in_secret(survey, write_survey(tmp_path / "taller.las", scale=2).read_bytes())
    assert export(project) == (0, "") and heights(out) == [2 * one for one in HEIGHTS_M]
    rewrite_in_secret(survey, bytes(survey.stat().st_size))
    export(project)
    assert {(r["height_m"], r["flags"]) for r in read_csv(out / "traits.csv")} == {
        ("", "bad_survey")
    }


def test_a_capture_that_changes_is_measured_again(ears, export, out, tmp_path):
    depth, photo = ears / "captures/a_depth.png", ears / "captures/a_color.png"
    Image.fromarray((np.array(Image.open(depth)) * 1.1).astype(np.uint16)).save(
        out.parent / "d.png"
    )
    near, far = (file.read_bytes().ljust(400_000, b"\0") for file in (depth, out.parent / "d.png"))
    depth.write_bytes(near)
    project = make_project(tmp_path / "project", ears=ears)
    rewrite_in_secret(depth, far)
    export(project)
    assert ear_size(out) == pytest.approx((220, 55), rel=0.03)

    camera = ears / "captures/intrinsics.json"
    depth.write_bytes(near)
    for file, flag in (camera, "bad_capture"), (photo, "photo_changed"):
        rewrite_in_secret(file, file.read_bytes()[::-1])
        export(project)
        assert [(r["length_mm"], r["flags"]) for r in read_csv(out / "ears.csv")] == [("", flag)]


def test_what_is_read_from_a_changed_file_is_not_kept_under_the_old_ones_key(ears, survey, out):
    folder = make_project(out.parent / "project", survey, ears, measured=False)
    write_survey(survey, scale=2)
    shutil.copy(ears / "masks/a.png", ears / "captures/a_color.png")
    with closing(Project.open(folder)) as project:  # as in a window that has not looked again
        with pytest.raises(InputError, match="crop.las has changed since"):
            Results(project).field.files["crop"].open()
        [ear] = run_ear_tasks([Results(project).ear_task(project.ears["a#1"])], silent).values()
    assert ear.measurement is None and "a_color.png has changed since" in ear.problem
    assert not [*folder.rglob("points.bin")]


def test_a_model_file_that_changes_measures_again(ears, export, out, tmp_path):
    project, shipped = (
        make_project(tmp_path / "project", ears=ears, measured=False),
        shipped_model("maize"),
    )
    card, weights, file = read_card(shipped), load_file(shipped), project / "models/own.safetensors"

    def model(path, factor):
        settings = card.settings | {"margin_factors": [factor, factor]}
        return save_model(path, weights, replace(card, settings=settings))

    def margin():
        [ear] = read_csv(out / "ears.csv")
        return ear["model"], float(ear["length_high_mm"]) - float(ear["length_low_mm"])

    model(file, 2.0)
    edit(project, lambda opened: [opened.options.put("model", file.name)])
    export(make_project(project))
    _, narrow = margin()
    other = model(tmp_path / "other.safetensors", 4.0)
    rewrite_in_secret(file, (tmp_path / "other.safetensors").read_bytes())
    export(project)
    assert margin() == (other.id, pytest.approx(2 * narrow, rel=0.05))


@pytest.mark.parametrize(
    "newer", [f"PRAGMA user_version = {FORMAT + 1}", "INSERT INTO settings VALUES ('new', '1')"]
)
def test_a_newer_project_is_refused_and_untouched(newer, export, out, tmp_path):
    file = released(FORMAT, tmp_path)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(newer)
    before = file.read_bytes()
    assert export(file.parent) == (
        1,
        "Error: old was saved by a newer cropviewer. Upgrade to open it.\n",
    )
    with pytest.raises(InputError, match="newer cropviewer"):
        Tenancy.begin(file.parent, create=True)
    assert file.read_bytes() == before and not out.exists()


def test_a_snapshot_lets_the_window_save_between_its_results(project, monkeypatch):
    connect, saved = sqlite3.connect, []

    def watched(name, **options):
        def save(statement):
            if statement.startswith("REPLACE INTO main.plot_results"):
                with closing(connect(project / FILE_NAME, timeout=0)) as window, window:
                    window.execute("DELETE FROM plots")
                saved.append(statement)

        database = connect(name, **options)
        database.set_trace_callback(save)
        return database

    monkeypatch.setattr("cropviewer.project.database._RESULTS_A_TURN", 3)
    monkeypatch.setattr(sqlite3, "connect", watched)
    with closing(Project.snapshot(project)) as copy:
        assert list(copy.plots.values()) == PLOTS and len(list(copy.plot_results.entries())) == 4
    assert len(saved) == 2


def test_one_damaged_result_is_computed_again_and_spoils_no_other(project, export, out):
    with closing(sqlite3.connect(project / FILE_NAME)) as database, database:
        database.execute("UPDATE plot_results SET record = CAST(x'7bff7d' AS TEXT) WHERE rowid = 2")
    with closing(Project.open(project)) as opened:
        assert len(Results(opened).trait_values("crop", "height_m")) == 3
    assert export(project) == (0, "") and heights(out) == HEIGHTS_M


def test_a_survey_that_is_busy_for_a_moment_keeps_its_results(project, monkeypatch):
    def busy(files):
        raise PermissionError

    monkeypatch.setattr("cropviewer.workflows.survey_imports.read_header", busy)
    with closing(Project.open(project)) as opened:
        assert rescan(Inventory.of(opened), silent).surveys == dict(opened.surveys)


def test_an_orthophoto_stays_with_its_survey_and_is_missed_when_it_goes(project, survey, tmp_path):
    (photo := survey.parent / "colours/july.tif").parent.mkdir()
    photo.write_bytes(b"a picture")
    chosen = {"orthophoto": Source.of(photo, project)}
    edit(project, lambda opened: field_edits.change_survey(opened, "crop", "", **chosen).changes)
    (tmp_path / "archive").mkdir()
    with closing(Project.open(project.rename(tmp_path / "archive/project"))) as moved:
        found = rescan(Inventory.of(moved), silent)
        assert found.surveys["crop"].orthophoto.locate(moved.folder) == photo and not found.missing
        photo.unlink()
        assert [path.name for path in rescan(Inventory.of(moved), silent).missing] == ["july.tif"]


def lose_a_row(whole):
    """The page of plots claims one row fewer, as if it were from before the last edit."""
    page = whole.index(b'{"id":"p1"') // 4096 * 4096
    return whole[: page + 4] + bytes([whole[page + 4] - 1]) + whole[page + 5 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: bytes(4096) + whole[4096:],
        lambda whole: whole.replace(b'"width_m"', b'"wi\xffth_m"'),
        lambda whole: whole.replace(b'"start":[', b'"start":{'),
        lose_a_row,
    ],
)
def test_a_damaged_project_is_refused_and_its_backup_takes_its_place(damage, survey, export, out):
    project = make_project(out.parent / "project", survey, measured=False)
    Tenancy.begin(project).end(edited=True)
    file = project / FILE_NAME
    file.write_bytes(damage(file.read_bytes()))
    before = contents(project)
    code, said = export(project)
    assert code == 1 and f"{FILE_NAME} is damaged. {BACKUP_NAME} beside it has your work" in said
    with pytest.raises(InputError, match="is damaged"):
        Tenancy.begin(project, create=True)
    assert contents(project) == before
    shutil.copy(project / BACKUP_NAME, file)
    with closing(Project.open(project)) as restored:
        assert list(restored.plots.values()) == PLOTS and list(restored.surveys) == ["crop"]
