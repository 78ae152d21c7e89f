"""Fits a biomass model to a project's own cuts, surveys and plots."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cropviewer.biomass.standings import Standings
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, Watch, part, silent, unwatched
from cropviewer.formats.files import check_output
from cropviewer.learning.cards import SUFFIX, read_card
from cropviewer.project.store import Project
from cropviewer.workflows.biomass_fitting import Fit, Wishes, fit_model
from cropviewer.workflows.biomass_grounds import Grounds, digest_of
from cropviewer.workflows.biomass_records import FitRecord, read_record, record_path
from cropviewer.workflows.biomass_samples import Fieldwork
from cropviewer.workflows.field import Field
from cropviewer.workflows.snapshots import inputs_of, recheck

_CHECKING = 0.03  # of the time


def fit_project(
    folder: Path,
    out: Path,
    wishes: Wishes = Wishes(),  # noqa: B008
    *,
    progress: Progress = silent,
    watch: Watch = unwatched,
    show: Callable[[Standings], None] = lambda standings: None,
) -> Fit:
    """Saves the model as `out`, with its comparison beside it. The project is not changed.

    `watch` and `show` are as in `fit_biomass`.
    """
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    with closing(Project.snapshot(folder)) as project:
        for path in out, out.with_suffix(".json"), record_path(out):
            check_output(path, [*inputs_of(project), *wishes.effort.starts])
        if not project.cuts:
            raise InputError("The project has no cuts. Import a table of them first.")
        recheck(project, part(progress, 0, _CHECKING))
        cuts, plots = list(project.cuts.values()), list(project.plots.values())
        work = Fieldwork(cuts, Field(project).visits, plots)
    fit, _ = fit_model(work, wishes, out, part(progress, _CHECKING, 1), watch, show)
    replace(
        FitRecord.of(fit.standings),
        left_out=fit.left_out,
        notes=fit.notes,
        cuts=digest_of(cuts),
        within_days=wishes.within_days,
        cut_outside=wishes.cut_outside,
        grounds=Grounds.of(cuts, work.visits, plots, wishes.within_days),
    ).save(out)
    return fit


def read_fit(model: Path) -> Fit | None:
    """What `fit_project` returned. None for a model that was made in another way."""
    if not (record := read_record(model)):
        return None
    card = read_card(model)
    return Fit(record.standings, card.network, card, record.left_out, record.notes)
