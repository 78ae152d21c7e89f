"""What would come of importing a table of cuts with the user's choices so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.checks import LeftOut
from cropviewer.core.cuts import ChoiceError, CutChoices, Cuts
from cropviewer.core.errors import InputError
from cropviewer.core.readings import Dates, pair_readings
from cropviewer.formats.cuts import CutsFile
from cropviewer.formats.cuts.columns import date_columns, numeric_series

Step = TypeVar("Step")


@dataclass
class CutsPreview:
    """Each dictionary has the fields of `CutChoices` as its keys."""

    offered: dict[str, list[str]] = field(default_factory=dict)
    settled: dict[str, str] = field(default_factory=dict)  # by the file or by the user
    questions: dict[str, str] = field(default_factory=dict)
    problem: str = ""  # that no choice can mend
    dates_in_headings: bool = False
    cuts: Cuts | None = None
    warnings: Sequence[str] = ()  # which do not bar the import
    summary: tuple[str, ...] = ()
    left_out: Sequence[LeftOut] = ()  # in reading and in matching

    def attempt(self, step: Callable[[], Step]) -> Step | None:
        try:
            return step()
        except ChoiceError as error:
            self.questions.setdefault(error.choice, error.cause)
        except InputError as error:
            self.problem = self.problem or str(error)
        return None


def preview_cuts(
    path: Path, choices: CutChoices, plot_ids: Sequence[str], surveys: Dates
) -> CutsPreview:
    preview = CutsPreview()
    if file := preview.attempt(lambda: CutsFile(path, choices, plot_ids, list(surveys.values()))):
        preview.attempt(lambda: _settle(file, preview))
    if preview.cuts:
        matches, preview.left_out = _matches(preview.cuts, plot_ids, surveys)
        notes = (note for note in preview.cuts.readings.notes if note not in preview.warnings)
        preview.summary = *_extent(preview.cuts), matches, *notes
    return preview


def _settle(file: CutsFile, preview: CutsPreview) -> None:
    """Each column waits for the one before. The remaining choices can be open together."""
    offered, settled = preview.offered, preview.settled
    offered["sheet"] = [sheet.name for sheet in file.sheets if sheet.name]
    settled["sheet"] = file.sheet.name
    offered["id_column"] = list(file.table.columns)
    settled["id_column"] = file.id_column
    offered["value_column"] = [one.name for one in numeric_series(file.sheet, file.id_column)]
    settled["value_column"] = file.series.name
    taken = [file.id_column, *file.series.columns]
    likely = date_columns(file.table, taken)
    offered["date_column"] = likely + [n for n in file.table.columns if n not in likely + taken]
    preview.dates_in_headings = file.series.is_wide
    if (column := preview.attempt(lambda: file.date_column)) is not None:
        settled["date_column"] = column
    if weight := preview.attempt(lambda: file.weight):
        settled["weight"] = weight
    if unit := preview.attempt(lambda: file.unit_name):
        settled["unit"] = unit
    if areas := set(filter(None, (preview.attempt(lambda: file.areas_m2) or {}).values())):
        settled["area_m2"] = " to ".join(f"{area:g}" for area in sorted({min(areas), max(areas)}))
    preview.attempt(lambda: file.dates)
    preview.cuts = file.cuts
    preview.warnings = file.doubts(file.cuts.readings.rows)


def _extent(cuts: Cuts) -> tuple[str, str]:
    rows = cuts.readings.rows
    days = sorted({row.date for row in rows if row.date})
    when = "with no dates"
    if days:
        when = f"on {len(days)} dates, {days[0]} to {days[-1]}" if days[1:] else f"on {days[0]}"
    least, most = min(row.value for row in rows), max(row.value for row in rows)
    return (
        f"{_count(len(rows), 'cut')} of {_count(len({r.plot_id for r in rows}), 'plot')}, {when}.",
        f"From {least:,.0f} to {most:,.0f} g/m², or {least / 100:,.2f} to {most / 100:,.2f} t/ha.",
    )


def _matches(cuts: Cuts, plot_ids: Sequence[str], surveys: Dates) -> tuple[str, Sequence[LeftOut]]:
    if not (plot_ids and surveys):
        return "They will be matched once there are surveys and plots.", cuts.readings.left_out
    try:
        pairing = pair_readings(cuts.readings, plot_ids, surveys)
    except InputError as error:
        return f"None can be matched yet. {error}", cuts.readings.left_out
    counts = f"{len(pairing.near)} of {len(cuts.readings.rows)}"
    return (
        f"With a plot of the layout and a survey within {NEAR_DAYS} days: {counts}.",
        pairing.left_out,
    )


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
