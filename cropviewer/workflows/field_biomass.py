"""A project's biomass as it stands: its cuts, its model, and which results are current."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from cropviewer.biomass.model import ModelFile
from cropviewer.biomass.suggesting import Suggestion, suggest
from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.cuts import Taken
from cropviewer.core.errors import InputError
from cropviewer.core.flags import FLAGS
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Place
from cropviewer.learning.cards import read_card
from cropviewer.project.store import Project
from cropviewer.workflows.biomass_grounds import Grounds, digest_of
from cropviewer.workflows.biomass_records import FitRecord, read_record
from cropviewer.workflows.biomass_rows import (
    BIOMASS_COLUMNS,
    BIOMASS_TRAITS,
    biomass_cells,
    survey_doubts,
)
from cropviewer.workflows.biomass_tasks import (
    BiomassTask,
    BiomassVisit,
    peer_ids,
    run_biomass_tasks,
)
from cropviewer.workflows.field_estimates import FieldEstimates, Names
from cropviewer.workflows.field_readings import BadRow
from cropviewer.workflows.next_cuts import check_count, plots_cut
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row

_OUTDATED = "{} since the biomass model in use was fitted. Fit it again."
_BAD_MODEL = "bad_biomass_model"
_CUT = {"cut_g_m2": "The user's own cuts for this survey, averaged, as the fit in use took them."}


def estimate_biomass(tasks: Sequence[BiomassTask], progress: Progress) -> dict[str, PlotBiomass]:
    """A model whose weights prove to be damaged gives flags."""
    try:
        return run_biomass_tasks(tasks, progress)
    except InputError as error:
        return {task.key: _refused(error) for task in tasks}


class FieldBiomass(FieldEstimates[BiomassTask, PlotBiomass]):
    names = Names("biomass", "biomass_g_m2", "biomass_low_g_m2", "biomass_high_g_m2", "cut_g_m2")
    noun = "cuts"
    _COLUMNS, _TRAITS, _MEASURED = BIOMASS_COLUMNS, BIOMASS_TRAITS, _CUT

    def __init__(self, project: Project, visits: Sequence[Visit]) -> None:
        name, files = project.settings.biomass_model, (c.readings for c in project.cuts.values())
        self.model_path = project.models / name if name else None
        results = project.biomass_results
        super().__init__(project, visits, bool(name), results, estimate_biomass, files)
        self._makers: dict[str, BiomassVisit] = {}

    @cached_property
    def refusal(self) -> PlotBiomass | None:
        return _refused(self._model) if isinstance(self._model, InputError) else None

    def task(self, plot: Plot, survey: str) -> BiomassTask:
        return self._maker(survey).task(plot)

    def keys(self) -> Iterator[str]:
        return super().keys() if self.is_on else iter(())

    @cached_property
    def basis(self) -> str:
        """Of the estimates: dry, fresh, or empty if that is not known."""
        if not isinstance(self._model, ModelFile):
            return ""
        return str(read_card(self._model.path).settings["basis"])

    @property
    def cuts_basis(self) -> str:
        return next((file.weight for file in self._project.cuts.values()), "")

    @property
    def is_comparable(self) -> bool:
        """False if the estimates are dry and the cuts fresh, or the other way round."""
        return len({self.basis, self.cuts_basis} - {""}) < 2

    @cached_property
    def record(self) -> FitRecord | None:
        """Of the model in use, if it was fitted in this project."""
        return read_record(self.model_path) if self.model_path else None

    def change_since(self, fitted: FitRecord) -> str:
        """What is no longer as that fit saw it, as the start of a sentence. Empty if nothing."""
        if fitted.cuts != self._cuts_digest:
            return "The cuts have changed"
        now = self._grounds(fitted)
        if now.pairs != fitted.grounds.pairs:
            return "The plots, surveys or dates that match the cuts have changed"
        if now.canopies != fitted.grounds.canopies:
            return "A cut plot's outline, exclusions or survey has changed"
        return ""

    @property
    def outdated_fit(self) -> str:
        """Why the model in use should be fitted again."""
        change = self.change_since(self.record) if self.record else ""
        return change and _OUTDATED.format(change)

    def measured(self, plot_id: str, survey: str) -> float | None:
        """A fit may pass over the nearest survey, which shows the hole, or leave a cut out."""
        if self._fitted_cuts is None:
            return super().measured(plot_id, survey)
        return self._fitted_cuts.get((plot_id, str(self._project.surveys[survey].date or survey)))

    @property
    def left_out(self) -> Sequence[BadRow]:
        """A fit leaves out more rows than the matching alone, such as those of a holed plot."""
        fitted = self._matching_fit
        if fitted and self._grounds(fitted).lines == fitted.grounds.lines:
            return fitted.left_out
        return super().left_out

    def problem(self, survey: str) -> str:
        """Why the model gives no biomass."""
        if self.refusal:
            return self.refusal.problem
        return next((why for flags, why in self._troubles(survey) if _BAD_MODEL in flags), "")

    def doubts(self, survey: str) -> list[str]:
        """What holds for most of the survey's estimates, and would be missed among the flags."""
        known = [flags for flags, _ in self._troubles(survey)]
        unlike = f"The biomass is {self.basis}, and this project's cuts are {self.cuts_basis}."
        return [
            *[FLAGS["no_skill"]] * any("no_skill" in flags for flags in set(known)),
            *filter(None, [self.outdated_fit]),
            *[unlike] * (not self.is_comparable),
            *survey_doubts(survey, known),
        ]

    def note_doubts(self, report: Report) -> None:
        for survey in self._visits:
            if problem := self.problem(survey):
                report.note(f"No plot has a biomass. {problem} Choose another model in Models.")
            for doubt in self.doubts(survey):
                report.note(doubt)
        self._note_left_out(report, "These cuts were not used:")

    def plots_cut(self, survey: str) -> tuple[set[str], set[str]]:
        """Those that were cut for a survey of the crop, and those that were ever cut."""
        ever = self._ever_cut
        crop = ever if survey in self._visits else ()
        return {plot for plot in crop if self.measured(plot, survey) is not None}, ever

    def suggestions(self, survey: str, count: int) -> list[Suggestion]:
        """The plots to cut next, by their traits in one survey. It needs no model and no cuts."""
        check_count(count)
        plots = self._project.plots
        if survey not in self._visits or not plots:
            raise InputError("It needs a survey of the crop on the map, and its plots.")
        keys = [self._visits[survey].key(plot) for plot in plots.values()]
        found = zip(plots, self._project.plot_results.get_all(keys), strict=True)
        if len(traits := {plot_id: one for plot_id, one in found if one}) < len(plots):
            raise InputError("Waiting for the plots to be measured. If that has stopped, press F5.")
        # A plot that was just cut is not to be cut again, even if the fit left it out.
        lately, ever = plots_cut(self._taken, plots, self._visits[survey].date)
        if not (suggested := suggest(traits, count, lately | self.plots_cut(survey)[0], ever)):
            raise InputError(f"{survey} shows no uncut plot with a crop that can be measured.")
        return suggested

    def _cells(self, result: PlotBiomass, of_survey: tuple[str, ...]) -> Row:
        return biomass_cells(result, of_survey)

    def _model_in(self, survey: str) -> object:
        return self._maker(survey)

    def _maker(self, survey: str) -> BiomassVisit:
        if survey not in self._makers:
            assert isinstance(self._model, ModelFile)
            given = self._visits[survey], self._peers, self._model
            make = partial(BiomassVisit, *given)
            self._makers[survey] = self._ledger.keep(("biomass", survey), given, make)
        return self._makers[survey]

    @cached_property
    def _peers(self) -> list[Plot]:
        plots = self._project.plots
        ids = self._ledger.keep("peers", plots.order, partial(peer_ids, plots))
        return [plots[plot_id] for plot_id in ids]

    def _troubles(self, survey: str) -> Iterable[tuple[tuple[str, ...], str]]:
        """The flags and the problem of the survey's current results."""
        if not self.is_on or survey not in self._visits:
            return ()
        return self._column(survey, "troubles", self._read_troubles).values()

    def _read_troubles(
        self, survey: str, plots: Sequence[Plot]
    ) -> Iterator[tuple[tuple[str, ...], str] | None]:
        return ((one.flags, one.problem) if one else None for one in self._results(survey, plots))

    @property
    def _own_basis(self) -> object:
        return self.readings, self._fitted_cuts

    @cached_property
    def _model(self) -> ModelFile | InputError | None:
        try:
            return ModelFile.of(self.model_path) if self.model_path else None
        except InputError as error:
            return error

    @property
    def _days(self) -> int:
        return self.record.within_days if self.record else super()._days

    @cached_property
    def _cuts_digest(self) -> str:
        return digest_of(self._project.cuts.values())

    def _grounds(self, fitted: FitRecord) -> Grounds:
        """Those that the same fit would have now."""
        project, days, visits = self._project, fitted.within_days, list(self._visits.values())
        cuts, plots = list(project.cuts.values()), project.plots
        basis = cuts, visits, plots.order, [plots[plot_id] for plot_id in self._ever_cut]
        return self._ledger.keep(
            ("grounds", days), basis, lambda: Grounds.of(cuts, visits, list(plots.values()), days)
        )

    @property
    def _taken(self) -> list[Taken]:
        return [cut for file in self._project.cuts.values() for cut in file.taken]

    @cached_property
    def _ever_cut(self) -> set[str]:
        cuts, plots = self._project.cuts, self._project.plots
        basis = cuts.version, plots.order
        return self._ledger.keep("cut", basis, lambda: plots_cut(self._taken, plots, None)[1])

    @property
    def _matching_fit(self) -> FitRecord | None:
        """The one in use, while it still tells which cut belongs to which survey."""
        fitted = self.record
        return fitted if fitted and self._grounds(fitted).pairs == fitted.grounds.pairs else None

    @cached_property
    def _fitted_cuts(self) -> dict[Place, float] | None:
        """By plot and day, since the surveys of one day share them."""
        if not (fitted := self._matching_fit):
            return None
        return {(one.plot_id, str(one.date or one.survey)): one.value for one in fitted.samples}


def _refused(error: InputError) -> PlotBiomass:
    return PlotBiomass(flags=(_BAD_MODEL,), problem=str(error))
