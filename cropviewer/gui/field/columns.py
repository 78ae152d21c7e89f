"""The plot table's columns, and the traits that can be mapped and charted."""

from cropviewer.gui.table import Column, with_truth
from cropviewer.workflows.results import Results

_TRAITS = (
    Column("true_biomass_g_m2", "True biomass", number=",.0f"),
    Column("height_m", "Height (m)", number=".3f"),
    Column("true_height_m", "True height", number=".3f"),
    Column("height_mean_m", "Mean (m)", number=".3f"),
    Column("height_top_m", "Top (m)", number=".3f"),
    Column("cover", "Cover", number=".0%"),
    Column("volume_m3", "Volume (m³)", number=".2f"),
    Column("gap_share", "Gaps", number=".0%"),
    Column("lodged_share", "Lodged", number=".0%"),
    Column("index_3dvi", "3DVI", number=".2f"),
    Column("index_3dpi", "3DPI", number=".2f"),
    Column("points", "Points", 70, ",.0f"),
)
_LAI_TITLES = {
    "lai": "LAI",
    "lai_low": "LAI low",
    "lai_high": "LAI high",
    "lai_beer_lambert": "Beer-Lambert",
    "lai_measured": "Your LAI",
}


def estimated_traits(results: Results) -> list[Column]:
    """LAI and biomass, with the user's own values of them."""
    meanings, biomass = results.field.estimated_traits, results.field.biomass
    of_biomass = {
        "biomass_g_m2": f"{biomass.basis} biomass (g/m²)".strip().capitalize(),
        "biomass_low_g_m2": "Biomass low",
        "biomass_high_g_m2": "Biomass high",
        "cut_g_m2": " ".join(filter(None, ["Your", biomass.cuts_basis, "cut (g/m²)"])),
    }
    return [
        Column(name, title, 50, number, meanings[name])
        for titles, number in ((of_biomass, ",.0f"), (_LAI_TITLES, ".2f"))
        for name, title in titles.items()
        if name in meanings
    ]


def measured_traits(results: Results) -> list[Column]:
    known = results.truth_columns(of_ears=False)
    return [*estimated_traits(results), *with_truth(_TRAITS, known)]


def book_columns(results: Results) -> list[Column]:
    joined = results.field.joined
    return [Column(name, name, 80, ".6g" * (name in joined.numeric)) for name in joined.meanings]


def traits(results: Results) -> dict[str, Column]:
    columns = [*measured_traits(results), *book_columns(results)]
    return {column.name: column for column in columns if column.number}


def table_columns(results: Results) -> list[Column]:
    first, area = Column("plot_id", "Plot", 80), Column("area_m2", "Area (m²)", number=".2f")
    ours = [first, *measured_traits(results), area]
    estimated = len(estimated_traits(results))
    # Estimates would push the notes off a laptop's screen, and a doubtful one would look sound.
    ours.insert(1 + estimated if estimated else len(ours), Column("flags", "Notes", 150))
    return [*ours, *book_columns(results)]
