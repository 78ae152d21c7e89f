"""The ears' sizes, by plot and variety, and how they stand against calipers and balls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from natsort import natsorted

from cropviewer.core.arrays import Floats
from cropviewer.core.ears import HUSKS
from cropviewer.workflows.report import charts
from cropviewer.workflows.report.blocks import (
    Block,
    Chart,
    Column,
    Figures,
    Folded,
    Heading,
    Swatch,
    Table,
    Text,
)
from cropviewer.workflows.report.contents import Contents, flags_of
from cropviewer.workflows.report.methods import method_of
from cropviewer.workflows.report.plot_tables import plot_columns
from cropviewer.workflows.report.sections import checks
from cropviewer.workflows.report.spreads import MEAN_KEY, spread_columns, spread_of
from cropviewer.workflows.rows import Row

_SIZES = (
    Column("length_mm", "Length (mm)", ",.1f"),
    Column("width_mm", "Width (mm)", ",.1f"),
    Column("volume_cm3", "Volume (cm³)", ",.1f"),
)
_OF_PLOTS = (
    Column("n", "n", ","),
    Column("views", "Views", ","),
    Column("flagged_views", "Flagged", ","),
    *(
        Column(size.name.replace("_", f"_{figure}_"), title, size.number)
        for size in _SIZES
        for figure, title in (("mean", size.title), ("sd", "SD"))
    ),
)
_MOST_STRIPS, _MOST_UNFOLDED = 30, 30


def blocks(contents: Contents) -> Iterator[Block]:
    if sized := [row for row in contents.ears if row.get("length_mm") is not None]:
        yield from _sizes(contents, _grouped(sized, "husk"))
    if contents.ears_by_plot:
        yield from _by_plot(contents)
        yield from _by_variety(contents)
    yield from checks.blocks(contents)
    if contents.ears:
        yield Folded("Each measurement", [_each(contents)])


def _sizes(contents: Contents, by_husk: dict[str, list[Row]]) -> Iterator[Block]:
    """Ears in husk are larger, so they are never pooled with husked ones."""
    links = [("Method", method_of("ears", "length_mm").anchor)]
    known = contents.results.checks.calipers or contents.results.checks.balls
    unchecked = " They have not been checked against calipers or a reference ball." * (not known)
    yield Text(f"Every measurement that has a size; each view counts.{unchecked}", "aside", links)
    key = [Swatch(HUSKS[husk], c, "area") for husk, c in zip(by_husk, charts.COLORS, strict=False)]
    drawn = [
        charts.histogram([_values(rows, size.name) for rows in by_husk.values()], size, "Views")
        for size in _SIZES[:2]
    ]
    yield Figures(
        [
            Chart(t, svg, key * any(by_husk))
            for t, svg in zip(("Length", "Width"), drawn, strict=True)
        ]
    )
    rows = [
        {"size": size.title, "husk": HUSKS[husk]}
        | {"flagged": sum(bool(flags_of(row)) for row in rows)}
        | spread_of(_values(rows, size.name))
        for husk, rows in by_husk.items()
        for size in _SIZES
    ]
    counts = Column("n", "Views", ","), Column("flagged", "Flagged", ",")
    yield Table([Column("size", "Size"), *_husk(contents), *counts, *spread_columns(",.1f")], rows)


def _by_plot(contents: Contents) -> Iterator[Block]:
    rows = [row | _named(contents, row) for row in contents.ears_by_plot]
    table = Table([*plot_columns(contents), *_husk(contents), *_OF_PLOTS], rows, "ears_by_plot.csv")
    words = "Means, after the views of one ear have been averaged."
    yield Heading("By plot")
    yield Text(words, "aside", [("Method", method_of("ears_by_plot", "n").anchor)])
    yield table if len(rows) <= _MOST_UNFOLDED else Folded("Each plot's means", [table])


def _by_variety(contents: Contents) -> Iterator[Block]:
    named = [row for row in contents.ears_by_plot if contents.variety_of(row["plot_id"])]
    if not named:
        return
    yield Heading(f"By {contents.variety}")
    yield Text("Means of the plots' means, so that each plot counts once.", "aside")
    means, rows = [column for column in _OF_PLOTS if "_mean_" in column.name], []
    for husk, plots in _grouped(named, "husk").items():
        groups = _grouped((row | _named(contents, row) for row in plots), "variety")
        if 1 < len(groups) <= _MOST_STRIPS:
            yield Figures([_strips(groups, size, husk) for size in means[:2]])
        rows += [
            {"variety": name, "husk": HUSKS[husk], "plots": len(group)}
            | {size.name: float(_values(group, size.name).mean()) for size in means}
            for name, group in groups.items()
        ]
    first = Column("variety", contents.variety), *_husk(contents), Column("plots", "Plots", ",")
    table = Table([*first, *means], rows, "ears_by_plot.csv, plot by plot")
    yield table if len(rows) <= _MOST_UNFOLDED else Folded(f"Means by {contents.variety}", [table])


def _strips(groups: dict[str, list[Row]], size: Column, husk: str) -> Chart:
    svg = charts.strips({name: _values(rows, size.name) for name, rows in groups.items()}, size)
    title = size.title.partition(" ")[0] + f", {HUSKS[husk].lower()}" * bool(husk)
    return Chart(title, svg, [Swatch("A plot", charts.OURS), MEAN_KEY])


def _each(contents: Contents) -> Table:
    columns = [Column("capture", "Capture"), Column("ear", "No.", "d"), Column("plot_id", "Plot")]
    columns += _husk(contents)
    for size in _SIZES[:2]:
        columns += [size, Column(f"{size.name} interval", "90% interval", "s")]
        columns += [Column(f"true_{size.name}", "True", ".1f")] * (
            f"true_{size.name}" in contents.meanings["ears"]
        )
    rows = [row | _named(contents, row) | _intervals(row) for row in contents.ears]
    return Table([*columns, _SIZES[2], Column("flags", "Flags", is_code=True)], rows, "ears.csv")


def _intervals(row: Row) -> Row:
    return {
        f"{size}_mm interval": f"{row[f'{size}_low_mm']}–{row[f'{size}_high_mm']}"
        for size in ("length", "width")
        if row.get(f"{size}_low_mm") is not None
    }


def _named(contents: Contents, row: Row) -> Row:
    words = {"variety": contents.variety_of(row.get("plot_id")), "husk": HUSKS[str(row["husk"])]}
    return {**words, "flags": " ".join(flags_of(row))}


def _husk(contents: Contents) -> list[Column]:
    return [Column("husk", "Husk")] * any(row["husk"] for row in contents.ears)


def _grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[str(row[column])].append(row)
    return {name: groups[name] for name in natsorted(groups)}


def _values(rows: Sequence[Row], column: str) -> Floats:
    return np.array([row[column] for row in rows], float)
