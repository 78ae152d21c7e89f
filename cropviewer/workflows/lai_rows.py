"""The LAI table's columns, and a plot's LAI as a row of it or among the plot's other traits."""

from cropviewer.core.lai import PlotLai
from cropviewer.workflows.rows import Row

_VALUES = {
    "lai": "Leaf area index: one side of the blades over the ground's area, stems left out.",
    "lai_low": "The low end of the LAI's 90% interval. With no LAI, it is a lower bound.",
    "lai_high": "The high end of the LAI's 90% interval.",
    "lai_beer_lambert": "LAI from the canopy's gaps alone, by the Beer-Lambert law, with no model.",
}
_MODEL = "The model that estimated the LAI."
MEASURED = {"lai_measured": "The user's own readings near this date, averaged, as true LAI."}
LAI_COLUMNS = {
    "plot_id": "The plot's ID, as typed.",
    "survey": "The survey's name.",
    "date": "The survey's date.",
    **_VALUES,
    "flags": "Why a value is missing or doubtful.",
    "model": _MODEL,
    "sensor": "What the survey was taken to be from: airborne, tripod or photos.",
}
LAI_TRAITS = _VALUES | {"lai_model": _MODEL}  # as they follow the other traits
LAI_NAMES = *LAI_COLUMNS, *LAI_TRAITS, *MEASURED


def lai_cells(lai: PlotLai, of_survey: tuple[str, ...]) -> Row:
    values = {name: getattr(lai, name) for name in _VALUES}
    flags = lai.flags + (of_survey if lai.lai is not None else ())
    row: Row = {name: round(float(value), 3) for name, value in values.items() if value is not None}
    return row | {"flags": ";".join(flags), "model": lai.model, "sensor": lai.sensor}
