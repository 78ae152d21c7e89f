"""A simulated trial as a project of its own, which no real survey can get mixed into."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from cropviewer.core.cuts import CutChoices
from cropviewer.core.errors import InputError
from cropviewer.core.lai import Sensing
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.files import scratch_in
from cropviewer.formats.layouts import read_layout
from cropviewer.formats.readings import read_lai_readings
from cropviewer.project.biomass_edits import put_cuts
from cropviewer.project.edits import note_import
from cropviewer.project.field_edits import join_book, put_plots
from cropviewer.project.lai_edits import put_readings, set_sensing, switch_lai
from cropviewer.project.records import Truth
from cropviewer.project.store import Project
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.maize.season import Season
from cropviewer.workflows.biomass_simulation import simulate_biomass
from cropviewer.workflows.imports import Inventory, scan_survey
from cropviewer.workflows.simulation import LAYOUT, READINGS, simulate_lai


def make_trial_project(
    parent: Path, season: Season, preset: Preset, progress: Progress = silent
) -> Path:
    """A new folder in `parent`, with LAI turned on and the exact values as its readings."""
    folder = unused_folder(parent, "maize")
    with _new_project(folder) as project:
        data = project.folder / "data"
        made = simulate_lai(data, season, preset, progress=part(progress, 0, 0.95))
        progress(0.95, "Making the project")
        for survey in made.surveys:
            _add_survey(project, data / survey.file)
            sensing = Sensing(preset.kind, survey.tripod)
            project.apply(set_sensing(project, Path(survey.file).stem, sensing).changes)
        project.apply(put_plots(project, made.plots, "").changes)
        project.apply(put_readings(project, read_lai_readings(data / READINGS)).changes)
        project.apply([note_import(project, data / name) for name in (LAYOUT, READINGS)])
        project.apply(switch_lai(project, True).changes)
    return folder


def make_biomass_project(
    folder: Path, sensor: str = "lidar", progress: Progress = silent, **trial: Any
) -> Path:
    """In a new folder, with the cuts imported and each plot's true biomass, and no model yet.

    `trial` holds the other options of `simulate_biomass`.
    """
    with _new_project(folder) as project:
        data, simulating = project.folder / "data", part(progress, 0, 0.95)
        made = simulate_biomass(data, sensors=[sensor], progress=simulating, **trial)
        progress(0.95, "Making the project")
        for path, harvests in zip(made.surveys[sensor], made.harvests.values(), strict=True):
            _add_survey(project, path)
            truths = {
                f"{path.stem}/{plot.id}": Truth(
                    path.stem, plot.middle, {"true_biomass_g_m2": harvests[plot.id].biomass_g_m2}
                )
                for plot in made.plots
            }
            project.apply([project.truths.put(key, truth) for key, truth in truths.items()])
        project.apply(put_plots(project, made.plots, "").changes)
        if varieties := read_layout(made.layout).book:
            project.apply(join_book(project, varieties).changes)
        cuts = read_cuts(made.cuts, CutChoices(weight="dry"))
        project.apply(put_cuts(project, cuts).changes)
        project.apply([note_import(project, path) for path in (made.layout, made.cuts)])
    return folder


def unused_folder(parent: Path, crop: str) -> Path:
    folders = (parent / f"simulated-{crop}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def _new_project(folder: Path) -> Iterator[Project]:
    """It appears only once it is whole."""
    if folder.exists():
        raise InputError(f"{folder} exists already. Name a new folder for the project.")
    with scratch_in(folder.parent) as scratch:
        with closing(Project.open(scratch / "trial", create=True)) as project:
            yield project
        project.folder.rename(folder)


def _add_survey(project: Project, path: Path) -> None:
    project.apply(scan_survey(Inventory.of(project), path, silent).changes(project))
