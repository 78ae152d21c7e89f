"""Lists of things to look at again: outliers, and plots that a field book does not match."""

from cropviewer.core.books import match_book
from cropviewer.gui.field.columns import traits
from cropviewer.gui.field.map_view import MapView
from cropviewer.gui.field.pane import Pane
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.field.trait_box import TraitBox
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import Choice, button, label, row, shrinking_label
from cropviewer.project import field_edits
from cropviewer.workflows.rows import Row

_AGAINST = {"trial": "the other plots on this date", "curve": "its own curve suggests"}


class Outliers(Pane):
    def __init__(self, session: Session, surveyor: Surveyor, view: MapView) -> None:
        super().__init__(session, surveyor)
        self._map = view
        self.table = RowsTable("No value of this trait stands out.")
        self.table.chosen.connect(self._inspect)
        advice = label("Click a row to see that plot on that date.")
        self.arrange(row(TraitBox(session, surveyor), advice, None), self.table, grow=self.table)

    def fill(self) -> None:
        results = self.session.results
        trait = traits(results)[self.surveyor.trait]
        if not (seasons := self.seasons(trait.name)):
            return
        rows: dict[object, Row] = {
            (one.plot_id, one.survey): {
                **vars(one),
                "why": f"Far {'more' if one.score > 0 else 'less'} than {_AGAINST[one.against]}",
            }
            for one in seasons[0].outliers()
        }
        columns = (
            Column("plot_id", "Plot", 80),
            Column("survey", "Survey", 170),
            Column("value", trait.title, 90, trait.number),
            Column("expected", "Expected", 90, trait.number),
            Column("why", "Why"),
        )
        self.table.fill(columns, list(rows), rows.__getitem__)

    def _inspect(self, key: tuple[str, str]) -> None:
        self.surveyor.show(key[1])
        self.surveyor.select([key[0]])
        if plot := self.surveyor.plot:
            self._map.reveal(plot)


class Books(Pane):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__(session, surveyor)
        self.book, self.summary = Choice(self.fill), shrinking_label()
        self.remove = button("Remove it", self._remove)
        self.table = RowsTable("Plots that a field book and the layout do not share appear here.")
        self.table.chosen.connect(lambda plot_id: surveyor.select([plot_id]))
        heading = row(self.book, self.summary, self.remove, grow=self.summary)
        self.arrange(heading, self.table, grow=self.table)

    def fill(self) -> None:
        field = self.session.results.field
        self.book.offer({name: name for name in field.books})
        book, problems = field.books.get(self.book.chosen), {}
        for widget in (self.book, self.remove):
            widget.setVisible(book is not None)
        if book:
            match = match_book(book, field.plot_ids)
            problems = dict.fromkeys(match.only_in_layout, "In the layout, but not in the book.")
            problems |= dict.fromkeys(match.only_in_book, "In the book, but not in the layout.")
            self.summary.setText(
                f"Joined by {book.id_column}: {len(match.matched)} plots match, "
                f"{len(match.only_in_layout)} are only in the layout and "
                f"{len(match.only_in_book)} only in the book."
            )
        else:
            self.summary.setText("Drop a field book (CSV or Excel) to join its columns by plot ID.")
        columns = Column("plot_id", "Plot", 160), Column("problem", "What did not match")
        self.table.fill(
            columns, list(problems), lambda key: {"plot_id": key, "problem": problems[key]}
        )

    def _remove(self) -> None:
        self.session.do(field_edits.remove_book(self.session.project, self.book.chosen))
