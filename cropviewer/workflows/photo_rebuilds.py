"""What becomes of the plots when a survey is built again, and so comes to lie elsewhere."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import REPORT
from cropviewer.core.frames import Frame
from cropviewer.core.plots import Plot
from cropviewer.core.shots import Flight, Shot
from cropviewer.project.records import SurveyRecord
from cropviewer.project.sources import absolute
from cropviewer.project.store import Project
from cropviewer.project.tables import Change
from cropviewer.workflows.field import Field
from cropviewer.workflows.photo_build_report import read_report

_NOTICED_M = 0.05


def carries_plots(project: Project, survey: SurveyRecord) -> bool:
    """With another survey of the crop, the plots stay, and the new build is aligned to that."""
    return bool(project.plots) and Field(project).crops == [survey]


def carry_over(
    project: Project, old: SurveyRecord, new: SurveyRecord, flight: Flight, moves_plots: bool
) -> tuple[list[Change], list[str]]:
    """Changes that go with replacing `old` by `new`, whose cameras are `flight`, and notes."""
    if new.digest == old.digest or not carries_plots(project, old):
        return [], []
    field = Field(project)
    site = field.site if field.bare_soil else new.site
    # The bare soil was aligned to the old build, and is aligned anew.
    bare = [field.files[field.bare_soil.name].key] if field.bare_soil else []
    changes = [project.alignments.remove(key) for key in bare]
    photos = {shot.photo for shot in flight.shots}
    earlier = project.flights[old.name].flight if old.name in project.flights else Flight(())
    photos &= {shot.photo for shot in earlier.shots}
    if len(photos) < 2 or not (_folder(project, old) / REPORT).exists():
        return changes, ["Check that the plots still lie on their rows."]
    before = field.placed(old).shift.of_points(
        _middles(project, old, earlier, photos, field.site.metric)
    )
    after = _middles(project, new, flight, photos, site.metric)
    move = _similarity(before, after)
    middles = np.array([plot.middle for plot in project.plots.values()])
    moved_m = np.linalg.norm(move(middles) - middles, axis=1).max()
    if moved_m < _NOTICED_M:
        return changes, []
    where = f"up to {moved_m:.2f} m from" if site == field.site else "in other coordinates than"
    lies = f"This build lies {where} the one that it replaces"
    if not moves_plots:
        return changes, [f"{lies}, and the plots stayed. Check that they lie on their rows."]
    changes += [project.plots.put(key, _moved(plot, move)) for key, plot in project.plots.items()]
    for key, one in project.exclusions.items():
        changes.append(project.exclusions.put(key, replace(one, area=_moved(one.area, move))))
    return [*changes, project.site.put("", site)], [f"{lies}. The plots were moved with it."]


def _folder(project: Project, survey: SurveyRecord) -> Path:
    return absolute(survey.place, project.folder).parent


def _middles(
    project: Project, survey: SurveyRecord, flight: Flight, photos: set[str], frame: Frame
) -> Floats:
    """The soil in the middle of each photo. The cameras would not do, as a build may tilt them."""
    height_m = read_report(_folder(project, survey)).flying_height_m

    def middle(shot: Shot) -> Floats:
        ray = shot.rays(np.array([shot.lens.width, shot.lens.height]) / 2)
        return shot.center[:2] + ray[:2] * height_m / max(-ray[2], 0.2)

    shots = {shot.photo: shot for shot in flight.shots}
    return flight.frame.convert(np.array([middle(shots[photo]) for photo in sorted(photos)]), frame)


def _similarity(before: Floats, after: Floats) -> Callable[[Floats], Floats]:
    """By least squares, with places as complex numbers."""
    start, end = before.mean(axis=0), after.mean(axis=0)
    ours, theirs = (before - start) @ (1, 1j), (after - end) @ (1, 1j)
    gain = np.vdot(ours, theirs) / np.vdot(ours, ours)
    turn = np.array([[gain.real, gain.imag], [-gain.imag, gain.real]])
    return lambda places: (places - start) @ turn + end


def _moved(plot: Plot, move: Callable[[Floats], Floats]) -> Plot:
    """Its width is as the user typed it, in true metres, and so stays."""
    start, end = map(tuple, move(np.array([plot.start, plot.end])).tolist())
    return replace(plot, start=start, end=end)
