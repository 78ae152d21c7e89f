"""The Field menu."""

from collections.abc import Callable
from functools import partial

from cropviewer.core.plots import Plot
from cropviewer.core.shift import Shift
from cropviewer.gui.actions import Command
from cropviewer.gui.field.about import tell_of_survey
from cropviewer.gui.field.toolbox import Toolbox
from cropviewer.gui.field.tools.adjusting import AdjustTool
from cropviewer.gui.field.tools.excluding import ExcludeTool
from cropviewer.gui.field.tools.finding import FindTool
from cropviewer.gui.field.tools.laying_out import GridTool, LineTool
from cropviewer.gui.field.tools.matching import MatchTool
from cropviewer.gui.field.tools.sensor import SensorTool
from cropviewer.gui.field.tools.tool import Desk
from cropviewer.gui.field.tools.units import UnitsTool
from cropviewer.plots.layouts import Adjustment
from cropviewer.project import field_edits
from cropviewer.project.edits import Edit
from cropviewer.workflows.proposals import snap_plots

_NUDGE_M, _NUDGE_DEG = 0.02, 0.1


def field_commands(
    tools: Toolbox, survey_list: Callable[[], bool]
) -> list[tuple[str, list[Command]]]:
    """Groups, each with its menu. `survey_list` tells whether the keys are in that list."""
    desk, using = tools.desk, tools.starter
    ways = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}
    nudges = {
        (f"Nudge {way.lower()}", way): Adjustment(_NUDGE_M * east, _NUDGE_M * north)
        for way, (east, north) in ways.items()
    }
    nudges["Turn anticlockwise", "["] = Adjustment(turn_deg=_NUDGE_DEG)
    nudges["Turn clockwise", "]"] = Adjustment(turn_deg=-_NUDGE_DEG)
    groups = [
        [
            Command("find", "Find plots", using(FindTool), ("P",), "auto-fix"),
            Command("grid", "Lay out a grid", using(GridTool), ("G",), "view-grid-outline", "Grid"),
            Command("line", "Split a line", using(LineTool), ("L",), "dots-horizontal", "Line"),
            Command("apply", "Apply the tool", tools.apply, ("Return", "Enter")),
            Command("abandon", "Cancel, or deselect", tools.escape, ("Esc",)),
        ],
        [
            Command("select_all", "Select all plots", partial(_select_all, desk), ("Ctrl+A",)),
            Command(
                "adjust",
                "Move, turn, resize or trim",
                using(AdjustTool),
                ("T",),
                "crop-rotate",
                "Adjust",
            ),
            Command(
                "snap", "Snap to the crop rows", partial(_snap, desk), ("S",), "magnet", "Snap"
            ),
            Command(
                "exclude", "Exclude an area", using(ExcludeTool), ("X",), "content-cut", "Exclude"
            ),
            Command(
                "delete_plot",
                "Delete the plots",
                partial(_delete, tools, survey_list),
                ("Del", "Backspace"),
                "delete",
                "Delete",
            ),
        ],
        [
            Command(text, text, partial(tools.nudge, change), (key,), within=desk.map)
            for (text, key), change in nudges.items()
        ],
        [Command("fit_map", "Whole survey", desk.map.fit, ("F",), "fit-to-screen")],
    ]
    survey = [
        Command("about_survey", "About this survey", partial(tell_of_survey, desk)),
        Command(
            "units",
            "Units and coordinate system",
            using(UnitsTool),
            icon="ruler",
            short="Units",
        ),
        Command(
            "match",
            "Align by matching points",
            using(MatchTool),
            icon="crosshairs",
            short="Align",
        ),
        Command("sensor", "Sensor and tripod position", using(SensorTool)),
        Command("realign", "Align this survey automatically", partial(_align, desk, None)),
        Command(
            "unalign", "Leave this survey where its file has it", partial(_align, desk, Shift())
        ),
        Command("unalign_all", "Leave every survey where its file has it", partial(_leave, desk)),
        Command("remove_survey", "Remove this survey from the project", partial(_remove, desk)),
    ]
    return [*(("Field", group) for group in groups), ("Field > Survey", survey)]


def _select_all(desk: Desk) -> None:
    desk.surveyor.select([*desk.session.project.plots][::-1])


def _delete(tools: Toolbox, survey_list: Callable[[], bool]) -> None:
    if survey_list():
        _remove(tools.desk)
    else:
        tools.delete()


def _snap(desk: Desk) -> None:
    session, survey, plots = desk.session, desk.surveyor.record, desk.surveyor.plots_or_all
    before = {plot.id: plot for plot in plots}

    def store(moved: list[Plot]) -> None:
        project = session.project
        moved = [plot for plot in moved if project.plots.get(plot.id) == before[plot.id]]
        if session.do(field_edits.put_plots(project, moved, "snap plots to their rows")):
            session.news.emit(f"{len(moved)} of {len(plots)} plots moved onto their rows.")

    if survey is session.results.field.bare_soil and survey:
        session.problem.emit("This survey is the bare soil. Select one of the crop to snap to.")
    elif survey and plots:
        work = partial(snap_plots, session.results.field.placed(survey), plots)
        session.background.run("field", work, store, slot="snap", label="Snapping to the rows")


def _align(desk: Desk, shift: Shift | None) -> None:
    if name := desk.surveyor.survey:
        desk.session.do(field_edits.align_survey(desk.session.project, name, shift))


def _leave(desk: Desk) -> None:
    project = desk.session.project
    each = (field_edits.align_survey(project, name, Shift()) for name in project.surveys)
    changes = tuple(change for edit in each for change in edit.changes)
    desk.session.do(Edit("leave every survey where its file has it", changes))


def _remove(desk: Desk) -> None:
    session, name = desk.session, desk.surveyor.survey
    if name and session.do(field_edits.remove_survey(session.project, name)):
        session.news.emit(f"{name} left the project; its file is untouched. Ctrl+Z undoes it.")
