"""A trial given as files, with no project: its surveys are sorted into a scratch folder."""

import datetime
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.clouds import CloudFiles, CloudHeader
from cropviewer.core.frames import Frame, Site
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.shift import Shift
from cropviewer.formats.clouds import find_survey, read_header
from cropviewer.workflows.aligning import AlignTask, align
from cropviewer.workflows.plot_tasks import SurveyFiles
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


def shifts_onto_layout(
    crops: dict[SurveyFiles, datetime.date | None],
    plots: Sequence[Plot],
    progress: Progress,
) -> dict[SurveyFiles, Shift | None]:
    """None for a survey that matches no other."""
    dated = tuple(sorted(crops, key=lambda crop: crops[crop] or datetime.date.min))
    task = AlignTask(dated, None, tuple(crop.key for crop in crops), tuple(plots))
    found = align(task, progress)
    return {crop: found[crop.key].shift for crop in crops}
