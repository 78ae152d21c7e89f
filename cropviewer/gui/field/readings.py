"""The user's LAI readings: how many are used, and every row that is not."""

from dataclasses import asdict

from cropviewer.gui.actions import Actions
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, button, label, row
from cropviewer.project import lai_edits

_COLUMNS = (
    Column("file", "File", 180),
    Column("line", "Line", 60, "d"),
    Column("reason", "Why it is not used"),
)


class ReadingsReview(Pane):
    def __init__(self, session: Session, surveyor: Surveyor, actions: Actions) -> None:
        super().__init__(session, surveyor)
        self.file, self.summary = Choice(self.fill, letters=16), label(wrap=True)
        self.remove = button("Remove it", self._remove)
        self.table = RowsTable("Rows of your readings that cannot be used appear here.")
        add = button("Import readings…", actions["readings"].trigger)
        self.improve = button("Improve the model…", actions["improve"].trigger, "school")
        self.improve.setToolTip("Readings change no estimate until a model has learned from them.")
        heading = row(self.summary, self.file, self.remove, add, self.improve, grow=self.summary)
        self.arrange(heading, self.table, grow=self.table)

    def fill(self) -> None:
        files, readings = self.session.project.lai_readings, self.session.results.field.lai.readings
        self.file.offer({name: name for name in files})
        for widget in (self.file, self.remove, self.improve):
            widget.setVisible(bool(files))
        if files:
            counts = f"Readings that match: {readings.used}; left out: {len(readings.bad_rows)}."
            words = " ".join([*files[self.file.chosen].notes, readings.problem or counts])
        else:
            words = (
                "Drop a table of plot_id, lai and date to see your own LAI beside the estimates."
            )
        self.summary.setText(words)
        self.table.fill(_COLUMNS, readings.bad_rows, asdict)

    def _remove(self) -> None:
        self.session.do(lai_edits.remove_readings(self.session.project, self.file.chosen))
