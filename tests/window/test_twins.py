"""Everything on the command line can be done in the window."""

from functools import reduce
from pathlib import Path
from unittest import mock

import pytest
from PySide6.QtWidgets import QDialog, QMenu, QWidget
from typer.main import get_group

from cropviewer.cli.app import app as command_line
from cropviewer.core.progress import silent
from cropviewer.gui.cuts.dialog import CutsDialog
from cropviewer.gui.ears.camera_dialog import CameraDialog
from cropviewer.gui.ears.zed_dialog import ZedDialog
from cropviewer.gui.photos.build_dialog import BuildDialog
from cropviewer.gui.simulation.mesh_dialog import MeshDialog
from cropviewer.project.field_edits import put_plots
from cropviewer.project.photo_edits import put_flight
from cropviewer.workflows.imports import Inventory, scan_survey
from cropviewer.workflows.photo_project import look_at
from tests.flights import tiny_flight
from tests.window.twins import EVERYWHERE, ONLY_ON_A_TERMINAL, SHARED, TWINS

_DIALOGS = {
    "tie": "tie", "designer": "simulate", "trial": "simulate_cuts", "flight": "simulate_flight",
    "cameras": "cameras", "data_set": "export_views", "views": "views",
}  # fmt: skip
_TOOLS = "units", "sensor", "find", "next_cuts"


def options_of(group, path=()):
    """Of every command, by its words. The empty one stands for the command itself."""
    found = {}
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            found |= options_of(command, (*path, name))
        else:
            found[" ".join((*path, name))] = {""} | {
                one.opts[0] if one.param_type_name == "option" else one.name.upper()
                for one in command.params
            }
    return found


def test_every_command_and_option_has_a_twin_and_no_twin_is_left_over():
    commands = options_of(get_group(command_line))
    assert commands.keys() == TWINS.keys()
    for command, options in commands.items():
        twins = TWINS[command].keys()
        lacking = options - twins - EVERYWHERE.keys() - ONLY_ON_A_TERMINAL
        assert not lacking, f"{command} can do more than the window"
        assert not twins - options - SHARED.keys(), f"{command} has lost an option"


@pytest.fixture
def places(app, shared_folder, tmp_path, monkeypatch):
    """The window and each of its dialogs and tools, in a project with a flight. No job runs."""
    window, session, flown = app.window, app.window.session, tiny_flight(shared_folder)
    run = mock.Mock()
    monkeypatch.setattr(session.background, "run", run)
    session.open(tmp_path / "project", create=True)
    project = session.project
    session.store(scan_survey(Inventory.of(project), flown.surface, silent).changes(project))
    session.store(put_plots(project, flown.plots, "").changes)
    survey = project.surveys["true_surface"]
    session.store(put_flight(project, survey, flown.flight, flown.photos).changes)
    window.field.surveyor.show(survey.name)
    window.field.surveyor.select(["101"])

    def opened_by(act):
        before = set(window.findChildren(QDialog))
        act()
        [dialog] = set(window.findChildren(QDialog)) - before
        dialog.hide()
        return dialog

    found = {name: getattr(window, name) for name in ("ears", "field", "models")}
    for name, command in _DIALOGS.items():
        window.go_to("Ears" if name == "tie" else "Field")
        found[name] = opened_by(window.commands[command].trigger)
    found["build"] = build = BuildDialog(session, flown.photos, window)
    run.call_args.args[2](look_at(project.folder, flown.photos, silent))
    found["scoring"] = opened_by(window.models.score.click)
    found["control"] = opened_by(build.scale.mark_control.click)
    found["ends"] = opened_by(build.scale.mark_ends.click)
    found["cuts"] = CutsDialog(session, Path("cuts.csv"), window)
    found["camera"] = CameraDialog(flown.photos, tmp_path / "camera.json", window)
    found["mesh"] = MeshDialog(Path("plant.obj"), window)
    found["zed"] = ZedDialog(session, mock.Mock(waiting=()), Path("walk.svo"), window)
    yield found
    for name in "views", "designer":  # which have 3D views to shut
        found[name].reject()


def within(parent, name):
    if isinstance(parent, list | dict):
        return parent[int(name) if name.isdecimal() else name]
    return getattr(parent, name)


def test_each_twin_is_in_a_menu_or_laid_out_in_the_window(app, places):
    window = app.window
    in_menus = {action for menu in window.findChildren(QMenu) for action in menu.actions()}
    for twin in sorted(
        {twin for twins in (*TWINS.values(), EVERYWHERE) for twin in twins.values()}
    ):
        if twin.startswith("@"):
            assert window.commands[twin[1:]] in in_menus, twin
            continue
        first, *path = twin.split(".")
        if first in _TOOLS:
            window.commands[first].trigger()
            places[first] = app.tool
        control = reduce(within, path, places[first])
        assert isinstance(control, QWidget) and not control.isWindow(), twin
        assert control.window() in (window, *window.findChildren(QDialog)), twin
