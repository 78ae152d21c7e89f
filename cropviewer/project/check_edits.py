"""The steps that a person takes on caliper readings and reference balls."""

from collections.abc import Iterable
from dataclasses import replace

from cropviewer.core.checks import Calipers, ball_diameter_m
from cropviewer.core.marking import Marking
from cropviewer.project.edits import Edit, ear_key
from cropviewer.project.records import Ball, Ear
from cropviewer.project.store import Project


def put_calipers(project: Project, calipers: Calipers) -> Edit:
    """They take the place of earlier readings, also as the source of a correction."""
    applied = "" in project.calipers and project.calipers[""].applied
    change = project.calipers.put("", replace(calipers, applied=applied))
    return Edit(f"import {calipers.name}", (change,))


def remove_calipers(project: Project) -> Edit:
    return Edit("remove the caliper readings", (project.calipers.remove(""),))


def apply_calipers(project: Project, applied: bool) -> Edit:
    change = project.calipers.put("", replace(project.calipers[""], applied=applied))
    return Edit(f"{'apply' if applied else 'take back'} the calipers' correction", (change,))


def add_ball(project: Project, capture: str, marking: Marking, diameter_mm: float) -> Edit:
    """The ball is the edit's first change. An ear that had this marking is an ear no more."""
    number = max(map(int, project.balls), default=0) + 1
    marked = Ear(
        capture, number, marking.accepted_as(number), project.captures[capture].photo_digest
    )
    changes = [project.balls.put(str(number), Ball(marked, ball_diameter_m(diameter_mm)))]
    if marking.number:
        changes.append(project.ears.remove(ear_key(capture, marking.number)))
    return Edit(f"mark a reference ball in {capture}", tuple(changes))


def remove_ball(project: Project, key: str) -> Edit:
    return Edit("remove a reference ball", (project.balls.remove(key),))


def apply_balls(project: Project, keys: Iterable[str], applied: bool) -> Edit:
    changes = (project.balls.put(key, replace(project.balls[key], applied=applied)) for key in keys)
    return Edit(f"{'apply' if applied else 'take back'} the ball's correction", tuple(changes))
