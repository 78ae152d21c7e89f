"""A project's biomass as it stands: its cuts, its model, and which results are current."""

from collections.abc import Sequence
from functools import cached_property

from cropviewer.biomass.model import ModelFile
from cropviewer.biomass.suggesting import Suggestion, suggest
from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.errors import InputError
from cropviewer.core.flags import FLAGS
from cropviewer.core.progress import Progress
from cropviewer.core.readings import Place
from cropviewer.learning.cards import read_card
from cropviewer.project.store import Project
from cropviewer.workflows.biomass_records import FitRecord, digest_of, read_record
from cropviewer.workflows.biomass_rows import (
    BIOMASS_COLUMNS,
    BIOMASS_TRAITS,
    biomass_cells,
    survey_doubts,
)
from cropviewer.workflows.biomass_tasks import BiomassTask, biomass_tasks, run_biomass_tasks
from cropviewer.workflows.field_estimates import FieldEstimates, Names
from cropviewer.workflows.field_readings import BadRow
from cropviewer.workflows.next_cuts import check_count, plots_cut
from cropviewer.workflows.plot_tasks import Visit
from cropviewer.workflows.rows import Report, Row

CUTS_CHANGED = "The cuts have changed since the biomass model in use was fitted. Fit it again."
_BAD_MODEL = "bad_biomass_model"
_CUT = {"cut_g_m2": f"The user's own cuts within {NEAR_DAYS} days of this survey, averaged."}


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

    @property
    def refusal(self) -> PlotBiomass | None:
        return _refused(self._model) if isinstance(self._model, InputError) else None

    @cached_property
    def tasks(self) -> dict[Place, BiomassTask]:
        if not isinstance(self._model, ModelFile):
            return {}
        plots = list(self._project.plots.values())
        return biomass_tasks(list(self._visits.values()), plots, self._model)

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
    def cuts_digest(self) -> str:
        return digest_of(self._project.cuts.values())

    @property
    def cuts_changed(self) -> bool:
        """Since the model in use was fitted in this project."""
        return self._record is not None and self._record.cuts != self.cuts_digest

    @property
    def left_out(self) -> Sequence[BadRow]:
        """A fit leaves out more rows than the matching alone, such as those of a holed plot."""
        fitted = self._record
        return fitted.left_out if fitted and not self.cuts_changed else super().left_out

    def problem(self, survey: str) -> str:
        """Why the model gives no biomass."""
        found = self.refusal or next(self.known(survey), None)
        return found.problem if found and _BAD_MODEL in found.flags else ""

    def doubts(self, survey: str) -> list[str]:
        """What holds for most of the survey's estimates, and would be missed among the flags."""
        known = list(self.known(survey))
        unlike = f"The biomass is {self.basis}, and this project's cuts are {self.cuts_basis}."
        return [
            *[FLAGS["no_skill"]] * any("no_skill" in one.flags for one in known),
            *[CUTS_CHANGED] * self.cuts_changed,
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
        project, visit = self._project, self._visits.get(survey)
        now, ever = plots_cut(project.cuts.values(), project.plots, visit.date if visit else None)
        return now if visit else set(), ever

    def suggestions(self, survey: str, count: int) -> list[Suggestion]:
        """The plots to cut next, by their traits in one survey. It needs no model and no cuts."""
        check_count(count)
        plots, known = self._project.plots, self._project.plot_results
        if survey not in self._visits or not plots:
            raise InputError("It needs a survey of the crop on the map, and its plots.")
        keys = {plot.id: self._visits[survey].task(plot).key for plot in plots.values()}
        if not all(key in known for key in keys.values()):
            raise InputError("Waiting for the plots to be measured. If that has stopped, press F5.")
        traits = {plot_id: known[key] for plot_id, key in keys.items()}
        if not (suggested := suggest(traits, count, *self.plots_cut(survey))):
            raise InputError(f"{survey} shows no uncut plot with a crop that can be measured.")
        return suggested

    def _cells(self, result: PlotBiomass, of_survey: tuple[str, ...]) -> Row:
        return biomass_cells(result, of_survey)

    @cached_property
    def _model(self) -> ModelFile | InputError | None:
        try:
            return ModelFile.of(self.model_path) if self.model_path else None
        except InputError as error:
            return error

    @cached_property
    def _record(self) -> FitRecord | None:
        return read_record(self.model_path) if self.model_path else None


def _refused(error: InputError) -> PlotBiomass:
    return PlotBiomass(flags=(_BAD_MODEL,), problem=str(error))
