"""`cropviewer photos build`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cropviewer.cli.terminal import progress_bar
from cropviewer.core.builds import OUTPUTS, BuildOptions, Quality
from cropviewer.core.control import KnownDistance
from cropviewer.core.errors import InputError

_OPTIONS = {
    "focal_length": "--calibration, --flying-height",
    "scale": "--distance, --flying-height, --control",
}


def build(
    photos: Annotated[Path, Argument(help="The folder of one flight's photos.")],
    out: Annotated[Path, Option(help="The folder for the survey.")],
    quality: Annotated[Quality, Option(help="Quick works on smaller pictures.")] = "full",
    calibration: Annotated[
        Path | None, Option(help="The camera's: OpenCV YAML or JSON, Metashape XML, or our own.")
    ] = None,
    flying_height: Annotated[float | None, Option(help="In metres above the soil.")] = None,
    control: Annotated[
        Path | None, Option(help="A table of control points and their marks, or gcp_list.txt.")
    ] = None,
    control_crs: Annotated[str, Option(help="The control points' CRS, as in EPSG:32616.")] = "",
    distance: Annotated[
        float | None, Option(help="A known distance in metres, with --ends or --between.")
    ] = None,
    ends: Annotated[
        Path | None, Option(help="A table that marks its ends: point, photo, pixel_x, pixel_y.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None, Option(help="Two photos that were taken that far apart.")
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say what it would take.")] = False,
) -> None:
    """Build a survey from drone photos: cloud.laz, ortho.tif, surface.tif and cameras.csv.

    After Ctrl+C or a crash, the same command goes on from where it was.
    """
    from cropviewer.formats.calibrations import read_calibration
    from cropviewer.formats.control_points import read_control
    from cropviewer.formats.files import check_output
    from cropviewer.workflows.photo_build import build_survey, plan_build
    from cropviewer.workflows.photo_build_report import plan_lines, report_lines

    if control_crs and not control:
        raise InputError("--control-crs is for control points. Give them with --control.")
    for name in OUTPUTS:
        check_output(out / name, [calibration, control, ends])
    options = BuildOptions(
        quality,
        read_calibration(calibration) if calibration else None,
        flying_height,
        read_control(control, control_crs) if control else None,
        _known_distance(distance, ends, between),
    )
    with progress_bar() as progress:
        plan = plan_build(photos, out, options, progress)
    print(*plan_lines(plan), sep="\n", flush=True)
    if plan.refusal:
        hint = f" See {_OPTIONS[plan.needs[-1]]} in --help." if plan.needs else ""
        raise InputError(plan.refusal + hint)
    if estimate:
        return
    with progress_bar(smoothing=0.05) as progress:
        report = build_survey(photos, out, options, progress)
    print(*report_lines(report), f"Wrote the survey to {out}.", sep="\n")
    unplaced = [f"{len(report.left_out)} of the photos could not be used; see above."]
    for note in (*(unplaced if report.left_out else ()), *report.notes):
        print(f"Warning: {note}", file=sys.stderr)


def _known_distance(
    metres: float | None, ends: Path | None, between: tuple[str, str] | None
) -> KnownDistance | None:
    from cropviewer.formats.control_points import read_distance

    if metres is not None and ends and not between:
        return read_distance(ends, metres)
    if metres is not None and between and not ends:
        return KnownDistance(*between, metres)
    if metres is not None or ends or between:
        raise InputError("A known distance needs --distance, and one of --ends and --between.")
    return None
