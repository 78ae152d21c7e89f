"""Brings surveys into line with each other, and with a layout."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cropviewer.core.plots import Plot
from cropviewer.core.progress import Progress, part
from cropviewer.core.shift import Alignment, Shift
from cropviewer.plots.grid import Raster
from cropviewer.plots.maps import crop_heights
from cropviewer.workflows.plot_tasks import Placed, SurveyFiles, read_all

_MOST_TRIES = 3


@dataclass(frozen=True)
class AlignTask:
    crops: tuple[SurveyFiles, ...]  # in order of date
    bare_soil: SurveyFiles | None
    wanted: tuple[str, ...]  # by survey key
    plots: tuple[Plot, ...]
    placed: Mapping[str, Shift] = field(default_factory=dict)
    by_hand: bool = False  # the user placed one of those, so they all stay

    @property
    def key(self) -> str:
        return " ".join(self.wanted)


def run_align_tasks(tasks: Sequence[AlignTask], progress: Progress) -> dict[str, Alignment]:
    return {key: found for task in tasks for key, found in align(task, progress).items()}


def align(task: AlignTask, progress: Progress) -> dict[str, Alignment]:
    """An alignment for each wanted survey, against those that are placed.

    If more of the others match among themselves, as when only a flight before emergence is placed,
    they are put onto the layout instead, and the earlier ones count as unmatched.
    """
    surveys = {survey.key: survey for survey in filter(None, (task.bare_soil, *task.crops))}
    if len(surveys) == 1:
        return {key: Alignment(Shift()) for key in task.wanted}
    problems = read_all(list(surveys.values()), part(progress, 0, 0.7))
    found = {s.key: Alignment(None, problem=problem) for s, problem in problems.items()}
    surveys = {key: survey for key, survey in surveys.items() if key not in found}
    crops, progress = [s.key for s in task.crops if s.key in surveys], part(progress, 0.7, 1)
    shifts, reference = dict(task.placed), next(iter(task.placed), "")
    wanted = [key for key in surveys if key in task.wanted]
    if wanted and (placed := [key for key in crops if key in task.placed]):
        middle = [*surveys].index(wanted[len(wanted) // 2])
        reference = min(placed, key=lambda key: abs([*surveys].index(key) - middle))
        matched = _matches(surveys, wanted, reference, progress)
        shifts |= {key: shift.then(task.placed[reference]) for key, shift in matched.items()}

    unmatched = [key for key in crops if key not in shifts]
    if not task.by_hand and len(unmatched) > len(shifts):
        rivals, leader = _largest_group(surveys, unmatched, progress)
        if len(rivals) > len(shifts):
            group = [Placed(surveys[key], rivals[key]) for key in crops if key in rivals]
            onward, wanted = shift_to_layout(group, task.plots), list(surveys)
            shifts, reference = {key: shift.then(onward) for key, shift in rivals.items()}, leader
    cause = "" if reference else next(iter(problems.values()))  # no crop could be read
    found |= {key: Alignment(shifts.get(key), reference, cause) for key in wanted}
    return {key: one for key, one in found.items() if key in task.wanted or not one.problem}


def _matches(
    surveys: Mapping[str, SurveyFiles], keys: Collection[str], reference: str, progress: Progress
) -> dict[str, Shift]:
    from cropviewer.plots.alignment import align_season

    names = [key for key in surveys if key in keys or key == reference]
    shifts = align_season(_loader(surveys), names, reference, progress)
    return {key: shift for key, shift in shifts.items() if shift is not None}


def _largest_group(
    surveys: Mapping[str, SurveyFiles], keys: Sequence[str], progress: Progress
) -> tuple[dict[str, Shift], str]:
    """The most of these surveys that match each other, and the one that they were moved onto."""
    load, best, leader = _loader(surveys), dict[str, Shift](), ""
    left = sorted(keys, key=lambda key: float(np.nanmean(load(key).values.clip(0, 3))))
    for _ in range(_MOST_TRIES):
        if len(left) > len(best):
            reference = left[len(left) // 2]  # a crop half grown is the most like all the others
            group = _matches(surveys, left, reference, progress)
            best, leader = (group, reference) if len(group) > len(best) else (best, leader)
            left = [key for key in left if key not in group]
    return best, leader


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
