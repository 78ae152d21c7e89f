"""Splits surveys and their photos by plot, given as files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import CutChoices
from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import TraitOptions
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.poses.sources import CameraSource, read_camera_sources
from cropviewer.workflows.batch import Trial, TrialFiles
from cropviewer.workflows.flights import Photographs, cameras_beside, fitted, load_photographs
from cropviewer.workflows.photo_split_set import COLUMNS, TABLE, DataSet, Split
from cropviewer.workflows.rows import Report

_UNSAID, _USUAL, _NO_CHOICES = CameraSource(), Rule(), CutChoices()


def split_photos(
    files: TrialFiles,
    out: Path,
    source: CameraSource = _UNSAID,
    rule: Rule = _USUAL,
    *,
    crops: bool = False,
    cuts: Path | None = None,
    choices: CutChoices = _NO_CHOICES,
    within_days: int = NEAR_DAYS,
    progress: Progress = silent,
    announce: Callable[[str], object] = lambda size: None,
) -> Report:
    """Writes a multi-view data set. `announce` is told its size before any of it is written."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder to write to.")
    trial = Trial.read(files, out / TABLE, COLUMNS)
    if len(trial.listed) > 1 and (source.cameras or source.photos):
        raise InputError(
            "--cameras and --photos are for one survey. For several, give the table of --surveys "
            "columns named cameras and photos."
        )
    plot_ids, dates = [plot.id for plot in trial.plots], [one.date for one in trial.listed]
    weighed = [read_cuts(cuts, choices, plot_ids, dates)] if cuts else []
    sources = _sources(trial, source)
    loaded = _load(trial, sources)
    tables = files.layout, files.surveys, files.exclude, cuts, *files.books
    inputs = [*filter(None, [*tables, *trial.tiles, *(one.cameras for one in sources.values())])]
    with trial.visited(out / TABLE, TraitOptions(), part(progress, 0, 0.3), colors=True) as visits:
        flights, checking = [], part(progress, 0.3, 0.3)
        for visit in visits:
            trial.note(visit, [()] * len(trial.plots), "")
            try:
                flights.append((visit, fitted(loaded[visit.name], visit.crop.survey, checking)))
            except InputError as error:
                raise InputError(f"{visit.name}: {error}") from error
        split = Split(flights, trial.plots, rule, crops, trial.joined, inputs, weighed, within_days)
        data_set = DataSet(split, out, part(progress, 0.3, 0.4))
        announce(str(data_set))
        report = data_set.write(part(progress, 0.4, 1))
    return Report(report.rows, trial.report.problems + report.problems)


def _sources(trial: Trial, usual: CameraSource) -> dict[str, CameraSource]:
    """What the table of surveys says of one outranks the options."""
    listed = read_camera_sources(trial.files.surveys) if trial.files.surveys else {}
    sources = {}
    for one in trial.listed:
        own = listed[entry.file] if (entry := trial.known.entry(one.path)) else _UNSAID
        cameras = own.cameras or usual.cameras or cameras_beside(one.path)
        said = replace(
            usual.said,
            **{k: v for k, v in vars(own.said).items() if v != getattr(_UNSAID.said, k)},
        )
        sources[one.name] = CameraSource(cameras, own.photos or usual.photos, said)
    return sources


def _load(trial: Trial, sources: dict[str, CameraSource]) -> dict[str, Photographs]:
    """Before the surveys' points are read, which is slow."""
    loaded = {}
    for crop in trial.crops:
        name, header = crop.listed.name, crop.header
        site = replace(header.site, metric=trial.site.metric)
        try:
            loaded[name] = load_photographs(sources[name], site, header.vertical_m)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return loaded
