"""A simulated trial of maize as a project of its own, which no real survey can get mixed into."""

import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

from cropviewer.core.lai import Sensing
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.readings import read_lai_readings
from cropviewer.project.edits import note_import
from cropviewer.project.field_edits import put_plots
from cropviewer.project.lai_edits import put_readings, set_sensing, switch_lai
from cropviewer.project.store import Project
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.maize.season import Season
from cropviewer.workflows.imports import Inventory, scan_survey
from cropviewer.workflows.simulation import LAYOUT, READINGS, simulate_lai


def make_trial_project(
    parent: Path, season: Season, preset: Preset, progress: Progress = silent
) -> Path:
    """A new folder in `parent`, with LAI turned on and the exact values as its readings."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".trial-", dir=parent) as scratch:
        with closing(Project.open(Path(scratch, "trial"), create=True)) as project:
            data = project.folder / "data"
            made = simulate_lai(data, season, preset, progress=part(progress, 0, 0.95))
            progress(0.95, "Making the project")
            for survey in made.surveys:
                found = scan_survey(Inventory.of(project), data / survey.file, silent)
                project.apply(found.changes(project))
                sensing = Sensing(preset.kind, survey.tripod)
                project.apply(set_sensing(project, Path(survey.file).stem, sensing).changes)
            project.apply(put_plots(project, made.plots, "").changes)
            project.apply(put_readings(project, read_lai_readings(data / READINGS)).changes)
            project.apply([note_import(project, data / name) for name in (LAYOUT, READINGS)])
            project.apply(switch_lai(project, True).changes)
        names = (parent / f"simulated-maize-{number}" for number in count(1))
        return project.folder.rename(next(name for name in names if not name.exists()))
