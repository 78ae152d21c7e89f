"""The user's LAI readings, or cuts: how many are used, and every row that is not."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from cropviewer.gui.actions import Actions
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, button, label, row
from cropviewer.project.biomass_edits import remove_cuts
from cropviewer.project.edits import Edit
from cropviewer.project.lai_edits import remove_readings
from cropviewer.project.store import Project
from cropviewer.workflows.field import Field
from cropviewer.workflows.field_estimates import FieldEstimates

_COLUMNS = (
    Column("file", "File", 180),
    Column("line", "Line", 60, "d"),
    Column("reason", "Why it is not used"),
)


@dataclass(frozen=True)
class Kind:
    noun: str  # it is also the name of the action that imports them
    estimates: Callable[[Field], FieldEstimates[Any, Any]]
    remove: Callable[[Project, str], Edit]
    learn: tuple[str, str]  # the words of a button, and the name of its action
    when_none: str
    others: tuple[str, ...] = ()  # actions that have a button too


LAI_READINGS = Kind(
    "readings",
    lambda field: field.lai,
    remove_readings,
    ("Improve the model…", "improve"),
    "Drop a table of plot_id, lai and date to see your own LAI beside the estimates.",
)
CUTS = Kind(
    "cuts",
    lambda field: field.biomass,
    remove_cuts,
    ("Fit a model…", "fit_biomass"),
    "Biomass for every plot needs cuts from a few: a table of plot, weight and date.",
    ("next_cuts",),
)


class ReadingsReview(Pane):
    def __init__(self, session: Session, surveyor: Surveyor, actions: Actions, kind: Kind) -> None:
        super().__init__(session, surveyor)
        self._kind, (words, action) = kind, kind.learn
        self.file, self.summary = Choice(self.fill, letters=16), label(wrap=True)
        self.remove = button("Remove it", self._remove)
        self.table = RowsTable(f"Rows of your {kind.noun} that cannot be used appear here.")
        add = button(f"Import {kind.noun}…", actions[kind.noun].trigger)
        self.improve = button(words, actions[action].trigger, "school")
        self.improve.setToolTip(
            f"{kind.noun.title()} change no estimate until a model has learned from them."
        )
        self.others = [button(actions[name].text(), actions[name].trigger) for name in kind.others]
        buttons = self.remove, add, *self.others, self.improve
        heading = row(self.summary, self.file, *buttons, grow=self.summary)
        self.arrange(heading, self.table, grow=self.table)

    def fill(self) -> None:
        estimates = self._kind.estimates(self.session.results.field)
        files, left_out, words = estimates.files, estimates.left_out, self._kind.when_none
        self.file.offer({name: name for name in files})
        for widget in (self.file, self.remove, self.improve):
            widget.setVisible(bool(files))
        if files:
            used = sum(len(file.rows + file.left_out) for file in files.values()) - len(left_out)
            counts = f"{self._kind.noun.title()} that match: {used}; left out: {len(left_out)}."
            words = " ".join([*files[self.file.chosen].notes, estimates.readings.problem or counts])
        self.summary.setText(words)
        self.table.fill(_COLUMNS, left_out, asdict)

    def _remove(self) -> None:
        self.session.do(self._kind.remove(self.session.project, self.file.chosen))
