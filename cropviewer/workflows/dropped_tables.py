"""Reads a table for the window, which can ask where a command would fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.books import FieldBook
from cropviewer.core.checks import Calipers
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Site
from cropviewer.core.readings import Readings
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.calipers import UNITS_M, NoUnitError, read_calipers
from cropviewer.formats.layouts import IdColumnError, Layout, read_layout
from cropviewer.formats.readings import (
    CLUMPING,
    NoClumpingError,
    ValueColumnError,
    read_lai_readings,
)
from cropviewer.workflows.aligning import shift_to_layout
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles

_NEAR_M = 20


@dataclass(frozen=True)
class Question:
    """Which column holds the plot IDs, or which unit are the readings in?"""

    text: str
    choices: tuple[str, ...]  # with none, the answer is a number


def open_layout(
    path: Path,
    id_column: str | None,
    site: Site,
    free: Sequence[Placed],
    surveys: Sequence[SurveyFiles],
) -> tuple[Layout, Shift] | Question:
    """The layout, and the shift that takes the `free` surveys onto it."""
    try:
        layout = read_layout(path, id_column, site)
    except IdColumnError as error:
        return _ask(error)
    _check_place(path, layout, surveys)
    return layout, shift_to_layout(free, layout.plots)


def open_book(path: Path, id_column: str | None, plot_ids: Sequence[str]) -> FieldBook | Question:
    try:
        return read_field_book(path, plot_ids, id_column)
    except IdColumnError as error:
        return _ask(error)


def open_calipers(path: Path, unit: str) -> Calipers | Question:
    try:
        return read_calipers(path, unit)
    except NoUnitError as error:
        return Question(str(error), tuple(UNITS_M))


def open_readings(path: Path, clumping: float | None, column: str | None) -> Readings | Question:
    try:
        return read_lai_readings(path, clumping, column)
    except NoClumpingError:
        return Question(
            f"{path.name} holds effective LAI, as optical instruments give it. True LAI is that "
            f"divided by a clumping factor, which is 1 for leaves spread at random. "
            f"Type yours, from {CLUMPING[0]} to {CLUMPING[1]}:",
            (),
        )
    except ValueColumnError as error:
        return _ask(error)


def _check_place(path: Path, layout: Layout, surveys: Sequence[SurveyFiles]) -> None:
    """Another trial's layout must not take the place of this one's."""
    middles, near = np.array([plot.middle for plot in layout.plots]), ""
    for survey in surveys:
        try:
            land = survey.open().summary.bounds.grown(_NEAR_M)
        except InputError:
            continue
        if ((middles > (land.west, land.south)) & (middles < (land.east, land.north))).all(1).any():
            return
        near = layout.site.describe((land.west + _NEAR_M, land.south + _NEAR_M))
    if near:
        at = layout.site.describe(layout.plots[0].start)
        raise InputError(
            f"No plot of {path.name} lies on a survey: the first is at {at}, and the surveys are "
            f"near {near}. Check that it is this trial's layout, and the survey's units."
        )


def _ask(error: IdColumnError | ValueColumnError) -> Question:
    if not error.choices:
        raise error
    return Question(str(error), tuple(error.choices))
