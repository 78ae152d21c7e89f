"""A build's plan and report in words, and the report as files."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cropviewer.core.builds import REPORT, REPORT_TEXT, BuildPlan, BuildReport
from cropviewer.core.errors import InputError
from cropviewer.formats.files import whole_file

_REPORTS = TypeAdapter(BuildReport)


def plan_lines(plan: BuildPlan) -> list[str]:
    camera = f" from a {plan.camera}" if plan.camera else ""
    rtk = f", {plan.with_rtk} of them RTK" if plan.with_rtk else ""
    minutes = max(round(plan.seconds / 60), 1)
    time = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{minutes} min"
    megabytes = max(plan.disk_bytes / 1e6, 1)
    disk = f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes:.0f} MB"
    return [
        f"{len(plan.photos)} photos of {plan.size[0]} x {plan.size[1]} pixels{camera}; "
        f"{plan.with_gps} have GPS{rtk}.",
        f"Estimated time: about {time}. Disk: about {disk}.",
    ]


def report_lines(report: BuildReport) -> list[str]:
    """Without its notes, which are warnings."""
    placed, every = len(report.placed), len(report.placed) + len(report.left_out)
    lines = [
        f"Placed {placed} of {every} photos" + (f", in {report.crs}." if report.crs else "."),
        *(f"  Not placed: {one.photo}, as {one.why}." for one in report.left_out),
        f"Reprojection error: {report.reprojection_px:.2f} px, in photos of {report.matched_px} px "
        f"({report.tie_points:,} tie points).",
    ]
    if report.gps_horizontal_m is not None:
        lines.append(
            f"GPS residual: {report.gps_horizontal_m:.2f} m horizontal, "
            f"{report.gps_vertical_m:.2f} m vertical (RMS)."
        )
    if report.bad_fixes:
        lines.append(f"  GPS ignored, as it is far off: {', '.join(report.bad_fixes)}.")
    lines += [
        f"Focal length: {report.focal_px:,.1f} px, from {report.focal_from}.",
        f"Flying height: {report.flying_height_m:.1f} m above the soil.",
        f"Scale of heights: from {report.heights_from}.",
        *(
            f"Control point {one.name}, in {one.marks} photos: off by {one.east_m:+.3f} m east, "
            f"{one.north_m:+.3f} north and {one.up_m:+.3f} up."
            for one in report.control
        ),
    ]
    if report.cloud_points:
        lines.append(f"Dense cloud: {report.cloud_points:,} points.")
    if report.date:
        lines.append(f"Date by the camera's clock: {report.date}. Check it before you use it.")
    return lines


def write_report(folder: Path, report: BuildReport) -> None:
    lines = [*report_lines(report), *(f"Warning: {note}" for note in report.notes), ""]
    with whole_file(folder / REPORT_TEXT) as text, whole_file(folder / REPORT) as data:
        text.write_text("\n".join(lines), encoding="utf-8")
        data.write_bytes(_REPORTS.dump_json(report, indent=2))


def read_report(folder: Path) -> BuildReport:
    try:
        return _REPORTS.validate_json((folder / REPORT).read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise InputError(f"{folder} holds no finished build. Build the survey again.") from error
