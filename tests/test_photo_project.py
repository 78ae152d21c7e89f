"""A project's builds. Each is the true survey, put where a finished build would be."""

import shutil
from dataclasses import replace

import laspy
import numpy as np
import pytest
from PIL import Image

from cropviewer.core.builds import CAMERAS, CLOUD, BuildOptions, BuildReport, ControlResidual
from cropviewer.core.control import Control, ControlPoint, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.progress import silent
from cropviewer.formats.poses import write_cameras
from cropviewer.project import mark_edits
from cropviewer.project.edits import History
from cropviewer.project.field_edits import put_plots
from cropviewer.project.photo_sets import BuildOrder
from cropviewer.project.store import Project
from cropviewer.workflows import photo_project as builds
from cropviewer.workflows.photo_build_report import write_report
from cropviewer.workflows.photo_marking import Guide
from tests.flights import tiny_flight

REPORT = BuildReport((), (), "", None, 0, 0.2, 400, None, None, (), 324, "", "", "", 8)


@pytest.fixture
def flown(shared_folder):
    return tiny_flight(shared_folder)


@pytest.fixture
def project(tmp_path):
    opened = Project.open(tmp_path / "project", create=True)
    yield opened
    opened.close()


def note(project, photos):
    key, noted = builds.note_photos(project, builds.look_at(project.folder, photos, silent))
    project.apply(noted)
    return key


def build(project, flown, off=(0, 0, 0), moves_plots=None, control=None, report=REPORT):
    """The edit and its notes, for a build that lies `off` the truth."""
    key = note(project, flown.photos)
    order = BuildOrder("north", None, BuildOptions(control=control), "", moves_plots)
    project.apply([builds.begin_build(project, key, order)])
    made, flight = builds.Build.latest(project, key), flown.flight
    shots = tuple(replace(s, center=tuple(np.add(s.center, off).tolist())) for s in flight.shots)
    write_cameras(made.folder / CAMERAS, replace(flight, shots=shots))
    write_report(made.folder, report)
    cloud = laspy.read(flown.surface)
    cloud.points = cloud.points[np.arange(0, len(cloud), 100)]
    cloud.xyz = cloud.xyz + off
    cloud.write(made.folder / CLOUD)
    edit, _, notes = builds.put_built(project, made, builds.run_build(made, silent))
    project.apply([builds.end_build(project, key)])
    return edit, notes


@pytest.mark.parametrize("moves", [True, False])
def test_a_new_build_replaces_the_survey_and_the_plots_do_as_asked(project, flown, moves):
    history, drawn = History(project), flown.plots[0]
    history.do(build(project, flown)[0])
    history.do(put_plots(project, flown.plots, ""))
    first = project.surveys["north"]
    edit, [told] = build(project, flown, off=(3, -4, 20), moves_plots=moves)
    history.do(edit)
    assert [*project.surveys] == ["north"] and "5.00 m" in told
    wanted = np.add(drawn.start, (3, -4) if moves else 0)
    assert project.plots[drawn.id].start == pytest.approx(wanted, abs=1e-3)

    history.undo()
    assert project.surveys["north"] == first and project.plots[drawn.id] == drawn
    assert first.tiles[0].locate(project.folder).exists()
    history.redo()
    builds.discard_replaced(project)
    [left] = project.folder.rglob(CLOUD)
    assert left == project.surveys["north"].tiles[0].locate(project.folder)


def test_a_flight_is_known_by_its_photos_and_not_by_their_folder(project, flown, tmp_path):
    card = shutil.copytree(flown.photos, tmp_path / "card")
    key = note(project, card)
    marks, moved = (Mark("SIM_0001.JPG", 5, 5),), (Mark("photos/SIM_0001.JPG", 5, 5),)
    project.apply(mark_edits.put_point(project, key, "A", (1, 2, 3)).changes)
    project.apply(mark_edits.mark_point(project, key, "A", marks).changes)
    project.apply([builds.begin_build(project, key, BuildOrder("May", None, BuildOptions()))])
    for photo in card.iterdir():
        photo.write_bytes(photo.read_bytes() + b"June")
    with pytest.raises(InputError, match="now holds other photos"):
        builds.run_build(builds.Build.latest(project, key), silent)
    june = note(project, card)
    assert june != key and note(project, flown.folder) == key
    assert mark_edits.marks_of(project, june).control.points == (ControlPoint("A", (1, 2, 3)),)
    assert mark_edits.marks_of(project, key).control.points[0].marks == moved


def test_one_marked_point_shows_where_the_others_are_despite_a_gps_offset(project, flown):
    shots = flown.flight.shots
    one, other = np.append(shots[4].center[:2], 200), np.add(shots[0].center, (-2, -2, -7.5))
    marks = tuple(Mark(s.photo, *s.pixels(one).tolist()) for s in (shots[4], shots[3], shots[1]))
    points = ControlPoint("A", tuple(one), marks), ControlPoint("B", tuple(other))
    control, off = Control(points), ControlResidual("A", 3, 0.01, 0.02, 0.03)
    edit, _ = build(project, flown, (2, -1, 30), None, control, replace(REPORT, control=(off,)))
    project.apply(edit.changes)
    guide = Guide.of(project, "1", builds.look_at(project.folder, flown.photos, silent).roll)

    leads = guide.leads_to_point(points[1], control)
    seen = {s.photo: s.pixels(other) for s in shots if s.lens.shows(s.pixels(other))}
    assert leads[0].photo == shots[0].photo and 1 < len(seen) < len(shots)
    assert {lead.photo for lead in leads if lead.expected} == set(seen)
    for lead in leads[: len(seen)]:
        assert lead.expected == pytest.approx(seen[lead.photo], abs=0.1)
    assert guide.residual(points[0], control.frame) == off
    assert guide.residual(replace(points[0], marks=marks[:2]), control.frame) is None


def test_depth_among_photos_is_no_flight(flown, tmp_path):
    assert builds.is_flight(flown.photos)
    for number in range(5):
        Image.new("RGB", (8, 6)).save(tmp_path / f"cam-{number}.png")
    assert builds.is_flight(tmp_path)
    for number in range(5):
        Image.new("I;16", (8, 6)).save(tmp_path / f"z-{number}.png")
    assert not builds.is_flight(tmp_path)
