"""What the project holds, and what its reader should know first."""

from collections.abc import Iterator

from cropviewer.core.flags import FLAGS
from cropviewer.workflows.check_words import in_force
from cropviewer.workflows.report.blocks import Block, Bullets, Heading, Text, Tiles
from cropviewer.workflows.report.contents import Contents, flags_of
from cropviewer.workflows.report.words import counted

_MOST_PROBLEMS = 50


def blocks(contents: Contents) -> Iterator[Block]:
    project = contents.project
    if not (project.captures or project.surveys or project.plots):
        yield Text("This project is empty. Open captures or a survey in it, and report again.")
        return
    yield Tiles(list(_figures(contents)))
    if project.truths:
        yield Text("This project holds simulated data, whose true values are known.", "warning")
    if correction := in_force(contents.results.checks):
        yield Text(
            f"The sizes of the {contents.noun.lower()} are corrected: {correction}", "finding"
        )
    if waiting := len(project.captures.keys() - contents.results.reviewed.keys()):
        yield Text(f"Not yet reviewed: {waiting:,} of {counted(len(project.captures), 'capture')}.")
    if bool(contents.plots) != bool(contents.crops):
        lacking = "survey of the crop" if contents.plots else "plots"
        yield Text(f"There are no plot traits, since the project has no {lacking} yet.")
    yield from _doubts(contents)
    if problems := contents.problems:
        more = len(problems) - _MOST_PROBLEMS
        rest = [f"And {more:,} more, which “cropviewer export” lists."] * (more > 0)
        yield Heading("Problems")
        yield Bullets([*problems[:_MOST_PROBLEMS], *rest])


def _figures(contents: Contents) -> Iterator[tuple[str, str]]:
    project, dates = contents.project, [one.date for one in contents.crops if one.date]
    if project.captures:
        sized = sum(row.get("length_mm") is not None for row in contents.ears)
        yield _tile(len(project.captures), "capture")
        yield _tile(sized, "measurement", f" of {contents.noun.lower()}")
    if contents.plots:
        area_m2 = sum(plot.area_m2 for plot in contents.plots)
        yield _tile(len(contents.plots), "plot", f", {area_m2:,.0f} m² in all")
    if contents.varieties:
        yield _tile(len(contents.varieties), "group", f" by {contents.variety}")
    if project.surveys:
        span = "\nto ".join(map(str, dict.fromkeys(dates[:1] + dates[-1:])))
        yield _tile(len(project.surveys), "survey", span and f", {span}")


def _tile(count: int, noun: str, more: str = "") -> tuple[str, str]:
    number, _, words = counted(count, noun).partition(" ")
    return number, words + more


def _doubts(contents: Contents) -> Iterator[Text]:
    ears, plots = sum(bool(flags_of(row)) for row in contents.ears), contents.flagged(FLAGS)
    shares = [
        f"{ears:,} of {counted(len(contents.ears), 'row')} of {contents.noun.lower()}"
    ] * bool(ears)
    shares += [f"{plots.sum():,} of {counted(plots.size, 'row')} of plots"] * bool(plots.any())
    if shares:
        yield Text(
            f"Flagged: {' and '.join(shares)}. A flag says why a value is missing or doubtful. "
            "Flagged values count in every mean and chart here; unknown ones count in none.",
            links=[("See the flags", "flags")],
        )
    elif contents.ears or contents.has_trial:
        yield Text("No value is flagged as missing or doubtful.")
