"""Reads a layout or a field book for the window, which can ask where a command would fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.books import FieldBook
from cropviewer.core.frames import Site
from cropviewer.core.shift import Shift
from cropviewer.formats.books import read_field_book
from cropviewer.formats.layouts import IdColumnError, Layout, read_layout
from cropviewer.workflows.aligning import shift_to_layout
from cropviewer.workflows.plot_tasks import Placed


@dataclass(frozen=True)
class Question:
    """Which column holds the plot IDs?"""

    text: str
    choices: tuple[str, ...]


def open_layout(
    path: Path, id_column: str | None, site: Site, free: Sequence[Placed]
) -> tuple[Layout, Shift] | Question:
    """The layout, and the shift that takes the `free` surveys onto it."""
    try:
        layout = read_layout(path, id_column, site)
    except IdColumnError as error:
        return _ask(error)
    return layout, shift_to_layout(free, layout.plots)


def open_book(path: Path, id_column: str | None, plot_ids: Sequence[str]) -> FieldBook | Question:
    try:
        return read_field_book(path, plot_ids, id_column)
    except IdColumnError as error:
        return _ask(error)


def _ask(error: IdColumnError) -> Question:
    if not error.choices:
        raise error
    return Question(str(error), tuple(error.choices))
