"""Writes plots as GIS polygons."""

import json
import math
import numbers
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray

from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame, Site
from cropviewer.core.plots import Plot
from cropviewer.formats.csv_out import Cell
from cropviewer.formats.files import needing_room, sync, whole_file, whole_files
from cropviewer.formats.gis_in import SHAPEFILE_PARTS
from cropviewer.formats.polygon_plots import BEARING
from cropviewer.formats.rectangles import bearing_deg
from cropviewer.formats.tables import distinct_names

MOST_FIELDS = 1998  # SQLite's 2,000 columns, less the key and the shape
_LONGEST_DBF_TEXT = 254
_PLOT_FIELDS = ("plot_id", BEARING)

Rows = Sequence[Mapping[str, Cell]]


def write_geojson(path: Path, plots: Sequence[Plot], site: Site) -> None:
    rings = _rings(plots, site, LONGITUDE_LATITUDE if site.metric.crs else site.native)
    features = [
        {
            "type": "Feature",
            "properties": row,
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for row, ring in zip(_plot_rows(plots), rings.tolist(), strict=True)
    ]
    with whole_file(path) as draft:
        text = json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
        draft.write_text(text, encoding="utf-8")


def write_shapefile(path: Path, plots: Sequence[Plot], site: Site) -> None:
    if any(len(plot.id.encode()) > _LONGEST_DBF_TEXT for plot in plots):
        raise InputError(f"A plot's ID is too long for {path.name}. Write a GeoPackage instead.")
    with TemporaryDirectory() as folder, whole_files(path.parent) as draft:
        made = Path(folder, "plots.shp")
        _write_layer(made, "plots", plots, site, _PLOT_FIELDS, _plot_rows(plots))
        written = [part.suffix for part in made.parent.iterdir()]
        for suffix in written:
            part = path if suffix == ".shp" else path.with_suffix(suffix)
            sync(shutil.copyfile(made.with_suffix(suffix), draft / part.name))
    # An earlier file's coordinate system or index would be taken for this one's.
    for suffix in {*SHAPEFILE_PARTS, ".qix", ".sbn", ".sbx"} - set(written):
        path.with_suffix(suffix).unlink(missing_ok=True)


def write_layers(
    path: Path, plots: Sequence[Plot], site: Site, traits: tuple[Sequence[str], Rows] | None = None
) -> None:
    """A GeoPackage with the layer `plots`, and perhaps `traits`."""
    if traits and len(traits[0]) > MOST_FIELDS:
        raise InputError(f"{path.name} cannot hold over {MOST_FIELDS:,} columns. Export CSV.")
    with TemporaryDirectory() as folder:
        made = Path(folder, "plots.gpkg")
        if traits:
            _write_layer(made, "traits", plots, site, *traits)
        _write_layer(made, "plots", plots, site, _PLOT_FIELDS, _plot_rows(plots))
        with whole_file(path) as draft:
            shutil.copyfile(made, draft)


def _plot_rows(plots: Iterable[Plot]) -> Rows:
    return [{"plot_id": plot.id, BEARING: round(bearing_deg(plot), 2)} for plot in plots]


def _rings(plots: Sequence[Plot], site: Site, frame: Frame) -> Floats:
    """(plots, 5, 2), anticlockwise and closed."""
    corners = np.array([plot.corners() for plot in plots]).reshape(-1, 2)
    # A change of datum comes back up to a millimetre off, so aim that far the other way.
    corners += corners - frame.convert(site.metric.convert(corners, frame), site.metric)
    return site.metric.convert(corners, frame).reshape(-1, 4, 2)[:, [0, 1, 2, 3, 0]]


def _write_layer(
    path: Path, layer: str, plots: Sequence[Plot], site: Site, columns: Sequence[str], rows: Rows
) -> None:
    # A GIS believes the CRS's own unit, even where the survey's file contradicts it.
    frame = Frame.of(site.native.crs) if site.native.crs else site.native
    rings = zip(plots, _rings(plots, site, frame), strict=True)
    outlines: dict[Cell, bytes] = {plot.id: shapely.Polygon(ring).wkb for plot, ring in rings}
    names = list(distinct_names(columns))
    key, geometry = distinct_names(("fid", "geom"), names)
    fields = [_field([row.get(column) for row in rows]) for column in columns]
    with warnings.catch_warnings(), needing_room(path):
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.raw.write(
            path,
            np.array([outlines.get(row["plot_id"]) for row in rows], dtype=object),
            [values for values, _ in fields],
            names,
            field_mask=[unknown for _, unknown in fields],
            layer=layer,
            geometry_type="Polygon",
            crs=frame.crs or None,
            encoding="UTF-8",
            layer_options={"FID": key, "GEOMETRY_NAME": geometry} if path.suffix == ".gpkg" else {},
        )


def _field(cells: list[Cell]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A column as the narrowest type that holds it, and which of its values are unknown."""
    cells = [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]
    unknown = np.array([cell is None for cell in cells], dtype=bool)
    known = [cell for cell in cells if cell is not None]
    if any(isinstance(cell, str) for cell in known):
        return np.array([str(cell) for cell in cells], dtype=object), unknown
    whole = known and all(isinstance(cell, numbers.Integral) for cell in known)
    return np.array([cell or 0 for cell in cells], np.int64 if whole else np.float64), unknown
