"""What LAI and biomass share: a model estimates them, and the user may have measured some plots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, Protocol, TypeVar

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Place, Readings
from cropviewer.project.store import Change, Project, Table
from cropviewer.workflows.field_readings import BadRow, FieldReadings
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row

_PASSING = {"bad_survey", "bad_biomass_model"}  # the file may be readable by now
_NO_DOUBTS = {"was_cut"}  # they go last, lest they hide a doubt in a narrow column


class _Keyed(Protocol):
    @property
    def key(self) -> str: ...


class _Flagged(Protocol):
    @property
    def flags(self) -> tuple[str, ...]: ...


Task = TypeVar("Task", bound=_Keyed)
Result = TypeVar("Result", bound=_Flagged)


@dataclass(frozen=True)
class Names:
    """Of an estimate's table, and of its columns among the other traits."""

    table: str
    value: str
    low: str
    high: str
    measured: str

    @property
    def model(self) -> str:
        return f"{self.table}_model"


class FieldEstimates(Generic[Task, Result]):
    """A view of the project at one moment, like the `Field` that makes it."""

    names: ClassVar[Names]
    noun: ClassVar[str]  # for the user's own values
    # Columns, with their meanings: of its own table, among the traits, and of the user's values.
    _COLUMNS: ClassVar[Mapping[str, str]]
    _TRAITS: ClassVar[Mapping[str, str]]
    _MEASURED: ClassVar[Mapping[str, str]]

    def __init__(
        self,
        project: Project,
        visits: Sequence[Visit],
        is_on: bool,
        results: Table[Result],
        run: Callable[[Sequence[Task], Progress], dict[str, Result]],
        files: Iterable[Readings],
    ) -> None:
        self._project, self._visits = project, {visit.name: visit for visit in visits}
        self._results, self._run = results, run
        self.is_on, self.files = is_on, {file.name: file for file in files}

    @property
    def refusal(self) -> Result | None:
        """What every plot gets while the model cannot be used."""
        raise NotImplementedError

    @cached_property
    def tasks(self) -> dict[Place, Task]:
        raise NotImplementedError

    def note_doubts(self, report: Report) -> None:
        """Adds what an export has to tell the user."""
        raise NotImplementedError

    def _cells(self, result: Result, of_survey: tuple[str, ...]) -> Row:
        raise NotImplementedError

    @cached_property
    def readings(self) -> FieldReadings:
        return self.readings_within(self._days)

    def readings_within(self, days: int) -> FieldReadings:
        crops = [self._project.surveys[name] for name in self._visits]
        return FieldReadings(self.files.values(), list(self._project.plots), crops, days)

    def measured(self, plot_id: str, survey: str) -> float | None:
        """The user's own value."""
        return self.readings.value(plot_id, self._project.surveys[survey])

    @property
    def is_comparable(self) -> bool:
        """Whether the estimates and the user's values are of the same quantity."""
        return True

    @property
    def left_out(self) -> Sequence[BadRow]:
        return self.readings.bad_rows

    @property
    def columns(self) -> dict[str, str]:
        """Those of its own table, with their meanings."""
        return {**self._COLUMNS, **self._measured} if self.is_on else {}

    @cached_property
    def traits(self) -> dict[str, str]:
        """The columns that it adds to the other traits."""
        return {**(self._TRAITS if self.is_on else {}), **self._measured}

    @property
    def reserved(self) -> list[str]:
        """The names that a field book's columns must leave to it."""
        return [*self.columns, *self.traits, *(self._MEASURED if self.is_on else ())]

    def pending(self) -> list[Task]:
        """A plot waits for its other traits, and so for its survey to be aligned."""
        if not self.is_on or self.refusal:
            return []
        plots, traits = self._project.plots, self._project.plot_results.records
        return [
            task
            for (plot_id, survey), task in self.tasks.items()
            if task.key not in self._results.records
            and self._visits[survey].task(plots[plot_id]).key in traits
        ]

    def compute(self, progress: Progress) -> list[Change]:
        """Adds the results that are pending."""
        found = self._run(self.pending(), progress)
        return [self._results.put(key, result) for key, result in found.items()]

    def result(self, plot: Plot, survey: str) -> Result | None:
        """None until it is known for the plot, the survey and the model as they are now."""
        return self.refusal or self._results.get(self.tasks[plot.id, survey].key)

    def known(self, survey: str) -> Iterator[Result]:
        """The current results in a survey of the crop."""
        plots = self._project.plots.values() if self.is_on and survey in self._visits else ()
        return filter(None, (self.result(plot, survey) for plot in plots))

    def cells(self, plot: Plot, survey: str) -> Row:
        """Of its own table. There are no flags until the result is known."""
        result = self.result(plot, survey) if self.is_on else None
        cells = self._cells(result, self._visits[survey].flags) if result else {}
        return cells | self._own_value(plot, survey)

    def among(self, traits: Row, plot: Plot) -> Row:
        """The flags of both are joined. It is not shown before them, lest it seem to have none."""
        survey = str(traits["survey"])
        if not self.traits:
            return traits
        if "flags" not in traits or "flags" not in (cells := self.cells(plot, survey)):
            return traits | self._own_value(plot, survey)
        both = dict.fromkeys(f"{traits['flags']};{cells['flags']}".split(";"))
        flags = sorted(both, key=_NO_DOUBTS.__contains__)
        row = traits | {name: cells[name] for name in self.traits if name in cells}
        return row | {
            "flags": ";".join(filter(None, flags)),
            self.names.model: cells["model"] or None,
        }

    def outdated(self) -> list[Change]:
        """Removes results that nothing uses, and those of files that may be readable by now."""
        if not self._results or self.refusal:  # a model that is missing may come back
            return []
        used = {task.key for task in self.tasks.values()}
        return [
            self._results.remove(key)
            for key, result in self._results.records.items()
            if key not in used or _PASSING.intersection(result.flags)
        ]

    @property
    def _days(self) -> int:
        """The most from one of the user's values to its survey."""
        return NEAR_DAYS

    @property
    def _measured(self) -> Mapping[str, str]:
        return self._MEASURED if self.files else {}

    def _note_left_out(self, report: Report, words: str) -> None:
        report.note(self.readings.problem)
        report.note_all(words, [f"{row.file} line {row.line}" for row in self.left_out])

    def _own_value(self, plot: Plot, survey: str) -> Row:
        value = self.measured(plot.id, survey)
        return {} if value is None else {self.names.measured: round(value, 3)}
