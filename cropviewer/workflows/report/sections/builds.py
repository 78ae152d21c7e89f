"""How the surveys that were built from photos came out."""

from collections.abc import Iterator
from dataclasses import replace

from cropviewer.core.builds import CLOUD, SURFACE, BuildReport
from cropviewer.core.errors import InputError
from cropviewer.project.records import SurveyRecord
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.workflows.photo_build_report import read_report, report_lines
from cropviewer.workflows.photo_project import Build
from cropviewer.workflows.report.blocks import Block, Bullets, Column, Folded, Heading, Table, Text
from cropviewer.workflows.report.contents import Contents

_METHOD = (
    "The photos are tied to each other by structure from motion (COLMAP), and placed in metres by "
    "their GPS, control points or a known distance. Each is then matched densely with four others. "
    "The cloud is the canopy's top: it has no points under the leaves."
)


def blocks(contents: Contents) -> Iterator[Block]:
    project = contents.project
    built = [(s, found) for s in contents.field.surveys if (found := _report_of(project, s))]
    if built:
        yield Text(_METHOD, "aside")
    for survey, report in built:
        build = Build.of(project, survey)
        quality = [f"Quality: {build.order.options.quality}."] if build else []
        scale = f"Scale along the ground: from {report.scale_from}."
        yield Heading(survey.name)
        yield from (Text(note, "warning") for note in report.notes)
        lines = report_lines(report)[:1] + report_lines(replace(report, left_out=(), date=None))[1:]
        yield Bullets([*map(str.strip, lines), scale, *quality])
        if left_out := [vars(one) for one in report.left_out]:
            table = Table([Column("photo", "Photo"), Column("why", "Why")], left_out, "report.txt")
            yield Folded(f"Photos that were not placed: {len(left_out):,}", [table])


def _report_of(project: Project, survey: SurveyRecord) -> BuildReport | None:
    """A build's report lies beside its cloud, whether the window or the command made it."""
    path = absolute(survey.place, project.folder)
    try:
        return read_report(path.parent) if path.name in (CLOUD, SURFACE) else None
    except InputError:
        return None
