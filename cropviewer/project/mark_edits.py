"""The steps that a person takes on control points, and on the ends of a known distance."""

from collections.abc import Mapping
from dataclasses import replace

from cropviewer.core.control import Control, ControlPoint, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame
from cropviewer.core.shots import Triple
from cropviewer.project.edits import Edit
from cropviewer.project.photo_sets import End, PhotoMarks
from cropviewer.project.store import Project


def marks_of(project: Project, key: str) -> PhotoMarks:
    """Targets stay out all season, so a new flight starts with the latest one's points."""
    if key in project.photo_marks:
        return project.photo_marks[key]
    controls = [marks.control for marks in project.photo_marks.values() if marks.control.points]
    if not controls:
        return PhotoMarks()
    points = tuple(replace(point, marks=()) for point in controls[-1].points)
    return PhotoMarks(Control(points, controls[-1].frame))


def put_point(project: Project, key: str, name: str, position: Triple, was: str = "") -> Edit:
    """A new point or, if `was` names one, that one with its marks."""
    points = marks_of(project, key).control.points
    if not name:
        raise InputError("A control point needs a name.")
    if name != was and any(point.name == name for point in points):
        raise InputError(f"There is already a point {name}. Give each point its own name.")
    if not was:
        return _control(project, key, f"add {name}", points=(*points, ControlPoint(name, position)))
    changed = (ControlPoint(name, position, p.marks) if p.name == was else p for p in points)
    return _control(project, key, f"change {was}", points=tuple(changed))


def remove_point(project: Project, key: str, name: str) -> Edit:
    points = tuple(p for p in marks_of(project, key).control.points if p.name != name)
    return _control(project, key, f"remove {name}", points=points)


def mark_point(project: Project, key: str, name: str, marks: tuple[Mark, ...]) -> Edit:
    points = marks_of(project, key).control.points
    marked = tuple(replace(p, marks=marks) if p.name == name else p for p in points)
    return _control(project, key, f"change the marks of {name}", points=marked)


def set_frame(project: Project, key: str, frame: Frame) -> Edit:
    return _control(project, key, "change the points' coordinate system", frame=frame)


def import_points(project: Project, key: str, read: Control) -> Edit:
    """They replace the list. A point that comes with no marks keeps those made under its name."""
    now = marks_of(project, key).control
    made = {point.name: point.marks for point in now.points}
    points = tuple(replace(p, marks=p.marks or made.get(p.name, ())) for p in read.points)
    frame = read.frame if read.frame.crs or now.frame.in_degrees else now.frame
    return _control(project, key, "import control points", points=points, frame=frame)


def mark_end(project: Project, key: str, which: int, end: End) -> Edit:
    marks = marks_of(project, key)
    ends = (marks.ends[0], end) if which else (end, marks.ends[1])
    change = project.photo_marks.put(key, replace(marks, ends=ends))
    return Edit("change an end of the known distance", (change,))


def import_ends(project: Project, key: str, start: End, end: End) -> Edit:
    change = project.photo_marks.put(key, replace(marks_of(project, key), ends=(start, end)))
    return Edit("import the ends of the known distance", (change,))


def renamed(marks: PhotoMarks, names: Mapping[str, str]) -> PhotoMarks:
    """With each photo's new name. What was marked in one that has none is left out."""

    def of_marks(some: tuple[Mark, ...]) -> tuple[Mark, ...]:
        return tuple(replace(one, photo=names[one.photo]) for one in some if one.photo in names)

    points = tuple(replace(point, marks=of_marks(point.marks)) for point in marks.control.points)
    start, end = (names.get(e, ()) if isinstance(e, str) else of_marks(e) for e in marks.ends)
    return PhotoMarks(replace(marks.control, points=points), (start, end))


def _control(
    project: Project,
    key: str,
    label: str,
    points: tuple[ControlPoint, ...] | None = None,
    frame: Frame | None = None,
) -> Edit:
    marks = marks_of(project, key)
    now = marks.control
    control = Control(now.points if points is None else points, frame or now.frame)
    return Edit(label, (project.photo_marks.put(key, replace(marks, control=control)),))
