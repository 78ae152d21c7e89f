"""A project's trial, as surveys and layouts come, go and change."""

import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from cropviewer.core.plots import PlotTraits
from cropviewer.core.progress import silent
from cropviewer.formats.clouds import write_cloud
from cropviewer.formats.layouts import read_layout
from cropviewer.project import field_edits
from cropviewer.project.store import Project
from cropviewer.simulate.trial import CRS
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.plot_rows import Joined, plot_rows
from cropviewer.workflows.results import Results
from cropviewer.workflows.updating import bring_up_to_date

pytestmark = pytest.mark.usefixtures("shared_surveys")

OFF = np.array([0.35, -0.25])  # the first flight


@pytest.fixture
def project(tmp_path):
    with closing(Project.open(tmp_path / "project", create=True)) as opened:
        yield opened


def add(project, *paths):
    found, problems = scan(Inventory.of(project), paths, silent)
    project.apply(found.changes(project))
    assert problems + bring_up_to_date(project, silent).problems == []


def moves_m(project):
    field = Results(project).field
    return [field.placed(survey).shift.distance_m for survey in field.crops]


def test_surveys_saved_again_stay_under_the_layout(project, flights, season, tmp_path):
    first, *others = sorted(shutil.copytree(flights, tmp_path / "copy").glob("*.laz"))
    add(project, first)
    drawn = [
        replace(p, start=tuple(p.start + OFF), end=tuple(p.end + OFF)) for p in season[0].plots
    ]
    project.apply(field_edits.put_plots(project, drawn, "").changes)
    add(project, *others)
    assert moves_m(project) == pytest.approx([0, 0.43, 0.43], abs=0.04)
    for path, trial in zip((first, *others), season, strict=True):
        write_cloud(path, replace(trial.cloud, colors=None), CRS)
    bring_up_to_date(project, silent)
    assert moves_m(project) == pytest.approx([0, 0.43, 0.43], abs=0.04)


def test_a_flight_before_emergence_does_not_block_the_season(project, flights, season, tmp_path):
    write_cloud(tmp_path / "sown_2026-05-01.laz", season[1].bare_soil, CRS)
    add(project, tmp_path / "sown_2026-05-01.laz")
    project.apply(field_edits.put_plots(project, season[1].plots, "").changes)
    for path in sorted(flights.glob("*.laz")):
        add(project, path)
    assert moves_m(project) == pytest.approx([0, 0.43, 0, 0], abs=0.04)
    flags = [visit.flags for visit in Results(project).field.visits]
    assert flags == [("not_aligned",), (), (), ()]


def test_a_layouts_own_columns_stay_with_the_land(project, tmp_path):
    path = tmp_path / "layout.csv"
    path.write_text("plot,x1,y1,x2,y2,width,genotype\n1,0,0,4,0,1,Amber\n2,0,2,4,2,1,Boreal\n")
    layout = read_layout(path)
    project.apply(field_edits.put_plots(project, layout.plots, "").changes)
    project.apply(field_edits.join_book(project, layout.book).changes)
    project.apply(field_edits.rename_plots(project, {"1": "2", "2": "1"}, "").changes)
    assert project.plots["2"].start == (0, 0)
    assert Results(project).field.joined.values("2") == {"genotype": "Amber"}


def test_a_guessed_height_is_no_measure_of_later_lodging(project, flights, season):
    add(project, *sorted(flights.glob("*.laz"))[1:])
    visits, plot = Results(project).field.visits, season[0].plots[0]
    later = PlotTraits(height_top_m=0.5, gap_share=0, row_tops=((0.5, 1.0),))
    for flags, share in (((), 1), (("ground_guess",), 0)):
        traits = PlotTraits(height_top_m=1.5, flags=flags), later
        results = {visit.task(plot).key: one for visit, one in zip(visits, traits, strict=True)}
        assert plot_rows(plot, visits, results, Joined([]))[1]["lodged_share"] == share
