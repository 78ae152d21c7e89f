"""Reads the polygons and attributes of GeoJSON, shapefiles and GeoPackages."""

import shutil
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from cropviewer.core import limits
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.formats.archives import unzip
from cropviewer.formats.cells import cell_text
from cropviewer.formats.id_columns import is_serial
from cropviewer.formats.markup import parse_json
from cropviewer.formats.sizes import check_file, check_table
from cropviewer.formats.tables import Row, Table, distinct_names

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_BEGINS = {".shp": b"\0\0\x27\x0a", ".gpkg": b"SQLite format 3"}
_POLYGONS = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)


@dataclass(frozen=True)
class Features:
    table: Table
    polygons: list[BaseGeometry]  # one for each row
    frame: Frame | None  # None if the file names none
    left_out: int = 0  # points, lines, and features with no shape


def read_features(path: Path, most: int) -> Features:
    """At most one feature more than `most`."""
    if path.suffix.lower() in (".geojson", ".json"):
        return _read_geojson(path)
    check_file(path, limits.GIS_MB)
    # GDAL works on a copy: it writes a missing .shx, and a GeoPackage's journal, beside the file.
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        try:
            return _read_layer(path, *_choose(path, _copy_layers(path, Path(folder))), most)
        except (DataSourceError, DataLayerError, ShapelyError, UnicodeError) as error:
            cause = str(error).replace(folder, "").split(";")[0].rstrip(". ")
            raise InputError(f"{path.name} is damaged ({cause}). Export it again.") from error


def _read_geojson(path: Path) -> Features:
    """Not by GDAL, which cannot tell whether the file names its CRS, and makes IDs into dates."""
    check_file(path, limits.TABLE_MB)
    try:
        document = parse_json(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path.name} is not valid JSON ({error}). Export it again.") from error
    try:
        features = [document] if document["type"] == "Feature" else document["features"]
        shapes = [shape(one["geometry"]) if one.get("geometry") else None for one in features]
        records = [dict(one.get("properties") or {"id": one.get("id")}) for one in features]
        crs = str(document["crs"]["properties"]["name"] or "") if document.get("crs") else ""
    except (
        LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError,
        ShapelyError,
    ) as error:  # fmt: skip
        raise InputError(f"{path.name} is not GeoJSON features. Export it again.") from error
    return _features(path, shapes, records, "EPSG:4326" if crs.endswith("CRS84") else crs)


def _copy_layers(path: Path, folder: Path) -> dict[str, tuple[Path, str | None]]:
    """Each layer that may hold polygons, by name: the copy, and its name in the copy."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        copies = _unzip(path, folder)
    else:
        copies = {path.stem: folder / f"layout{suffix}"}
        parts = SHAPEFILE_PARTS if suffix == ".shp" else (".gpkg", ".gpkg-wal")
        for part in path.parent.iterdir():
            if part.stem == path.stem and part.suffix.lower() in parts:
                check_file(part, limits.GIS_MB)
                shutil.copyfile(part, folder / f"layout{part.suffix.lower()}")
    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
    layers: dict[str, tuple[Path, str | None]] = {}
    for name, copy in copies.items():
        _check_whole(path, copy)
        for layer, kind in pyogrio.list_layers(copy):
            if kind and ("Polygon" in kind or kind == "Unknown"):
                layers[layer if suffix == ".gpkg" else name] = copy, layer
    return layers


def _check_whole(path: Path, copy: Path) -> None:
    """GDAL opens a file as whatever it holds, and what is left of a shapefile as all of it."""
    with copy.open("rb") as file:
        start = file.read(28)
    if not start.startswith(_BEGINS[copy.suffix]):
        raise InputError(f"{path.name} is not the GIS file that its name says. Export it again.")
    if copy.suffix == ".shp" and copy.stat().st_size < 2 * int.from_bytes(start[24:]):
        raise InputError(f"{path.name} is cut short. Copy or export it again.")


def _unzip(path: Path, folder: Path) -> dict[str, Path]:
    def is_part(name: PurePosixPath) -> bool:
        return name.suffix.lower() in SHAPEFILE_PARTS and not name.name.startswith("._")

    parts = unzip(path, is_part, limits.GIS_MB)
    stems = [name.with_suffix("") for name in parts if name.suffix.lower() == ".shp"]
    for name, content in parts.items():
        if (stem := name.with_suffix("")) in stems:
            (folder / f"{stems.index(stem)}{name.suffix.lower()}").write_bytes(content)
    if not stems:
        raise InputError(f"{path.name} holds no shapefile. Unzip it, and open the layout inside.")
    names = distinct_names(stem.name for stem in stems)
    return {name: folder / f"{number}.shp" for number, name in enumerate(names)}


def _choose(path: Path, layers: dict[str, tuple[Path, str | None]]) -> tuple[Path, str | None]:
    if not layers:
        raise _no_polygons(path)
    names = [name for name in layers if name.casefold() == "plots"] or list(layers)
    if len(names) > 1:
        raise InputError(
            f"{path.name} has several layers of polygons: {', '.join(names)}. "
            "Name the right one plots, or export it alone."
        )
    return layers[names[0]]


def _read_layer(path: Path, copy: Path, layer: str | None, most: int) -> Features:
    if copy.suffix == ".shp" and not copy.with_suffix(".dbf").exists():
        raise InputError(f"{path.name} lacks its .dbf file, which holds the IDs. Put it beside it.")
    about, keys, shapes, columns = pyogrio.raw.read(
        copy, layer, max_features=most + 1, return_fids=True, datetime_as_string=True
    )
    # By way of text, so that a single-precision 4.1 does not become 4.099999904.
    columns = [one.astype(str).astype(float) if one.dtype == "f4" else one for one in columns]
    fields = dict(zip(about["fields"], (column.tolist() for column in columns), strict=True))
    key = pyogrio.read_info(copy, layer)["fid_column"]
    if not is_serial(key):  # a GeoPackage may keep the plot numbers as its key
        fields[key] = keys.tolist()
    records = [{name: fields[name][index] for name in fields} for index in range(len(shapes))]
    named = about["crs"] and '["Undefined' not in about["crs"]
    polygons = shapely.from_wkb(shapes, on_invalid="fix")
    return _features(path, polygons, records, about["crs"] if named else None)


def _features(
    path: Path,
    shapes: Iterable[BaseGeometry | None],
    records: list[dict[str, Any]],
    crs: str | None,
) -> Features:
    fields = list(dict.fromkeys(name for record in records for name in record))
    check_table(path, len(records), len(fields))
    names = dict(zip(distinct_names(fields), fields, strict=True))
    rows, polygons = [], []
    for number, (polygon, record) in enumerate(zip(shapes, records, strict=True), start=1):
        if polygon and shapely.get_type_id(polygon) in _POLYGONS:
            polygons.append(polygon)
            rows.append(Row(number, {name: cell_text(record.get(f)) for name, f in names.items()}))
    if not rows:
        raise _no_polygons(path)
    try:
        frame = Frame.of(crs) if crs else None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    return Features(
        Table(path, rows, row_word="feature"), polygons, frame, len(records) - len(rows)
    )


def _no_polygons(path: Path) -> InputError:
    return InputError(f"{path.name} holds no polygons. Draw each plot as its outline.")
