"""A project's LAI readings: those of all its files as one table, and the plots they belong to."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.errors import InputError
from cropviewer.core.readings import Matched, Place, Readings, pair_readings
from cropviewer.project.records import SurveyRecord


@dataclass(frozen=True)
class BadRow:
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}"


class FieldReadings:
    def __init__(
        self,
        files: Iterable[Readings],
        plot_ids: Collection[str],
        crops: Iterable[SurveyRecord],
        within_days: int = NEAR_DAYS,
    ) -> None:
        self._plot_ids, self._crops, self._within_days = plot_ids, list(crops), within_days
        self._files: dict[int, Readings] = {}  # by the number of lines that come before it
        lines = 0
        for file in files:
            self._files[lines] = file
            lines += max((row.line for row in file.rows + file.left_out), default=0)

    def __bool__(self) -> bool:
        return bool(self._files)

    @cached_property
    def pooled(self) -> Readings:
        """Lines are numbered on from file to file. `locate` tells where one came from."""
        files = self._files.items()
        return Readings(
            " and ".join(file.name for _, file in files),
            tuple(replace(r, line=r.line + lines) for lines, f in files for r in f.rows),
            tuple(replace(r, line=r.line + lines) for lines, f in files for r in f.left_out),
            tuple(note for _, file in files for note in file.notes),
        )

    def locate(self, line: int) -> tuple[str, int]:
        before = max(lines for lines in self._files if lines < line)
        return self._files[before].name, line - before

    def value(self, plot_id: str, survey: SurveyRecord) -> float | None:
        """The mean of the plot's readings. Surveys of one day share them."""
        return self._values.get((plot_id, _day(survey))) if self._values else None

    @property
    def used(self) -> int:
        return sum(len(sample.lines) for sample in self._matching[0].samples)

    @property
    def problem(self) -> str:
        """Why none of them can be matched."""
        return self._matching[1]

    @cached_property
    def bad_rows(self) -> list[BadRow]:
        return [BadRow(*self.locate(one.line), one.reason) for one in self._matching[0].left_out]

    @cached_property
    def _values(self) -> dict[Place, float]:
        return {sample.place: sample.value for sample in self._matching[0].samples}

    @cached_property
    def _matching(self) -> tuple[Matched, str]:
        if not self:
            return Matched((), ()), ""
        days = {_day(survey): survey.date for survey in self._crops}
        try:
            pairing = pair_readings(self.pooled, self._plot_ids, days, self._within_days)
            return pairing.matched({}, {}), ""
        except InputError as error:
            return Matched((), self.pooled.left_out), str(error)


def most_left_out(rows: Sequence[BadRow]) -> str:
    if not rows:
        return ""
    # The commonest kind of reason is the likeliest cause. Its first words tell its kind.
    kinds = [row.reason[:5] for row in rows]
    usual = rows[kinds.index(Counter(kinds).most_common(1)[0][0])]
    return f" Rows left out: {len(rows)}, such as {usual}"


def _day(survey: SurveyRecord) -> str:
    return f"the survey of {survey.date}" if survey.date else survey.name
