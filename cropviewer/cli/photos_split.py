"""`cropviewer photos split`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tqdm import tqdm
from typer import Option

from cropviewer.cli.camera_options import camera_source
from cropviewer.cli.cuts_options import WithinDaysOption, cut_choices
from cropviewer.cli.options import batch, taking
from cropviewer.cli.survey_options import (
    trial_files,
)
from cropviewer.cli.terminal import progress_bar, tell
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.cuts import CutChoices
from cropviewer.core.photo_rule import Rule

if TYPE_CHECKING:
    from cropviewer.formats.poses.sources import CameraSource
    from cropviewer.workflows.batch import TrialFiles

_RULE = "view: photos that show the plot. paper: those taken near its centre."


@batch
@taking("files", trial_files, without=["exclude"])
@taking("source", camera_source)
@taking("choices", cut_choices)
def split(
    files: "TrialFiles",
    out: Annotated[Path, Option(help="The folder for the data set.")],
    source: "CameraSource",
    choices: CutChoices,
    crops: Annotated[bool, Option("--crops", help="Cut each photo down to the plot.")] = False,
    rule: Annotated[str, Option(help=_RULE)] = Rule.kind,
    least_share: Annotated[
        float, Option(help="For view: how much of the plot a photo must show, from 0 to 1.")
    ] = Rule.least_share,
    along: Annotated[float, Option(help="For paper: the most along the plot (m).")] = Rule.along_m,
    across: Annotated[float, Option(help="For paper: the most across it (m).")] = Rule.across_m,
    most: Annotated[int, Option(help="The most photos for a plot in one survey.")] = Rule.most,
    cuts: Annotated[Path | None, Option(help="A table of plot_id, biomass_g_m2, date.")] = None,
    within_days: WithinDaysOption = NEAR_DAYS,
) -> None:
    """Write a multi-view data set: each plot's cloud, photos and poses, on each date."""
    from cropviewer.workflows.photo_split import split_photos
    from cropviewer.workflows.photo_split_set import TABLE

    with progress_bar() as progress:
        report = split_photos(
            files, out, source, Rule(rule.casefold(), least_share, along, across, most),
            crops=crops, cuts=cuts, choices=choices,
            within_days=within_days, progress=progress, announce=tqdm.write,
        )  # fmt: skip
    tell(report, out / TABLE)
