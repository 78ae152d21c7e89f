"""Steps that can be undone, and those that a person takes on captures, ears and settings."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cropviewer.core.ears import Tie
from cropviewer.core.marking import Marking
from cropviewer.project.records import Ear
from cropviewer.project.sources import relative
from cropviewer.project.store import Project
from cropviewer.project.tables import Change


@dataclass(frozen=True)
class Edit:
    label: str  # completes "Undo ..."
    changes: tuple[Change, ...]

    def inverse(self) -> "Edit":
        return Edit(self.label, tuple(change.inverse() for change in reversed(self.changes)))


class History:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    def do(self, edit: Edit, also: Iterable[Change] = ()) -> None:
        """`also` is saved in the same transaction, but stays when the edit is undone."""
        self.project.apply([*edit.changes, *also])
        if any(change.before != change.after for change in edit.changes):
            self.done.append(edit)
            self.undone.clear()

    def resolve(self, promise: Change, edit: Edit) -> None:
        """`edit` takes the place of the record that `promise` put, on disk and in the history."""
        self.project.apply([promise.inverse(), *edit.changes])
        for index, done in enumerate(self.done):
            if promise in done.changes:
                others = (change for change in done.changes if change != promise)
                self.done[index] = Edit(edit.label, (*edit.changes, *others))

    def undo(self) -> Edit | None:
        return self._reverse(self.done, self.undone)

    def redo(self) -> Edit | None:
        return self._reverse(self.undone, self.done)

    def _reverse(self, source: list[Edit], target: list[Edit]) -> Edit | None:
        if not source:
            return None
        edit = source[-1].inverse()
        self.project.apply(edit.changes)
        source.pop()
        target.append(edit)
        return edit


def ear_key(capture: str, number: int) -> str:
    return f"{capture}#{number}"


def accept_ear(
    project: Project,
    capture: str,
    marking: Marking,
    tie: Tie | None = None,
    husk: str | None = None,
) -> Edit:
    """The ear is the edit's first change. `tie` applies if the capture has no plot yet.

    If SAM has not answered yet, the ear waits unnumbered until `History.resolve` replaces it.
    """
    photo = project.captures[capture].photo_digest
    if husk is None:  # an ear that is being corrected keeps its own
        corrected = project.ears.get(ear_key(capture, marking.number or 0))
        husk = corrected.husk if corrected else project.settings.husk
    if marking.waits_for_sam:
        ear = project.waiting.put(str(time.time_ns()), Ear(capture, 0, marking, photo, husk))
    else:
        numbers = [ear.number for ear in project.ears.records.values() if ear.capture == capture]
        number = marking.number or max(numbers, default=0) + 1
        accepted = Ear(capture, number, marking.accepted_as(number), photo, husk)
        ear = project.ears.put(ear_key(capture, number), accepted)
    tied = [project.ties.put(capture, tie)] if tie and capture not in project.ties else []
    return Edit(f"accept an ear in {capture}", (ear, project.passed.remove(capture), *tied))


def marked_captures(project: Project) -> set[str]:
    balls = (ball.marked for ball in project.balls.values())
    return {ear.capture for ear in (*project.ears.values(), *project.waiting.values(), *balls)}


def import_ears(project: Project, ears: Sequence[Ear], label: str) -> Edit:
    """They take the place of all that was marked in their captures."""
    names, husk = {ear.capture for ear in ears}, project.settings.husk
    changes = [*_unmarked(project, names), *map(project.passed.remove, names)]
    put = {ear_key(ear.capture, ear.number): replace(ear, husk=husk) for ear in ears}
    changes = [c for c in changes if not (c.table is project.ears and c.key in put)]
    return Edit(label, (*changes, *(project.ears.put(key, ear) for key, ear in put.items())))


def delete_ear(project: Project, key: str) -> Edit:
    ear = project.ears[key]
    return Edit(f"delete ear {ear.number} of {ear.capture}", (project.ears.remove(key),))


def set_husk(project: Project, keys: Iterable[str], husk: str) -> Edit:
    changes = (project.ears.put(key, replace(project.ears[key], husk=husk)) for key in keys)
    return Edit("say whether ears are husked", tuple(changes))


def pass_capture(project: Project, capture: str) -> Edit:
    return Edit(f"mark {capture} as having no ear", (project.passed.put(capture, True),))


def tie_captures(project: Project, ties: Mapping[str, Tie]) -> Edit:
    """A tie with no plot unties its capture."""
    table = project.ties
    changes = (table.put(n, tie) if tie.plot_id else table.remove(n) for n, tie in ties.items())
    return Edit("tie captures to plots", tuple(changes))


def note_import(project: Project, table: Path) -> Change:
    """Remembers a table of the user's, so that no export replaces it."""
    return project.imported.put(relative(table, project.folder), True)


def remove_captures(project: Project, root: str) -> Edit:
    """Takes a folder's captures out of the project, with all that was marked in them."""
    names = {name for name, capture in project.captures.items() if capture.root == root}
    changes = _unmarked(project, names)
    for table in (project.ties, project.passed, project.drafts, project.captures):
        changes += [table.remove(name) for name in names]
    return Edit(f"remove {len(names)} captures", tuple(changes))


def _unmarked(project: Project, captures: Collection[str]) -> list[Change]:
    marked, balls = (project.ears, project.waiting), project.balls
    changes = [t.remove(key) for t in marked for key, ear in t.items() if ear.capture in captures]
    return changes + [balls.remove(k) for k, b in balls.items() if b.marked.capture in captures]


def change_settings(project: Project, label: str, **values: str | float) -> Edit:
    replace(project.settings, **values)  # type: ignore[arg-type]  # refuses a misspelt name
    return Edit(label, tuple(project.options.put(name, value) for name, value in values.items()))
