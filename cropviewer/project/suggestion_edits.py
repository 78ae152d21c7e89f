"""Turning a suggested ear down, and which suggestions that leaves."""

from collections.abc import Iterable

from cropviewer.core.marking import Marking
from cropviewer.core.region import Region
from cropviewer.project.edits import Edit
from cropviewer.project.store import Project

_SAME_SHARE = 0.5


def reject_suggestion(project: Project, capture: str, mask: Region) -> Edit:
    photo = project.captures[capture].photo_digest
    rejected = project.rejected.put(photo, (*project.rejected.get(photo, ()), mask))
    return Edit(f"reject a suggestion in {capture}", (rejected,))


def undecided(project: Project, capture: str, suggestions: Iterable[Marking]) -> list[Marking]:
    """Those that are neither marked already nor rejected."""
    rejected = project.rejected.get(project.captures[capture].photo_digest, ())
    balls = (ball.marked for ball in project.balls.values())
    ears = *project.ears.records.values(), *project.waiting.values(), *balls
    marked = [ear.marking for ear in ears if ear.capture == capture]
    return [
        each
        for each in suggestions
        if not any(_marks(marking, each.mask) for marking in marked)
        # Rejecting a piece, or a cluster, says nothing of the ear itself.
        and not any(_alike(each.mask, mask, max(each.mask.area, mask.area)) for mask in rejected)
    ]


def _marks(marking: Marking, mask: Region) -> bool:
    if marking.waits_for_sam:
        return any(c.include and mask.contains(c.x, c.y) for c in marking.prompt.clicks)
    return _alike(mask, marking.mask, min(mask.area, marking.mask.area))


def _alike(one: Region, other: Region, area: int) -> bool:
    return one.shared(other) > _SAME_SHARE * area
