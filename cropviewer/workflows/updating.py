"""Computes what a project lacks, so that nothing stale is written out."""

from cropviewer.core.books import match_book
from cropviewer.core.progress import Progress, part
from cropviewer.project.store import Project
from cropviewer.workflows.check_words import in_force, refitted
from cropviewer.workflows.ear_tasks import run_ball_tasks, run_ear_tasks
from cropviewer.workflows.field import Field
from cropviewer.workflows.plot_tasks import run_plot_tasks
from cropviewer.workflows.results import Results
from cropviewer.workflows.rows import Report
from cropviewer.workflows.snapshots import recheck


def bring_up_to_date(project: Project, progress: Progress) -> Report:
    """Checks the files, and computes every result that is missing or stale."""
    missing = recheck(project, part(progress, 0, 0.3))
    results, report = Results(project), Report()
    report.note(missing)
    estimated = [one for one in results.field.estimates if one.is_on]
    measured_at = 0.7 if estimated else 1
    ears = run_ear_tasks(list(results.pending_ears()), part(progress, 0.3, 0.6))
    balls = run_ball_tasks(results.pending_balls(), part(progress, 0.6, 0.6))
    plots = run_plot_tasks(list(results.field.pending_plots()), part(progress, 0.6, measured_at))
    project.apply(project.ear_results.put(key, result) for key, result in ears.items())
    project.apply(project.plot_results.put(key, traits) for key, traits in plots.items())
    project.apply(project.ball_results.put(key, result) for key, result in balls.items())
    for measured in (ears, balls, plots):
        for result in measured.values():
            report.note(result.problem)
    for done, one in enumerate(estimated):
        share = done / len(estimated), (done + 1) / len(estimated)
        project.apply(one.compute(part(part(progress, measured_at, 1), *share)))
    for one in results.field.estimates:
        one.note_doubts(report)
    if (correction := in_force(Results(project).checks)) != project.announced.get("", ""):
        report.note(refitted(correction))
    unfinished = sorted({*project.drafts, *(ear.capture for ear in project.waiting.values())})
    report.note_all("Not exported, because its marking is unfinished: an ear in", unfinished)
    return report


def note_unmatched_books(field: Field, report: Report) -> None:
    for book in field.books.values():
        match = match_book(book, field.plot_ids)
        report.note_all(f"{book.name} has no row for plot", match.only_in_layout)
        report.note_all(f"The layout lacks these plots of {book.name}:", match.only_in_book)
