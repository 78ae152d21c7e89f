"""Plots at a known place, and the files that a GIS would save them in."""

import json

import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import Transformer
from shapely.affinity import rotate, translate

from cropviewer.core.frames import Frame, Site
from cropviewer.core.plots import Plot
from tests.saving import save

X, Y = 500_123.456, 4_888_238.789
UTM = Site.of(Frame.of("EPSG:32616"), (X, Y))
TO_DEGREES = Transformer.from_crs(32616, 4326, always_xy=True).transform
SITES = {
    "metres": UTM,
    "none": Site(),
    "feet with no CRS": Site.of(Frame("", 0.3048), (X, Y)),
    "feet that the CRS denies": Site.of(Frame("EPSG:32616", 0.3048), (X, Y)),
    "degrees": Site.of(Frame.of("EPSG:4326"), TO_DEGREES(X, Y)),
}
PLOTS = [
    Plot("007", (X, Y), (X + 3, Y + 4), 1.25),
    Plot("back", (X + 8, Y + 4), (X + 5, Y), 1.25),
    Plot("=Ünï, 1", (X + 20, Y), (X + 20, Y - 1), 6),
    Plot("2024-01-02", (X + 30, Y), (X + 28, Y), 2),
    Plot("tiny", (X + 40, Y), (X + 40.06, Y + 0.01), 0.051),  # lidR lost these to rounding
]


def numbers(plots):
    return np.array([(*plot.start, *plot.end, plot.width_m) for plot in plots])


def near(plots, within_m=1e-6):
    return pytest.approx(numbers(plots), abs=within_m, rel=0)


def box(east=0, length=4, width=1, degrees=0):
    """A plot that runs north from (X + east, Y), turned anticlockwise about that point."""
    upright = shapely.box(-width / 2, 0, width / 2, length)
    return translate(rotate(upright, degrees, origin=(0, 0)), X + east, Y)


def in_degrees(polygon):
    return shapely.transform(polygon, TO_DEGREES, interleaved=False)


def geojson(folder, polygons, records=None, crs=None):
    records = records or [{"plot": number + 1} for number in range(len(polygons))]
    features = [
        {"type": "Feature", "properties": record, "geometry": one and one.__geo_interface__}
        for one, record in zip(polygons, records, strict=True)
    ]
    document = {"type": "FeatureCollection", "features": features}
    if crs:
        document["crs"] = {"type": "name", "properties": {"name": crs}}
    return save(folder, json.dumps(document), name="plots.geojson")


def gis(path, shapes, crs="EPSG:32616", layer=None, **fields):
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [np.array(values) for values in fields.values()], [*fields],
        layer=layer, crs=crs, geometry_type=shapes[0].geom_type,
    )  # fmt: skip
    return path


NORTHWARD = [Plot("1", (X, Y), (X, Y + 4), 1)]
