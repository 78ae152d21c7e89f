"""The fields that a project keeps: one for each survey, plot and method."""

import hashlib
from dataclasses import dataclass

from cropviewer.core.errors import InputError
from cropviewer.learning.cards import Card, read_card
from cropviewer.photos.views.terms import ViewFiles
from cropviewer.project.store import Project
from cropviewer.workflows.plot_views import Sitter


@dataclass(frozen=True)
class Kept:
    files: ViewFiles
    card: Card | None  # None unless it is of the plot, the survey and the cameras as they now are
    stale: bool


def kept_views(project: Project, survey: str, sitter: Sitter, method: str) -> Kept:
    name = hashlib.sha256(repr((survey, sitter.plot.id, method)).encode()).hexdigest()[:16]
    files = ViewFiles(project.models / "views" / name, method)
    try:
        card = read_card(files.model)
    except InputError:  # missing or damaged: either way, it is yet to be trained
        return Kept(files, None, False)
    stale = card.settings.get("inputs") != sitter.key
    return Kept(files, None if stale else card, stale)
