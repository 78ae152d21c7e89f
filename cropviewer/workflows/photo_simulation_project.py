"""A simulated flight as a project of its own, which no real survey can get mixed into."""

from contextlib import closing
from pathlib import Path
from typing import Any

from cropviewer.core.progress import Progress, part, silent
from cropviewer.project.field_edits import put_plots
from cropviewer.project.photo_edits import put_flight
from cropviewer.project.records import Truth
from cropviewer.project.store import Project
from cropviewer.workflows.imports import Inventory, scan_survey
from cropviewer.workflows.photo_simulation import PHOTOS, SURFACE, simulate_photos


def make_flight_project(folder: Path, progress: Progress = silent, **flight: Any) -> Path:
    """Its one survey is the true surface, with the true cameras. It gives the folder of photos.

    `flight` holds the options of `simulate_photos`.
    """
    data = folder.resolve() / "data" / "simulated"
    made = simulate_photos(data, progress=part(progress, 0, 0.95), **flight)
    with closing(Project.open(folder, create=True)) as project:
        project.apply(scan_survey(Inventory.of(project), data / SURFACE, silent).changes(project))
        [survey] = project.surveys.values()
        project.apply(put_plots(project, made.plots, "").changes)
        project.apply(put_flight(project, survey, made.flight, data / PHOTOS).changes)
        for plot in made.plots:
            known = {"true_height_m": made.heights_m[plot.id]["height_m"]}
            truth = Truth(survey.name, plot.middle, known)
            project.apply([project.truths.put(f"{survey.name}/{plot.id}", truth)])
    return data / PHOTOS
