"""A trial given as files, with no project: its surveys are sorted into a scratch folder."""

import datetime
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.clouds import CloudFiles, CloudHeader
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame, Site
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import find_survey, read_header
from cropviewer.workflows.aligning import AlignTask, align, shift_to_layout
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles
from cropviewer.workflows.survey_list import Listed


@dataclass(frozen=True)
class Found:
    listed: Listed
    files: CloudFiles
    header: CloudHeader

    @classmethod
    def of(cls, listed: Listed) -> "Found":
        files = find_survey(listed.path, listed.units)
        return cls(listed, files, read_header(files))

    def cached(self, folder: Path, frame: Frame) -> SurveyFiles:
        return SurveyFiles(folder.name, self.files, frame, folder, colors=False)


def site_of(surveys: Sequence[Found]) -> Site:
    """That of the first survey, or of the first that names a coordinate system."""
    return min(surveys, key=lambda found: not found.header.frame.crs).header.site


@contextmanager
def scratch_beside(out: Path) -> Iterator[Path]:
    """Sorted points go beside the output, since the system's temporary folder may be in memory."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cropviewer-", dir=out.parent) as scratch:
        yield Path(scratch)


def read_all(surveys: Sequence[SurveyFiles], progress: Progress) -> dict[SurveyFiles, str]:
    """Sorts each survey into its cache, and returns why any could not be."""
    problems = {}
    for done, survey in enumerate(surveys):
        try:
            survey.open(part(progress, done / len(surveys), (done + 1) / len(surveys)))
        except InputError as error:
            problems[survey] = str(error)
    return problems


def shifts_onto_layout(
    crops: dict[SurveyFiles, datetime.date | None],
    bare_soil: SurveyFiles | None,
    plots: Sequence[Plot],
    progress: Progress,
) -> dict[SurveyFiles, Shift | None]:
    """None for a survey that matches no other. The layout is the first's, unless it fits better."""
    dated = tuple(sorted(crops, key=lambda crop: crops[crop] or datetime.date.min))
    every = [*crops, *filter(None, [bare_soil])]
    found = align(AlignTask(dated, bare_soil, {}, tuple(s.key for s in every)), progress)
    shifts = {survey: found[survey.key].shift for survey in every}
    placed = [Placed(crop, shift) for crop in crops if (shift := shifts[crop]) is not None]
    onward = shift_to_layout(placed, plots)
    return {s: None if shift is None else shift.then(onward) for s, shift in shifts.items()}
