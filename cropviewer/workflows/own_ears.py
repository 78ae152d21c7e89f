"""Chooses the ears that a model can learn from, in a project or a folder of scans."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.arrays import Mask
from cropviewer.core.capture import DepthFrame
from cropviewer.core.ears import EarResult, Tie
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.frames import METRES_IN, unit_named
from cropviewer.core.progress import Progress, part
from cropviewer.formats.captures import read_frame
from cropviewer.project.records import Ear
from cropviewer.project.store import Project
from cropviewer.workflows.ear_tasks import EarTask, run_ear_tasks
from cropviewer.workflows.imports import Inventory
from cropviewer.workflows.rescans import rescan
from cropviewer.workflows.results import Results

if TYPE_CHECKING:
    from cropviewer.ears.shapes import Shape
    from cropviewer.ears.specimens import Collection
    from cropviewer.simulate.captures.bodies import Body

FEWEST_EARS = 5
SCAN_UNITS = {"mm": "millimetres", "cm": "centimetres", "m": "metres"}

_MOST_HIDDEN = 0.08
_LENGTH_M = 0.015, 0.5
_SLENDERNESS = {True: (1.3, 15), False: (1, 2)}  # length over width, with ends and without
_MOST_NAMED = 12
# Sizes and shapes that are new to the model are what it is here to learn, so those flags pass.
_SPOILED_BY = {
    "cut_by_frame": "The edge of the photo cuts it.",
    "far": "It is too far away or too few pixels wide.",
    "little_depth": "It has too little depth.",
}


@dataclass(frozen=True)
class Choice:
    usable: dict[str, list[Ear]]  # by the physical ear that they may show
    left_out: dict[str, str]  # each ear's name, and why
    untied: int  # usable, but with no plant to tell whether another view shows the same ear

    @property
    def notes(self) -> list[str]:
        untied = (
            f"{self.untied} of the ears have no plot and plant, so each counts as a different ear. "
            "If some are views of one ear, tie their captures first, or the test will flatter."
        )
        return [*([untied] if self.untied > 1 else []), *_reasons(self.left_out)]


def doubted_ears(results: Results) -> list[EarTask]:
    """Those that the model takes for hidden, as it does any ear that is smaller than it expects."""
    found, ears = results.project.ear_results, results.project.ears.values()
    return [results.ear_task(ear) for ear in ears if _seems_hidden(found.get(results.ear_key(ear)))]


def look_at_depth(tasks: Sequence[EarTask], progress: Progress) -> dict[str, bool]:
    """By each task's key, whether the depth around the ear shows that nothing hides it."""
    from cropviewer.ears.closing import stands_clear

    clear = dict.fromkeys((task.key for task in tasks), False)
    for done, task in enumerate(tasks):
        progress(done / len(tasks), "Looking for unhidden ears")
        with suppress(InputError, UnmeasurableError):
            clear[task.key] = stands_clear(*_view(task))
    return clear


def choose_ears(results: Results, clear: Mapping[str, bool]) -> Choice:
    """By the results that the project has now, and by what `look_at_depth` found."""
    project, usable, left_out, untied = results.project, defaultdict(list), {}, 0
    for ear in project.ears.values():
        key = results.ear_key(ear)
        if reason := _why_not(project.ear_results.get(key), clear.get(key, False)):
            left_out[_name(ear)] = reason
        elif (tie := project.ties.get(ear.capture, Tie(""))).plant_id:
            # The whole plant, because its ears may be numbered differently in each view.
            usable[f"plot {tie.plot_id} plant {tie.plant_id}"].append(ear)
        else:
            usable[_name(ear)].append(ear)
            untied += 1
    return Choice(dict(usable), left_out, untied)


def collect_project(folder: Path, shape: "Shape", progress: Progress) -> "Collection":
    with closing(Project.snapshot(folder)) as project:
        project.apply(rescan(Inventory.of(project), part(progress, 0, 0.1)).changes(project))
        found = run_ear_tasks(list(Results(project).pending_ears()), part(progress, 0.1, 0.3))
        project.apply(project.ear_results.put(key, result) for key, result in found.items())
        results = Results(project)
        clear = look_at_depth(doubted_ears(results), part(progress, 0.3, 0.5))
        choice = choose_ears(results, clear)
        closers = {
            group: {_name(ear): partial(_close_ear, results.ear_task(ear), shape) for ear in ears}
            for group, ears in choice.usable.items()
        }
    source = f"the project {project.folder.name}"
    return _collect(closers, shape, source, choice.notes, part(progress, 0.5, 1))


def collect_scans(
    folder: Path, unit: str | None, shape: "Shape", progress: Progress
) -> "Collection":
    """Each file is one ear. Files that differ only in their ending are the same ear."""
    from cropviewer.formats.scans import find_scans

    if not (scans := find_scans(folder)):
        raise InputError(
            f"{folder.name} is not a project, and holds no scans: PLY, OBJ, PCD, E57, LAS or XYZ."
        )
    if (named := unit_named(unit or "")) not in SCAN_UNITS:
        raise InputError(f"Scans do not say their unit. Give it: {', '.join(SCAN_UNITS)}.")
    closers: dict[str, dict[str, Callable[[], Body]]] = defaultdict(dict)
    for path in scans:
        name = path.relative_to(folder)
        closer = partial(_close_scan, path, METRES_IN[named], shape)
        closers[name.with_suffix("").as_posix()][name.as_posix()] = closer
    source = f"the scans in {folder.resolve().name}, read as {SCAN_UNITS[named]}"
    return _collect(closers, shape, source, [], progress)


def _collect(
    closers: Mapping[str, Mapping[str, Callable[[], "Body"]]],
    shape: "Shape",
    source: str,
    notes: Sequence[str],
    progress: Progress,
) -> "Collection":
    from cropviewer.ears.specimens import Collection, Specimen

    specimens, left_out = [], {}
    for done, (group, members) in enumerate(closers.items()):
        bodies = []
        for name, close in members.items():
            progress(done / len(closers), "Closing the ears into whole shapes")
            try:
                bodies.append(_plausible(close(), shape))
            except (InputError, UnmeasurableError) as error:
                left_out[name] = str(error)
        if bodies:
            specimens.append(Specimen(group, tuple(bodies)))
    notes = *notes, *_reasons(left_out)
    if len(specimens) < FEWEST_EARS:
        why = [note for note in notes if note.startswith("Left out")][-3:]
        raise InputError(
            f"Training needs {FEWEST_EARS} unhidden ears, each of another plant, but found "
            f"{len(specimens)} in {source}. {' '.join(why)}"
        )
    return Collection(tuple(specimens), source, notes)


def _close_ear(task: EarTask, shape: "Shape") -> "Body":
    from cropviewer.ears.closing import close_view

    return close_view(*_view(task), shape)


def _view(task: EarTask) -> tuple[DepthFrame, Mask]:
    frame = read_frame(task.files)
    return frame, task.mask.full_mask(*frame.depth_m.shape[:2])


def _close_scan(path: Path, unit_m: float, shape: "Shape") -> "Body":
    from cropviewer.ears.closing import close_scan
    from cropviewer.formats.scans import read_scan

    return close_scan(read_scan(path) * unit_m, shape)


def _plausible(body: "Body", shape: "Shape") -> "Body":
    (shortest, longest), (stoutest, thinnest) = _LENGTH_M, _SLENDERNESS[shape.has_ends]
    if not shortest <= body.length_m <= longest:
        limit = (
            f"under {1000 * shortest:g}" if body.length_m < shortest else f"over {1000 * longest:g}"
        )
        raise InputError(f"It would be {limit} mm long. Check the unit.")
    if not stoutest <= body.length_m / body.width_m <= thinnest:
        kind = "an ear" if shape.has_ends else "a round fruit"
        raise InputError(f"It does not have the proportions of {kind}. Check the shape.")
    return body


def _seems_hidden(result: EarResult | None) -> bool:
    if not result or not result.measurement:
        return False
    return "end_hidden" in result.flags or result.measurement.hidden_fraction > _MOST_HIDDEN


def _why_not(result: EarResult | None, clear: bool) -> str:
    if result is None:
        return "It is not measured yet."
    if result.measurement is None:
        return "It could not be measured."
    reasons = [words for flag, words in _SPOILED_BY.items() if flag in result.flags]
    if _seems_hidden(result) and not clear:
        reasons.append("Something hides part of it.")
    return next(iter(reasons), "")


def _reasons(left_out: Mapping[str, str]) -> list[str]:
    """A line for each reason."""
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    return [
        f"Left out {', '.join(names[:_MOST_NAMED])}"
        f"{f' and {len(names) - _MOST_NAMED} more' * (len(names) > _MOST_NAMED)}: {reason}"
        for reason, names in by_reason.items()
    ]


def _name(ear: Ear) -> str:
    return f"{ear.capture} ear {ear.number}"
