"""One survey's traits as numbers: of each variety, and of each plot."""

from collections.abc import Iterator, Sequence

import numpy as np

from cropviewer.workflows.report.blocks import Column, Folded, Table, Text
from cropviewer.workflows.report.contents import Contents
from cropviewer.workflows.report.trait_views import TraitView, means_of


def tables_of_plots(views: Sequence[TraitView], beside: Sequence[Column] = ()) -> Iterator[Folded]:
    """In the last survey that has the first trait. `beside` are columns that get no means."""
    contents, survey = views[0].contents, views[0].last
    columns, when = [view.column for view in views], contents.title_of(survey)
    if contents.varieties:
        note = Text("Each mean is of the plots that have a value.", "aside")
        yield Folded(
            f"Means by {contents.variety}, {when}", [note, _means(contents, columns, survey)]
        )
    flags = {flag: where for flag, where in contents.flags.items() if flag in views[0].doubts}
    values = {
        column.name: contents.values[column.name][:, survey] for column in (*columns, *beside)
    }
    rows = [
        {"plot_id": plot.id, "variety": contents.variety_of(plot.id)}
        | {name: float(column[number]) for name, column in values.items()}
        | {"flags": " ".join(flag for flag, where in flags.items() if where[number, survey])}
        for number, plot in enumerate(contents.plots)
    ]
    last = Column("flags", "Flags", is_code=True)
    table = Table([*plot_columns(contents), *columns, *beside, last], rows, "traits.csv")
    others = [Text("The other surveys are in traits.csv.", "aside")] * (len(contents.crops) > 1)
    yield Folded(f"Each plot, {when}", [table, *others])


def plot_columns(contents: Contents) -> list[Column]:
    variety = [Column("variety", contents.variety)] * bool(contents.variety)
    return [Column("plot_id", "Plot"), *variety]


def _means(contents: Contents, columns: Sequence[Column], survey: int) -> Table:
    names = [column.name for column in columns]
    values = np.column_stack([contents.values[name][:, survey] for name in names])
    rows = [
        {"variety": variety, "plots": len(plots)}
        | dict(zip(names, means_of(values[plots]).tolist(), strict=True))
        for variety, plots in contents.varieties.items()
    ]
    first = Column("variety", contents.variety), Column("plots", "Plots", ",")
    return Table([*first, *columns], rows, "traits.csv, plot by plot")
