"""Plots from polygons, whichever file holds them."""

from collections.abc import Sequence

import numpy as np
import shapely

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.frames import LONGITUDE_LATITUDE, Site
from cropviewer.formats.gis_in import Features
from cropviewer.formats.placing import Placing, place
from cropviewer.formats.rectangles import fit_rectangle, point_one_way
from cropviewer.formats.tables import Table, is_number

# A polygon shows neither which side is the row nor which way it runs, so our files say.
BEARING = "row_az_deg"
LEAST_OVERLAP = 0.85  # a circle and its square reach 0.83
LEAST_COVER = 0.75  # a circle fills 0.79 of the square around it
_EXACT_OVERLAP = 0.99
_THINNEST_M = 1e-6  # a thinner sliver has no direction that can be computed


def corner_features(table: Table, corners: Floats) -> Features:
    """Polygons from corners (plots, 4, 2) in degrees, in whatever order they were walked."""
    hulls = [shapely.MultiPoint(four).convex_hull for four in corners]
    return Features(table, hulls, LONGITUDE_LATITUDE)


def rows_of(
    features: Features, site: Site | None, enclosing: bool
) -> tuple[Placing, Sequence[tuple[Floats, float]], list[str]]:
    """Each polygon's ends (2, 2) and width in metres, and what the user should know of them."""
    table = features.table
    outlines = [shapely.get_coordinates(polygon) for polygon in features.polygons]
    placing = place(table.path, outlines, features.frame, site)
    polygons = shapely.transform(features.polygons, lambda xy: placing.to_metric(xy).astype(float))
    rectangles = []
    for row, polygon in zip(table.rows, polygons, strict=True):
        if not (polygon.is_valid and polygon.area > _THINNEST_M * polygon.length):
            raise table.error(row, "its outline crosses itself or encloses no land. Draw it again.")
        if max(np.ptp(shapely.get_coordinates(polygon), axis=0)) > limits.SURVEY_KM * 1000:
            raise table.error(row, f"its outline spans over {limits.SURVEY_KM} km. Draw it again.")
        rectangles.append(fit_rectangle(polygon, enclosing))
        if rectangles[-1].overlap < (LEAST_COVER if enclosing else LEAST_OVERLAP):
            raise table.error(
                row, f"its outline is far from a rectangle (they share "
                f"{rectangles[-1].overlap:.0%} of their land). Draw it as one, or delete it.",
            )  # fmt: skip
    said = [row.cells.get(BEARING, "") for row in table.rows]
    bearings = [
        table.number(row, BEARING) if is_number(text) else None
        for row, text in zip(table.rows, said, strict=True)
    ]
    notes = []
    if inexact := [one.overlap for one in rectangles if one.overlap < _EXACT_OVERLAP]:
        notes.append(
            f"Outlines that are not quite rectangles became rectangles of the same area: "
            f"{len(inexact)}, each sharing at least {min(inexact):.0%} of its land."
        )
    if features.left_out:
        notes.append(f"Features that are not polygons were left out: {features.left_out}.")
    return (
        placing,
        [(one.ends(), one.width_m) for one in point_one_way(rectangles, bearings)],
        notes,
    )
