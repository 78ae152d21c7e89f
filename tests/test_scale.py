"""What is kept from one edit to the next is never stale, and an edit costs only its own plots."""

import datetime
import random
from contextlib import closing, suppress
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from cropviewer.biomass.model import ModelFile
from cropviewer.core.books import Entry, FieldBook
from cropviewer.core.capture import Capture, DepthFrame, Intrinsics
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.lai import Sensing
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.captures import write_capture
from cropviewer.formats.readings import read_lai_readings
from cropviewer.plots.season import _medians_of_others
from cropviewer.project import edits, field_edits, lai_edits
from cropviewer.project.edits import History
from cropviewer.project.ledger import UnfinishedError
from cropviewer.project.sources import Source
from cropviewer.project.store import Project
from cropviewer.project.tables import Shelf
from cropviewer.workflows import biomass_tasks
from cropviewer.workflows.export import export_project
from cropviewer.workflows.field_biomass import FieldBiomass
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.outdated import outdated_results
from cropviewer.workflows.rescans import rescan
from cropviewer.workflows.results import Results
from tests import large
from tests.large import FIRST_DAY, plot

COLUMNS = (
    *("height_m", "lodged_share", "flags", "area_m2", "plot_id", "yield"),
    *("lai", "lai_model", "lai_measured", "biomass_g_m2", "biomass_model"),
)


@pytest.fixture
def project(monkeypatch):
    """With LAI on, and a biomass model whose cuts are all of the first day."""
    scope = SimpleNamespace(has_cuts=lambda occasion: occasion.day == FIRST_DAY.toordinal())
    monkeypatch.setattr(ModelFile, "of", lambda path: ModelFile(path, path.name, scope))
    monkeypatch.setattr(FieldBiomass, "record", None)
    monkeypatch.setattr(biomass_tasks, "_MOST_PEERS", 2)
    with closing(Project.blank()) as project:
        on = edits.change_settings(project, "", lai_crop="maize", biomass_model="a")
        project.apply(on.changes)
        yield project


@pytest.fixture
def reads(monkeypatch):
    """What is asked of the disk: about one entry for each result."""
    asked, select = [], Shelf._select

    def counting(shelf, columns, where, values):
        asked.extend(values)
        return select(shelf, columns, where, values)

    monkeypatch.setattr(Shelf, "_select", counting)
    return asked


def due(results):
    field = results.field
    backlogs = field.pending_plots(), field.lai.pending(), field.biomass.pending()
    return [sorted(task.key for task in backlog) for backlog in backlogs]


def due_by_looking_at_everything(project):
    field, plots = Results(project).field, list(project.plots.values())
    shelves = project.plot_results, project.lai_results, project.biomass_results
    traits, lai, biomass = ({key for key, _ in shelf.entries()} for shelf in shelves)
    bases = {(p.id, visit.name): visit.task(p).key for visit in field.visits for p in plots}
    model = ModelFile.of(field.biomass.model_path)
    estimates = (
        (field.lai.tasks if field.lai.is_on else {}, lai),
        (biomass_tasks.biomass_tasks(field.visits, plots, model), biomass),
    )
    return [sorted(key for key in bases.values() if key not in traits)] + [
        sorted(t.key for at, t in tasks.items() if t.key not in known and bases[at] in traits)
        for tasks, known in estimates
    ]


def random_edit(project, rng, readings):
    one, survey = rng.choice(list(project.plots)), rng.choice(list(project.surveys))
    number, date = rng.randrange(8), FIRST_DAY + datetime.timedelta(20 * rng.randrange(3))
    book = FieldBook("b", "plot", ("yield",), {f"0{n}": Entry({"yield": number}) for n in (1, 7)})
    choices = [
        (field_edits.put_plots, [plot(number, rng.choice([0, 0.1]))], ""),
        (field_edits.put_plots, [replace(plot(number), id=one)], ""),  # onto another's land
        (field_edits.delete_plots, [one] * (len(project.plots) > 3)),
        (field_edits.exclude, [Exclusion(plot(number))]),
        (field_edits.align_survey, survey, Shift(rng.choice([0, 0.1]))),
        (field_edits.join_book, book),
        (lai_edits.put_readings, readings),
        (lai_edits.set_sensing, survey, Sensing(rng.choice(["", "airborne"]))),
        (lai_edits.switch_lai, rng.random() < 0.8),
        (lambda p: field_edits.change_survey(p, survey, "", date=date),),
        (lambda p: edits.change_settings(p, "", ground_cut_m=rng.choice([0.05, 0.1])),),
        (lambda p: edits.change_settings(p, "", biomass_model=rng.choice("ab")),),
    ]
    edit, *arguments = rng.choice(choices)
    return edit(project, *arguments)


def test_after_any_edits_the_columns_are_those_of_a_project_opened_anew(project, tmp_path):
    rng, history = random.Random(1), History(project)
    (tmp_path / "lai.csv").write_text(f"plot_id,date,lai\n1,{FIRST_DAY},2\n7,{FIRST_DAY},3\n")
    readings, filled = read_lai_readings(tmp_path / "lai.csv"), set()
    large.lay_out(project, plots=6, surveys=3)
    for _ in range(160):
        if (step := rng.random()) < 0.5:
            history.do(random_edit(project, rng, readings))
        elif step < 0.6:
            history.undo()
        elif step < 0.65:
            project.apply(outdated_results(project))
        else:
            large.measure(project, lambda: rng.random() < 0.7)
        kept, anew = Results(project), Results(Project(project.folder, project._connection))
        assert due(kept) == due_by_looking_at_everything(anew.project)
        for survey in anew.field.crops:
            rows = [anew.plot_row(survey, one) for one in anew.project.plots.values()]
            for name in COLUMNS:
                true = {row["plot_id"]: row[name] for row in rows if row.get(name) is not None}
                assert kept.values.of(survey.name, name) == true, name
                filled |= {name} if true else set()
    assert filled == {*COLUMNS} - {"biomass_model"}


def test_an_edit_reads_no_more_in_a_large_trial_than_in_a_small_one(project, reads):
    def look():
        results, reads[:] = Results(project), []
        due(results), results.season("lodged_share"), results.season("biomass_g_m2")
        return len(reads)

    costs = []
    for plots in 40, 400:
        large.lay_out(project, plots, surveys=3)
        large.measure(project)
        assert look() > 3 * plots and look() == 0
        moved = next(n for n in range(9) if str(n) not in biomass_tasks.peer_ids(project.plots))
        project.apply(field_edits.put_plots(project, [plot(moved, plots / 1000)], "").changes)
        costs.append(look())
    assert 0 < costs[0] == costs[1] < 30


def test_opening_reads_no_result_and_a_season_is_read_in_steps(project, reads, monkeypatch):
    monkeypatch.setattr("cropviewer.project.ledger._RATION", 50)
    monkeypatch.setattr("cropviewer.project.ledger._AT_ONCE", 25)
    large.lay_out(project, plots=100, surveys=3)
    large.measure(project)
    reads.clear()
    opened, season, steps = Project(project.folder, project._connection), None, []
    assert not reads
    while season is None:
        with suppress(UnfinishedError), opened.ledger.rationed():
            season = Results(opened).season("height_m")
        steps.append(len(reads))
    assert steps == [50, 100, 150, 200, 250, 300]
    visits = Results(project).field.visits
    true = [[large.traits(visit.key(plot(n))).height_m for visit in visits] for n in range(100)]
    assert season.values == pytest.approx(np.array(true), abs=1e-4)


def test_damaged_and_unused_results_are_dropped_and_the_damaged_are_due_again(project):
    large.lay_out(project, plots=6, surveys=1)
    large.measure(project)
    [visit] = Results(project).field.visits
    damaged, unused = visit.key(plot(1)), visit.key(plot(5))
    project._connection.execute("UPDATE plot_results SET record = '{' WHERE key = ?", [damaged])
    project.apply(field_edits.delete_plots(project, ["5"]).changes)
    dropped = outdated_results(project)
    assert [one.key for one in dropped if one.table is project.plot_results] == [damaged, unused]
    project.apply(dropped)
    assert due(Results(project))[0] == [damaged]


def test_a_damaged_page_of_results_stops_an_export_and_gives_no_empty_rows(tmp_path):
    with closing(Project.open(tmp_path / "project", create=True)) as project:
        large.lay_out(project, plots=60, surveys=1)
        large.measure(project)
    content = bytearray((path := project.folder / "project.sqlite").read_bytes())
    page = content.rindex(b"row_tops") // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    path.write_bytes(content)
    with pytest.raises(InputError, match="is damaged"):
        export_project(project.folder, tmp_path / "out")


def test_keys_are_spelled_as_released_projects_have_them(project):
    large.lay_out(project, plots=1, surveys=1)
    project.apply(field_edits.exclude(project, [Exclusion(plot(0, 1))]).changes)
    key = Results(project).field.visits[0].key(replace(plot(0), start=(0, np.float64(0))))
    assert key.endswith("//0.05/0.13/(0.0, 0.0)(2.0, 0.0)0.8/(1.0, 0.0)(3.0, 0.0)0.8")


@pytest.mark.filterwarnings("ignore:All-NaN")
def test_each_value_gets_the_median_of_the_others():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 5)) < 0.5, np.nan, rng.integers(0, 6, (200, 5)))
    true = [np.nanmedian(np.delete(values, column, axis=1), axis=1) for column in range(5)]
    np.testing.assert_array_equal(_medians_of_others(values), np.transpose(true))


def test_checking_many_folders_looks_for_each_capture_only_a_few_times(tmp_path):
    folders = [tmp_path / f"plot{number}" for number in range(20)]
    frame = DepthFrame(np.ones((32, 32)), Intrinsics(30, 30, 16, 16, 32, 32))
    for folder in folders:
        write_capture(folder, Capture(folder.name, np.zeros((32, 32, 3), np.uint8), frame))
    known, problems = scan(Inventory(tmp_path / "project", {}, {}), folders, silent)
    assert len(known.captures) == 20 and not problems
    with mock.patch.object(Source, "locate", autospec=True, side_effect=Source.locate) as locate:
        assert rescan(known, silent).captures == known.captures
    assert 20 <= locate.call_count <= 3 * 20
