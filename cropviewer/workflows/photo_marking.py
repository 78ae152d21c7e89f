"""Helps a user to mark a spot in a flight's photos: which ones to try, and where to look."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cropviewer.core.arrays import Floats
from cropviewer.core.builds import BuildReport, ControlResidual
from cropviewer.core.control import Control, ControlPoint, Mark
from cropviewer.core.errors import InputError
from cropviewer.core.frames import LONGITUDE_LATITUDE, Frame
from cropviewer.core.shots import Flight, Shot
from cropviewer.formats.control_points import read_control, read_ends
from cropviewer.formats.csv_out import write_csv
from cropviewer.photos.sfm.roll import Roll
from cropviewer.project.store import Project
from cropviewer.workflows.photo_build_report import read_report
from cropviewer.workflows.photo_project import Build, survey_of

_PARALLEL = 1e-3  # rays that part by less than about 2.5° do not fix a distance


@dataclass(frozen=True)
class Lead:
    """A photo in which to look for a spot."""

    photo: str
    away_m: float | None = None  # from the camera, along the ground
    expected: tuple[float, float] | None = None  # in its pixels, once the photos are placed


@dataclass(frozen=True)
class Guide:
    """The photos' GPS and, after a build, its cameras, its report and the control that it used."""

    roll: Roll
    flight: Flight = Flight(())
    report: BuildReport | None = None
    used: Control | None = None

    @classmethod
    def of(cls, project: Project, key: str, roll: Roll) -> "Guide":
        survey = survey_of(project, key)
        if survey and survey.name in project.flights and (build := Build.of(project, survey)):
            with suppress(InputError):
                flight, report = project.flights[survey.name].flight, read_report(build.folder)
                return cls(roll, flight, report, build.order.options.control)
        return cls(roll)

    @cached_property
    def fixes(self) -> tuple[Frame, dict[str, Floats]]:
        """East and north, in the photos' UTM zone."""
        fixes = {n: (t.fix.longitude, t.fix.latitude) for n, t in self.roll.tags.items() if t.fix}
        if not fixes:
            return Frame(), {}
        degrees = np.array([*fixes.values()])
        frame = LONGITUDE_LATITUDE.metric(tuple(np.quantile(degrees, 0.5, 0, method="lower")))
        return frame, dict(zip(fixes, LONGITUDE_LATITUDE.convert(degrees, frame), strict=True))

    def residual(self, point: ControlPoint, frame: Frame) -> ControlResidual | None:
        """None if the point has changed since the build."""
        if not (self.report and self.used and self.used.frame == frame):
            return None
        found = (one for one in self.report.control if one.name == point.name)
        return next(found, None) if point in self.used.points else None

    def leads_to_point(self, point: ControlPoint, control: Control) -> list[Lead]:
        if self._shots:
            return self._seeing(self._located(point.marks, self._guess(point, control)))
        return self._near(_converted(point, control.frame, self.fixes[0]))

    def leads_to_marks(self, marks: Sequence[Mark]) -> list[Lead]:
        """For a spot with no coordinates."""
        if self._shots:
            return self._seeing(self._located(marks, None))
        near = [self.fixes[1][mark.photo] for mark in marks[:1] if mark.photo in self.fixes[1]]
        return self._near(next(iter(near), None))

    @cached_property
    def _shots(self) -> dict[str, Shot]:
        return {shot.photo: shot for shot in self.flight.shots if shot.photo in self.roll.tags}

    @cached_property
    def _soil_m(self) -> float:
        flown = float(np.median([shot.center[2] for shot in self.flight.shots]))
        return flown - (self.report.flying_height_m if self.report else 0)

    def _near(self, place: Floats | None) -> list[Lead]:
        fixes = self.fixes[1]
        if place is None:
            return [Lead(photo) for photo in self.roll.tags]
        away = {photo: float(np.linalg.norm(fix - place[:2])) for photo, fix in fixes.items()}
        order = sorted(self.roll.tags, key=lambda photo: away.get(photo, np.inf))
        return [Lead(photo, away.get(photo)) for photo in order]

    def _seeing(self, spot: Floats | None) -> list[Lead]:
        if spot is None:
            return self._near(None)

        def lead(shot: Shot) -> Lead:
            pixel, away = shot.pixels(spot), np.linalg.norm(spot[:2] - shot.center[:2])
            shown = tuple(pixel.tolist()) if shot.lens.shows(pixel) else None
            return Lead(shot.photo, float(away), shown)

        leads = sorted(map(lead, self._shots.values()), key=lambda x: (not x.expected, x.away_m))
        return leads + [Lead(photo) for photo in self.roll.tags if photo not in self._shots]

    def _guess(self, point: ControlPoint, control: Control) -> Floats | None:
        """GPS is metres off, and more so in height. The points marked so far show by how much."""
        frame, misses = self.flight.frame, []
        if (
            not (frame.crs or self.used)
            or (given := _converted(point, control.frame, frame)) is None
        ):
            return None
        for other in control.points:
            met, said = self._met(other.marks), _converted(other, control.frame, frame)
            if met is not None and said is not None:
                misses.append(met - said)
        return given + np.median(misses, axis=0) if misses else np.append(given[:2], self._soil_m)

    def _located(self, marks: Sequence[Mark], guess: Floats | None) -> Floats | None:
        if (met := self._met(marks)) is not None:
            return met
        for start, way in self._rays(marks):
            if way[2] < 0:
                level = self._soil_m if guess is None else guess[2]
                return np.asarray(start + way * (level - start[2]) / way[2])
        return guess

    def _met(self, marks: Sequence[Mark]) -> Floats | None:
        """The place nearest to the marks' rays."""
        rays = self._rays(marks)
        across = np.reshape([np.eye(3) - np.outer(way, way) for _, way in rays], (-1, 3, 3))
        if np.linalg.eigvalsh(across.sum(axis=0))[0] < _PARALLEL:
            return None
        pulls = np.einsum("nij,nj->i", across, [start - rays[0][0] for start, _ in rays])
        return rays[0][0] + np.linalg.solve(across.sum(axis=0), pulls)

    def _rays(self, marks: Sequence[Mark]) -> list[tuple[Floats, Floats]]:
        rays = []
        for mark in marks:
            if shot := self._shots.get(mark.photo):
                way = shot.rays(np.array([mark.x, mark.y]))
                rays.append((np.array(shot.center), way / np.linalg.norm(way)))
        return rays


def open_control(path: Path, roll: Roll) -> Control:
    """With its photos named as the flight names them."""
    control = read_control(path)
    points = (replace(point, marks=_in_roll(point.marks, roll)) for point in control.points)
    return replace(control, points=tuple(points))


def open_ends(path: Path, roll: Roll) -> list[tuple[Mark, ...]]:
    """Of a known distance, with their photos named as the flight names them."""
    return [_in_roll(marks, roll) for marks in read_ends(path)]


def _in_roll(marks: tuple[Mark, ...], roll: Roll) -> tuple[Mark, ...]:
    from cropviewer.photos.sfm.marks import photo_named

    named = (replace(mark, photo=photo_named(mark.photo, roll)) for mark in marks)
    return tuple(mark for mark in named if mark.photo in roll.tags)


def write_ends(path: Path, ends: dict[str, tuple[Mark, ...]]) -> None:
    """As `photos build --ends` takes them."""
    columns = "point", "photo", "pixel_x", "pixel_y"
    rows = ((end, mark.photo, mark.x, mark.y) for end, marks in ends.items() for mark in marks)
    write_csv(path, columns, (dict(zip(columns, row, strict=True)) for row in rows))


def _converted(point: ControlPoint, frame: Frame, into: Frame) -> Floats | None:
    with suppress(InputError):
        [level] = frame.convert(np.array([point.position[:2]]), into)
        if np.isfinite(level).all():
            return np.append(level, point.position[2] * frame.unit_m)
    return None
