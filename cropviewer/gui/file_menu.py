"""The File menu."""

from functools import partial

from PySide6.QtWidgets import QWidget

from cropviewer.formats.zed import has_sdk
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.cluster import ClusterDialog
from cropviewer.gui.files import Files
from cropviewer.gui.session import Session
from cropviewer.gui.simulation.designer import CanopyDesigner
from cropviewer.gui.simulation.flight_dialog import FlightDialog
from cropviewer.gui.simulation.trial_dialog import TrialDialog
from cropviewer.gui.tables_in import (
    CLICKS,
    EXCLUSIONS,
    FIELD_BOOK,
    FIELD_MAP,
    LAYOUT,
    READINGS,
    SURVEYS,
)
from cropviewer.gui.tables_out import Exporter


def fill_file_menu(actions: Actions, session: Session, files: Files, window: QWidget) -> None:
    _add_sources(actions, files)
    _add_imports(actions, files)
    actions.add(
        "File",
        Command("new", "New project…", files.new_project, ("Ctrl+N",)),
        Command("project", "Open a project…", files.choose_project),
        Command("demo", "Open the demo", files.open_demo),
    )
    _add_simulations(actions, session, window)
    actions.add("File > Simulate", Command("demo_in", "The demo, in a folder…", files.place_demo))
    actions.add(
        "File", Command("cluster", "Use a cluster…", lambda: ClusterDialog(session, window).open())
    )
    _add_exports(actions, Exporter(session, window))
    actions.add("File", Command("quit", "Quit", window.close, ("Ctrl+Q",)))


def _add_sources(actions: Actions, files: Files) -> None:
    actions.add(
        "File",
        Command("captures", "Open captures…", files.choose_captures, ("Ctrl+O",), "folder-image"),
        Command("surveys", "Open surveys…", files.choose_surveys, ("Ctrl+Shift+O",), "plus", "Add"),
        Command("tiles", "Open a folder of tiles as one survey…", files.choose_tiles),
        Command("build", "Build a survey from photos…", files.choose_photos, icon="quadcopter"),
    )
    needs = "" if has_sdk() else " (how to get the ZED SDK)"
    actions.add(
        "File",
        Command("zed", f"Capture with a ZED camera{needs}…", files.open_zed, icon="camera"),
        Command("svo", f"Pick frames of a ZED recording{needs}…", files.choose_svo),
    )


def _add_imports(actions: Actions, files: Files) -> None:
    table, readings, cuts = files.choose_table, files.tables.readings, files.tables.cuts
    recheck = Command("recheck", "Check files and measure again", files.check_again, ("F5",))
    actions.add("File", recheck, needs_project=True)
    add = partial(actions.add, "File > Import", needs_project=True)
    add(
        Command("clicks", "Ears, from a table of clicks…", partial(table, CLICKS)),
        Command("masks", "Ears, from a folder of masks…", files.tables.marks.choose_masks),
    )
    add(
        Command("layout", "Layout of plots…", partial(table, LAYOUT), ("Ctrl+L",)),
        Command(
            "layout_by", "Layout, with IDs from another column…", files.choose_layout_by_column
        ),
        Command("exclusions", "Excluded areas…", partial(table, EXCLUSIONS)),
        Command("field_map", "Field map, to name plots…", partial(table, FIELD_MAP)),
        Command("book", "Field book…", partial(table, FIELD_BOOK), ("Ctrl+J",)),
        Command("survey_table", "Dates and tripod positions…", partial(table, SURVEYS)),
    )
    add(
        Command("readings", "LAI readings…", partial(table, READINGS)),
        Command("effective", "Effective LAI readings…", readings.choose_effective),
        Command("readings_by", "LAI readings from another column…", readings.choose_column),
    )
    add(
        Command("cuts", "Biomass cuts…", cuts.choose),
        Command("remove_cuts", "Remove biomass cuts", cuts.remove),
    )


def _add_simulations(actions: Actions, session: Session, window: QWidget) -> None:
    def show(dialog: type[CanopyDesigner | TrialDialog | FlightDialog]) -> None:
        dialog(session, window).open()

    actions.add(
        "File > Simulate",
        Command("simulate", "Maize and LiDAR…", partial(show, CanopyDesigner)),
        Command("simulate_cuts", "Trial with cuts…", partial(show, TrialDialog)),
        Command("simulate_flight", "Flight of photos…", partial(show, FlightDialog)),
    )


def _add_exports(actions: Actions, export: Exporter) -> None:
    clouds = partial(export.tables, clouds=True)
    actions.add(
        "File",
        Command(
            "export",
            "Export the tables…",
            export.tables,
            ("Ctrl+E",),
            "table-arrow-right",
            "Export",
        ),
        Command("export_clouds", "Export the tables and each plot's cloud…", clouds),
        Command("export_layout", "Export the layout…", export.layout),
        Command("export_suggestions", "Export suggested ears as masks…", export.suggestions),
        Command("report", "Write a report…", export.report, icon="file-chart-outline"),
        needs_project=True,
    )
