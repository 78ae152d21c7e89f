"""What LAI and biomass share: a model estimates them, and the user may have measured some plots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Generic, TypeVar

from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Place, Readings
from cropviewer.formats.csv_out import Cell
from cropviewer.project.store import Project
from cropviewer.project.tables import Change, Shelf
from cropviewer.workflows.backlog import Backlog, Task
from cropviewer.workflows.field_readings import BadRow, FieldReadings
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row

_NO_DOUBTS = {"was_cut"}  # they go last, lest they hide a doubt in a narrow column

Result = TypeVar("Result")
Value = TypeVar("Value")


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
        shelf: Shelf[Result],
        run: Callable[[Sequence[Task], Progress], dict[str, Result]],
        files: Iterable[Readings],
    ) -> None:
        self._project, self._visits = project, {visit.name: visit for visit in visits}
        self.shelf, self._run, self._ledger = shelf, run, project.ledger
        self.is_on, self.files = is_on, {file.name: file for file in files}

    @property
    def refusal(self) -> Result | None:
        """What every plot gets while the model cannot be used."""
        raise NotImplementedError

    def task(self, plot: Plot, survey: str) -> Task:
        """In a survey of the crop, while there is a model and no `refusal`."""
        raise NotImplementedError

    def _model_in(self, survey: str) -> object:
        """All that a task's key names, besides its plot and its `Visit`."""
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
        given = list(self.files.values()), self._project.plots.order, crops, days
        return self._ledger.keep((self.noun, days), given, partial(FieldReadings, *given))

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

    @cached_property
    def tasks(self) -> dict[Place, Task]:
        """By plot ID and survey."""
        plots = list(self._project.plots.values())
        return {(plot.id, name): self.task(plot, name) for name in self._visits for plot in plots}

    def keys(self) -> Iterator[str]:
        """Of the results that it uses, or would use if it were on."""
        plots = list(self._project.plots.values())
        return (self.task(plot, name).key for name in self._visits for plot in plots)

    def basis_in(self, survey: str) -> object:
        """It differs whenever a plot's result there could, for any cause but the plot itself."""
        return self._visits[survey], self.refusal or self._model_in(survey)

    def pending(self) -> Backlog[Task]:
        """A plot waits for its other traits, and so for its survey to be aligned."""
        surveys = self._visits if self.is_on and not self.refusal else ()
        return Backlog(
            [(self._column(one, "due", self._due), partial(self._task_of, one)) for one in surveys]
        )

    def compute(self, progress: Progress) -> list[Change]:
        """Adds the results that are pending."""
        found = self._run(list(self.pending()), progress)
        return [self.shelf.put(key, result) for key, result in found.items()]

    def result(self, plot: Plot, survey: str) -> Result | None:
        """None until it is known for the plot, the survey and the model as they are now."""
        return self.refusal or self.shelf.get(self.task(plot, survey).key)

    def values(self, survey: str, name: str) -> Mapping[str, Cell]:
        """One of its `traits`, as `among` gives it, by plot ID."""
        if name != self.names.measured:
            return self._column(survey, name, partial(self._values, name))
        return self._ledger.column(
            (survey, name),
            self._own_basis,
            lambda plots: (self._own_value(plot, survey).get(name) for plot in plots),
            self._visits[survey].crop.key,
        )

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

    def _column(
        self, survey: str, name: str, work: Callable[[str, Sequence[Plot]], Iterable[Value | None]]
    ) -> Mapping[str, Value]:
        place, basis = self._visits[survey].crop.key, self.basis_in(survey)
        name_there = survey, self.names.table, name
        return self._ledger.column(name_there, basis, partial(work, survey), place, cost=2)

    def _task_of(self, survey: str, plot_id: str) -> Task:
        return self.task(self._project.plots[plot_id], survey)

    def _due(self, survey: str, plots: Sequence[Plot]) -> list[str | None]:
        keys, visit = [self.task(plot, survey).key for plot in plots], self._visits[survey]
        known = self.shelf.holding(keys)
        bases = {k: visit.key(plot) for k, plot in zip(keys, plots, strict=True) if k not in known}
        measured = self._project.plot_results.holding(list(bases.values()))
        return [key if bases.get(key) in measured else None for key in keys]

    def _results(self, survey: str, plots: Sequence[Plot]) -> Sequence[Result | None]:
        if refusal := self.refusal:
            return [refusal] * len(plots)
        return self.shelf.get_all([self.task(plot, survey).key for plot in plots])

    def _values(self, name: str, survey: str, plots: Sequence[Plot]) -> Iterator[Cell]:
        visit = self._visits[survey]
        keys = [visit.key(plot) for plot in plots]
        measured = self._project.plot_results.holding(keys)
        name = "model" if name == self.names.model else name
        for key, result in zip(keys, self._results(survey, plots), strict=True):
            value = self._cells(result, ()).get(name) if result and key in measured else None
            yield None if value == "" else value

    @property
    def _own_basis(self) -> object:
        """It differs whenever what `measured` gives could."""
        return self.readings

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
