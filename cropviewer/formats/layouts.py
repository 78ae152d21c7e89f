"""Layouts in and out, as tables of plot endpoints or as GIS polygons.

The GIS modules are imported only when needed, since GDAL and GEOS are slow to load.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.books import FieldBook
from cropviewer.core.errors import InputError
from cropviewer.core.exclusions import Exclusion
from cropviewer.core.frames import Site
from cropviewer.core.plots import Plot
from cropviewer.formats.book_entries import DATE, book_of, other_dates
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.dates import read_dates
from cropviewer.formats.id_columns import (
    ANY_ID,
    PLOT_ID,
    IdColumnError,
    check_unique,
    grid_names,
    layout_id_column,
    named_column,
)
from cropviewer.formats.placing import place
from cropviewer.formats.tables import (
    TABLE_SUFFIXES,
    Row,
    Table,
    find_columns,
    find_header,
    whole_table,
)

__all__ = [
    "GIS_SUFFIXES",
    "LAYOUT_FORMS",
    "LAYOUT_SUFFIXES",
    "PLOT_ID",
    "IdColumnError",
    "Layout",
    "check_layout_name",
    "read_exclusions",
    "read_layout",
    "write_geopackage",
    "write_layout",
]

GIS_SUFFIXES = (".geojson", ".json", ".shp", ".zip", ".gpkg")
LAYOUT_SUFFIXES = (*TABLE_SUFFIXES, *GIS_SUFFIXES)

_ENDPOINTS = {
    f"{axis}{end}": (f"{axis}{end}", f"{axis}{end}_m", *(f"{word}{end}" for word in words))
    for end in "12"
    for axis, words in (
        ("x", ("easting", "lon", "longitude")),
        ("y", ("northing", "lat", "latitude")),
    )
} | {"width_m": ("width_m", "width")}
_CORNERS = {
    f"WGS84_{corner}_{axis}": ()
    for corner in ("bottom_left", "bottom_right", "top_right", "top_left")
    for axis in "xy"
}
LAYOUT_FORMS = (_ENDPOINTS, _CORNERS)
_NOWHERE = Site()


@dataclass(frozen=True)
class Layout:
    plots: list[Plot]  # in `site.metric`
    site: Site
    book: FieldBook | None = None  # the file's other columns
    notes: tuple[str, ...] = ()  # what was decided in reading it, for the user to see


@dataclass(frozen=True)
class _Areas:
    """A file's rectangles before they have names."""

    table: Table  # the columns that say nothing of their shapes
    shapes: Sequence[tuple[Floats, float]]  # for each row, its ends (2, 2) and its width
    site: Site
    notes: list[str]

    def plots(self, names: Iterable[str]) -> list[Plot]:
        plots = []
        for row, name, (ends, width_m) in zip(self.table.rows, names, self.shapes, strict=True):
            (x1, y1), (x2, y2) = ends.tolist()
            try:
                plots.append(Plot(str(name), (x1, y1), (x2, y2), float(width_m)))
            except InputError as error:
                raise self.table.error(row, str(error)) from error
        return plots


def read_layout(path: Path, id_column: str | None = None, site: Site | None = None) -> Layout:
    """With no `site`, the file's own coordinate system makes one."""
    areas = _read_areas(path, site, enclosing=False)
    table, notes = areas.table, list(areas.notes)
    column = named_column(table, id_column) if id_column else layout_id_column(table)
    if column is None:
        # Never bare numbers, which would match a field book's by chance.
        by_place = grid_names(table)
        names = by_place or [f"P{number + 1}" for number in range(len(table.rows))]
        how = "by row and column" if by_place else "in the file's order"
        notes.append(f"{path.name} has no plot IDs, so plots were named {how}, from {names[0]}.")
        column = "plot_id"
        named = zip(table.rows, names, strict=True)
        table = replace(table, rows=[Row(r.line, r.cells | {column: name}) for r, name in named])
    check_unique(table, column, chosen=bool(id_column))
    plots, book = areas.plots(table.cells(column)), None
    if len(table.filled) > 1:
        try:
            book = replace(book_of(_keeping(table, table.filled), column), of_layout=True)
        except InputError as error:  # the plots are sound, and are what was asked for
            notes.append(f"Its other columns were left out. {error}")
    return Layout(plots, areas.site, book, tuple(notes))


def read_exclusions(path: Path, site: Site) -> list[Exclusion]:
    areas = _read_areas(path, site, enclosing=True)
    table = areas.table
    ids = table.find((*PLOT_ID, *ANY_ID))
    dated = table.find((*DATE, "since", "from")) or other_dates(table)
    names = (next(filter(None, map(row.cells.get, ids)), "") for row in table.rows)
    plots = areas.plots(name or f"area {number}" for number, name in enumerate(names, start=1))
    dates = read_dates(table, dated[0]) if dated else [None] * len(plots)
    return [Exclusion(plot, date) for plot, date in zip(plots, dates, strict=True)]


def write_layout(path: Path, plots: Iterable[Plot], site: Site = _NOWHERE) -> None:
    check_layout_name(path)
    plots, suffix = list(plots), path.suffix.lower()
    if suffix in (".csv", ".xlsx"):
        ends = np.array([(plot.start, plot.end) for plot in plots], float).reshape(-1, 2)
        native = site.to_native(ends).reshape(-1, 4).tolist()
        columns = "plot_id", *_ENDPOINTS
        rows: list[dict[str, Cell]] = [
            dict(zip(columns, [plot.id, *xy, plot.width_m], strict=True))
            for plot, xy in zip(plots, native, strict=True)
        ]
        if suffix == ".csv":
            write_csv(path, columns, rows)
        else:
            from cropviewer.formats.xlsx_out import write_xlsx

            write_xlsx(path, {"layout": (columns, rows)})
    else:
        from cropviewer.formats import gis_out

        writers = {".shp": gis_out.write_shapefile, ".gpkg": gis_out.write_layers}
        writers.get(suffix, gis_out.write_geojson)(path, plots, site)


def check_layout_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx", ".geojson", ".json", ".shp", ".gpkg"):
        raise InputError(
            f"{path.name} names no format for a layout. "
            "End its name in .csv, .xlsx, .geojson, .shp or .gpkg."
        )


def write_geopackage(
    path: Path,
    plots: Iterable[Plot],
    site: Site,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Cell]],
) -> None:
    """The layer `traits`, with each row on the outline of its `plot_id`, and the layer `plots`."""
    from cropviewer.formats.gis_out import write_layers

    write_layers(path, list(plots), site, (columns, list(rows)))


def _read_areas(path: Path, site: Site | None, enclosing: bool) -> _Areas:
    suffix = path.suffix.lower()
    if suffix in (".dbf", ".shx", ".prj", ".cpg"):
        raise InputError(f"{path.name} is one part of a shapefile. Open {path.stem}.shp instead.")
    if suffix in GIS_SUFFIXES:
        from cropviewer.formats.gis_in import read_features

        features = read_features(path, limits.PLOTS)
        _check_count(features.table)
    else:
        table, numbers = _read_numbers(path)
        if numbers.shape[1] == len(_ENDPOINTS):
            ends = numbers[:, :4].reshape(-1, 2, 2)
            placing = place(path, list(ends), None, site)
            ends = placing.to_metric(ends.reshape(-1, 2)).reshape(-1, 2, 2)
            shapes = list(zip(ends, numbers[:, 4], strict=True))
            return _Areas(table, shapes, placing.site, list(placing.notes))
        from cropviewer.formats.polygon_plots import corner_features

        features = corner_features(table, numbers.reshape(-1, 4, 2))
    from cropviewer.formats.polygon_plots import BEARING, rows_of

    placing, rectangles, notes = rows_of(features, site, enclosing)
    table = _keeping(features.table, [name for name in features.table.columns if name != BEARING])
    return _Areas(table, rectangles, placing.site, [*placing.notes, *notes])


def _read_numbers(path: Path) -> tuple[Table, Floats]:
    """A table's other columns, and the numbers (rows, columns) of the form that it takes."""
    grid, header = find_header(path, LAYOUT_FORMS)
    form = next(one for one in LAYOUT_FORMS if len(find_columns(grid[header], one)) == len(one))
    table = whole_table(path, grid, header, form)
    _check_count(table)
    telling = [*form, *table.find((*PLOT_ID, *ANY_ID))]  # a remark alone on its line is no plot
    rows = [row for row in table.rows if any(row.cells[name] for name in telling)]
    table = Table(path, rows or table.rows, tuple(form))
    numbers = np.array([[table.number(row, name) for name in form] for row in table.rows])
    return _keeping(table, [name for name in table.columns if name not in form]), numbers


def _keeping(table: Table, columns: Sequence[str]) -> Table:
    rows = [Row(row.line, {name: row.cells[name] for name in columns}) for row in table.rows]
    return replace(table, rows=rows)


def _check_count(table: Table) -> None:
    if len(table.rows) > limits.PLOTS:
        raise InputError(
            f"{table.path.name} has more than {limits.PLOTS:,} plots. Split the layout."
        )
