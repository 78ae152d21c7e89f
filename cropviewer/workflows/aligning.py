"""Brings surveys into line with each other, and with a layout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part
from cropviewer.core.shift import Shift
from cropviewer.plots.grid import Raster
from cropviewer.plots.maps import crop_heights
from cropviewer.project.records import Alignment
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles


@dataclass(frozen=True)
class AlignTask:
    crops: tuple[SurveyFiles, ...]  # in order of date
    bare_soil: SurveyFiles | None
    placed: Mapping[str, Shift]  # by survey key
    wanted: tuple[str, ...]

    @property
    def key(self) -> str:
        return " ".join(self.wanted)


def run_align_tasks(tasks: Sequence[AlignTask], progress: Progress) -> dict[str, Alignment]:
    return {key: found for task in tasks for key, found in align(task, progress).items()}


def align(task: AlignTask, progress: Progress) -> dict[str, Alignment]:
    """An alignment for each wanted survey. If none is placed yet, the middle one stays put."""
    surveys = {survey.key: survey for survey in filter(None, (task.bare_soil, *task.crops))}
    if len(surveys) == 1:
        return {key: Alignment(Shift()) for key in task.wanted}
    from cropviewer.plots.alignment import align_season

    problems = {}
    for done, (key, survey) in enumerate(surveys.items()):
        try:
            survey.open(part(progress, 0.7 * done / len(surveys), 0.7 * (done + 1) / len(surveys)))
        except InputError as error:
            problems[key] = str(error)
    keys = [key for key in surveys if key not in problems]
    crops = [survey.key for survey in task.crops if survey.key in keys]
    placed = [survey.key for survey in task.crops if survey.key in task.placed]
    wanted = [key for key in keys if key in task.wanted]
    usable = [key for key in placed if key in keys] if placed else crops
    if not usable or not wanted:
        cause = next(iter(problems.values()), "")
        return {key: Alignment(None, problem=problems.get(key, cause)) for key in task.wanted}

    middle = keys.index(wanted[(len(wanted) - 1) // 2])
    reference = min(usable, key=lambda key: abs(keys.index(key) - middle))
    names = [key for key in keys if key in wanted or key == reference]
    shifts = align_season(_loader(surveys), names, reference, part(progress, 0.7, 1))
    onward = task.placed.get(reference, Shift())
    return {
        key: Alignment(
            None if (shift := shifts.get(key)) is None else shift.then(onward),
            reference,
            problems.get(key, ""),
        )
        for key in task.wanted
    }


def shift_to_layout(crops: Sequence[Placed], plots: Sequence[Plot]) -> Shift:
    """What moves aligned surveys onto a layout that was drawn on one of them, as it was flown."""
    from cropviewer.plots.alignment import best_anchor

    shifts = {crop.survey.key: crop.shift for crop in crops}
    if not any(shifts.values()):
        return Shift()
    load = _loader({crop.survey.key: crop.survey for crop in crops})
    return shifts[best_anchor(load, shifts, plots)].inverse()


def describe_shift(shift: Shift) -> str:
    steps = (shift.east_m, "east", "west"), (shift.north_m, "north", "south")
    words = ", ".join(f"{abs(m):.2f} m {ahead if m >= 0 else back}" for m, ahead, back in steps)
    return words + f", turned {shift.turn_deg:.2f}°" * (abs(shift.turn_deg) >= 0.005)


def _loader(surveys: Mapping[str, SurveyFiles]) -> Callable[[str], Raster]:
    return lambda key: crop_heights(surveys[key].open())
