"""Learns new views of a plot from its photos. Torch is loaded only once there are enough."""

import hashlib
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.photo_rule import Rule
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.formats.files import check_output, copy_all
from cropviewer.formats.photos import mark_as_output
from cropviewer.formats.poses.sources import CameraSource
from cropviewer.learning.cards import Card
from cropviewer.photos.plot_photos import box_of, rank_photos
from cropviewer.photos.views.terms import LEAST_SHARE, Recipe, ViewFiles, check_count
from cropviewer.workflows.batch import Trial, TrialFiles, scratch_beside
from cropviewer.workflows.flights import Photographs, cameras_beside, fitted, load_photographs
from cropviewer.workflows.plot_tasks import SurveyFiles

# Raise it when a stored field can no longer be rendered as it was trained.
METHOD = 1
_RULE = Rule(least_share=0.05)  # a photo that shows a corner still teaches that corner
_UNSAID, _USUAL = CameraSource(), Recipe()


@dataclass(frozen=True)
class Sitter:
    """A plot as it lies in a survey, and that survey's photos in the same frame."""

    survey: SurveyFiles
    plot: Plot
    photos: Photographs

    @cached_property
    def key(self) -> str:
        """Names all that a field depends on. The plot's ID and the photos' folder may change."""
        inputs = METHOD, self.survey.key, replace(self.plot, id=""), self.photos.flight.shots
        return hashlib.sha256(repr(inputs).encode()).hexdigest()


def plot_views(
    files: TrialFiles,
    plot_id: str,
    out: Path,
    source: CameraSource = _UNSAID,
    recipe: Recipe = _USUAL,
    *,
    command: str = "",
    progress: Progress = silent,
    watch: Watch = unwatched,
) -> Card:
    """Writes the `ViewFiles` of one plot in one survey. The card has the scores."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder to write to.")
    written = ViewFiles(out, recipe.method)
    trial = Trial.read(files, written.scores)
    if len(trial.listed) > 1:
        raise InputError("New views are of one survey. Name one cloud.")
    [crop], plot = trial.crops, _plot_named(plot_id, trial.plots)
    for path in written.every:
        check_output(path, [*trial.tiles, files.layout, source.cameras])
    source = replace(source, cameras=source.cameras or cameras_beside(crop.listed.path))
    photos = load_photographs(source, trial.site, crop.header.vertical_m)
    if out.resolve() == photos.folder.resolve():
        raise InputError(f"{out} holds the photos. Write to another folder.")
    with scratch_beside(written.model) as scratch:
        survey = SurveyFiles("", crop.files, trial.site.metric, scratch / "survey", echoes=False)
        photos = fitted(photos, survey, part(progress, 0, 0.05)).on(survey)
        sitter, rest = Sitter(survey, plot, photos), part(progress, 0.05, 1)
        card = learn_views(sitter, out, recipe, rest, watch, command)
    if out.resolve().is_relative_to(photos.folder.resolve()):
        mark_as_output(out)
    return replace(card, notes=(*card.notes, *trial.report.problems))


def learn_views(
    sitter: Sitter, out: Path, recipe: Recipe, progress: Progress, watch: Watch, command: str = ""
) -> Card:
    """An earlier field in `out` stays until the new one is whole."""
    survey, plot, flight = (
        sitter.survey.open(part(progress, 0, 0)),
        sitter.plot,
        sitter.photos.flight,
    )
    if (box := box_of(survey, plot)) is None:
        raise InputError(f"The survey has no points in plot {plot.id}. Check the layout.")
    [sightings] = rank_photos([box], flight.shots, _RULE)
    check_count(plot, sum(seen.share >= LEAST_SHARE for seen in sightings))
    from cropviewer.photos.views.study import Study

    study = Study.make(survey, box, sightings, sitter.photos.folder, recipe, progress, watch)
    with scratch_beside(out / "draft") as scratch:
        draft = ViewFiles(scratch, recipe.method)
        card = study.write(draft, sitter.survey.frame, command, sitter.key, flight.notes)
        copy_all(draft.every, out)
    return card


def _plot_named(plot_id: str, plots: list[Plot]) -> Plot:
    by_id = {plot.id: plot for plot in plots}
    if plot_id.strip() not in by_id:
        like = ", ".join(get_close_matches(plot_id, by_id, cutoff=0))
        raise InputError(
            f"The layout has no plot '{plot_id}'. Name one of its own, such as {like}."
        )
    return by_id[plot_id.strip()]
