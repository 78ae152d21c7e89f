"""A project as one HTML file, which needs no network and no script."""

import datetime
from contextlib import closing
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.files import check_output, whole_file
from cropviewer.project.store import Project
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import Report
from cropviewer.workflows.snapshots import inputs_of
from cropviewer.workflows.updating import bring_up_to_date, note_unmatched_books

SUFFIX = ".html"


def write_report(folder: Path, out: Path, progress: Progress = silent) -> Report:
    """Its numbers are the export's: results whose inputs have changed are computed again first."""
    from cropviewer.workflows.report.contents import Contents
    from cropviewer.workflows.report.page import page_of

    with closing(Project.snapshot(folder)) as project:
        check_output(out, inputs_of(project))
        if out.suffix.lower() not in (SUFFIX, ".htm"):
            raise InputError(f"A report is a web page. End its name in {SUFFIX}.")
        report = bring_up_to_date(project, part(progress, 0, 0.6))
        results = Results(project)
        note_unmatched_books(results.field, report)
        contents = Contents(results, report.problems, part(progress, 0.6, 0.75))
        page = page_of(contents, datetime.date.today(), part(progress, 0.75, 1))
    with whole_file(out) as draft:
        draft.write_bytes(page.encode(errors="replace"))
    return report
