"""Measures a folder of captures from files of clicks or masks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cropviewer.core.checks import BallView, Calipers, ball_diameter_m
from cropviewer.core.ears import HUSKS, EarView
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.ears.assign import by_table, match_names
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.calipers import NoUnitError, read_calipers
from cropviewer.formats.captures import find_captures
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.prompts import read_prompts, read_ties
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.parallel.pieces import NETWORKS
from cropviewer.parallel.spreading import spread
from cropviewer.workflows.capture_tasks import CaptureTask, Clicked, measure_capture
from cropviewer.workflows.checks import Checks
from cropviewer.workflows.clicks import find_sam
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.mask_files import known_name, mask_files
from cropviewer.workflows.rows import EAR_COLUMNS, Report

Balls = Mapping[tuple[str, int], float]  # diameters in millimetres, by capture and number


@dataclass
class EarReport(Report):
    checks: Checks = field(default_factory=Checks)


def measure_ears(
    captures: Path,
    out: Path,
    *,
    prompts: Path | None = None,
    masks: Path | None = None,
    shape: str | None = None,
    camera: Path | None = None,
    model: Path | None = None,
    assign: Path | None = None,
    sam: Path | None = None,
    husk: str = "",
    by_plot: Path | None = None,
    calipers: Path | None = None,
    caliper_unit: str = "",
    apply_calipers: bool = False,
    balls: Balls | None = None,
    apply_ball: bool = False,
    progress: Progress = silent,
) -> EarReport:
    """Writes a row for each ear. One that cannot be measured has empty values and a flag.

    What is clicked or masked as one of the `balls` checks the camera's scale, and gets no row.
    """
    if (prompts is None) == (masks is None):
        raise InputError("Give either --prompts FILE or --masks FOLDER.")
    if husk not in HUSKS:
        raise InputError(f"The husk must be husked or in_husk, not {husk}.")
    if by_plot and (not assign or by_plot.resolve() == out.resolve()):
        raise InputError("--by-plot needs --assign TABLE, and a file other than --out.")
    if (apply_calipers or caliper_unit) and not calipers:
        raise InputError("--apply-calipers and --caliper-unit need --calipers TABLE.")
    if apply_ball and not balls:
        raise InputError("--apply-ball needs --ball CAPTURE:NUMBER:MM.")
    found = {files.name: files for files in find_captures(captures, camera)}
    drawn = mask_files(masks, found) if masks else {}
    model = choose_model(shape, model)
    sources = [path for f in found.values() for path in (f.color, f.depth, f.camera)]
    for output in filter(None, (out, by_plot)):
        check_output(output, [prompts, model, assign, sam, calipers, *sources, *drawn.values()])
    ties = by_table(found, read_ties(assign)) if assign else {}
    readings = _readings(calipers, caliper_unit, apply_calipers) if calipers else None
    diameters_m = {
        (known_name(list(found), name), number): ball_diameter_m(diameter_mm)
        for (name, number), diameter_mm in (balls or {}).items()
    }
    wanted: dict[str, Clicked | Path]
    if prompts:
        clicked = read_prompts(prompts, partial(known_name, list(found)))
        weights = find_sam(sam, part(progress, 0, 0.05))
        wanted = {name: Clicked(weights, ears) for name, ears in clicked.items()}
    else:
        names = match_names(drawn, found)
        wanted = {names.get(name, name): path for name, path in drawn.items()}

    if unmarked := [name for name, _ in diameters_m if name not in wanted]:
        raise InputError(f"A ball is said to be in {unmarked[0]}, which has no clicks or mask.")

    tasks = [
        CaptureTask(name, found.get(name), marks, [n for at, n in diameters_m if at == name], model)
        for name, marks in wanted.items()
    ]
    pieces = [partial(measure_capture, task) for task in tasks]
    measured = spread(pieces, NETWORKS, "Measuring captures", part(progress, 0.05, 1))
    report, views, ball_views = EarReport(), [], []
    for name, seen in zip(wanted, measured, strict=True):
        for n, ball in seen.balls.items():
            ball_views.append(BallView(name, diameters_m[name, n], ball, apply_ball))
        for number, result in seen.ears:
            views.append(EarView(name, number, ties.get(name), husk, result))
            whole_capture = "bad_capture" in result.flags
            report.note(result.problem, "" if whole_capture else f"{name}, ear {number}: ")
    report.checks = Checks(views, readings, ball_views, read_card(model).subject == "round")
    report.rows = [report.checks.row(view) for view in views]
    if views and not any("length_mm" in row for row in report.rows):
        raise InputError(f"No ear could be measured. {report.problems[0]}")
    if apply_ball and not report.checks.applied_scales:
        report.note("The ball supports no correction, so it changed no size.")
    if apply_calipers and not report.checks.corrections:
        report.note("The calipers support no correction, so they changed no size.")
    report.note_all("No clicks or mask for", [name for name in found if name not in wanted])
    report.note_all("No plot for", [name for name in wanted if assign and name not in ties])
    write_csv(out, list(EAR_COLUMNS), report.rows)
    if by_plot:
        write_csv(by_plot, list(SUMMARY_COLUMNS), summarise_ears(report.rows))
    return report


def _readings(path: Path, unit: str, applied: bool) -> Calipers:
    try:
        return replace(read_calipers(path, unit), applied=applied)
    except NoUnitError as error:
        raise InputError(f"{str(error).removesuffix('.')}, with --caliper-unit.") from error


def choose_model(shape: str | None, model: Path | None) -> Path:
    if shape is not None and shape not in RECIPES:
        raise InputError(f"The shape must be {' or '.join(RECIPES)}, not {shape}.")
    if model and shape and (subject := read_card(model).subject) != shape:
        raise InputError(f"{model.name} is a model for {subject}, not {shape}.")
    return model or shipped_model(shape or "maize")
