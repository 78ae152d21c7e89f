"""Tells what a dropped table is."""

from pathlib import Path
from typing import Literal

from cropviewer.core.errors import InputError
from cropviewer.formats.calipers import is_calipers_header
from cropviewer.formats.cells import read_grids
from cropviewer.formats.cuts.columns import holds_cuts
from cropviewer.formats.cuts.sheets import sheet_of
from cropviewer.formats.field_maps import is_list
from cropviewer.formats.layouts import GIS_SUFFIXES, LAYOUT_FORMS
from cropviewer.formats.prompts import is_prompts_header
from cropviewer.formats.readings import is_readings_header
from cropviewer.formats.survey_tables import is_surveys_header
from cropviewer.formats.tables import find_columns, top_lines

TableKind = Literal[
    "layout",
    "field map",
    "field book",
    "table of caliper readings",
    "table of clicks",
    "table of LAI readings",
    "table of cuts",
    "table of surveys",
]


def table_kind(
    path: Path, with_ears: bool = False, with_lai: bool = False, with_cuts: bool = False
) -> TableKind:
    """Lengths by plot and plant are a field book, unless the project is one `with_ears`.

    So is LAI by plot, unless it is one `with_lai`, and biomass unless it is one `with_cuts`.
    """
    if path.suffix.lower() in GIS_SUFFIXES:
        return "layout"
    grids = list(read_grids(path))
    lines = [grid[line] for grid in grids for line in top_lines(grid)]
    if not lines:
        raise InputError(f"{path.name} is empty. Check that it is the right file.")
    # A layout that lacks a column is still a layout, and its reader will say which.
    if any(len(find_columns(line, form)) >= 4 for line in lines for form in LAYOUT_FORMS):
        return "layout"
    if with_ears and any(map(is_prompts_header, lines)):
        return "table of clicks"
    if with_ears and any(map(is_calipers_header, lines)):
        return "table of caliper readings"
    if with_lai and any(map(is_readings_header, lines)):
        return "table of LAI readings"
    if any(map(is_surveys_header, lines)):
        return "table of surveys"
    sheets = filter(None, (sheet_of(path, "", grid) for grid in grids))
    if with_cuts and any(map(holds_cuts, sheets)):
        return "table of cuts"
    return "field book" if any(map(is_list, grids)) else "field map"
