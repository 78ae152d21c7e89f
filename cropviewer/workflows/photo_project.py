"""Surveys that a project builds from photos.

Each flight has a folder in data/. All of its builds share working files there, so they go on from
each other. A finished one gets a folder to itself, so that replacing it can be undone.
"""

import itertools
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cropviewer.core.builds import CAMERAS, CLOUD, OUTPUTS, BuildOptions, BuildPlan, BuildReport
from cropviewer.core.errors import InputError
from cropviewer.core.lai import Sensing
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Flight
from cropviewer.formats.captures import CAMERA_FILE, pictures_in
from cropviewer.formats.photo_tags import read_tags
from cropviewer.formats.photos import PHOTO_SUFFIXES, mark_as_output
from cropviewer.formats.poses import read_flight
from cropviewer.photos.sfm.roll import FEWEST_PHOTOS, Roll, read_roll
from cropviewer.project.edits import Edit
from cropviewer.project.mark_edits import renamed
from cropviewer.project.photo_edits import put_flight
from cropviewer.project.photo_sets import BuildOrder, PhotoSet
from cropviewer.project.records import SurveyRecord
from cropviewer.project.sources import absolute, relative
from cropviewer.project.store import Project
from cropviewer.project.tables import Change
from cropviewer.workflows.photo_build_report import read_report
from cropviewer.workflows.photo_rebuilds import carry_over
from cropviewer.workflows.survey_imports import read_survey

_WORKSHOP = "work"
_NEW = "0"  # stands for the key of a flight that has none yet
_BUILD = re.compile(r"data/flights/(\d+)/build-(\d+)/[^/]+")
_CAMERAS_OWN = re.compile(r"images?|photos?|dcim|\d{3}[a-z_]{5}", re.IGNORECASE)  # as 100MEDIA


@dataclass(frozen=True)
class Found:
    """A folder of photos, and what each quality of build would take."""

    roll: Roll
    plans: dict[str, BuildPlan]


@dataclass(frozen=True)
class Build:
    """One order for one flight, apart from the project's database."""

    home: Path
    key: str
    number: int
    photo_set: PhotoSet

    @classmethod
    def latest(cls, project: Project, key: str) -> "Build":
        return cls(
            project.folder, key, len(project.photo_sets[key].orders), project.photo_sets[key]
        )

    @classmethod
    def of(cls, project: Project, survey: SurveyRecord) -> "Build | None":
        """The one that made the survey, if this project did."""
        found = _BUILD.fullmatch(survey.place)
        if not (found and (photo_set := project.photo_sets.get(found[1]))):
            return None
        return cls(project.folder, found[1], int(found[2]), photo_set)

    @property
    def order(self) -> BuildOrder:
        return self.photo_set.orders[self.number - 1]

    @property
    def photos(self) -> Path:
        return absolute(self.photo_set.photos, self.home)

    @property
    def folder(self) -> Path:
        return _workshop(self.home, self.key).with_name(f"build-{self.number}")


@dataclass(frozen=True)
class Built:
    survey: SurveyRecord
    flight: Flight
    report: BuildReport


def is_flight(folder: Path) -> bool:
    """Rather than colour and depth under names that we do not know. It opens a few files."""
    if not folder.is_dir() or (folder / CAMERA_FILE).exists():
        return False
    pictures, tags = sorted(pictures_in(folder), key=lambda path: (path.suffix, path)), []
    if any(path.suffix.lower() not in PHOTO_SUFFIXES for path in pictures):
        return False
    for path in {*pictures[:3], *pictures[-3:]}:
        with suppress(InputError):
            tags.append(read_tags(folder / path))
    # Depth has one band. So have a multispectral camera's photos, but they have GPS too.
    return len(pictures) >= FEWEST_PHOTOS and bool(tags) and all(t.fix or not t.grey for t in tags)


def look_at(home: Path, photos: Path, progress: Progress) -> Found:
    roll, plans = read_roll(photos, part(progress, 0, 0.8)), dict[str, BuildPlan]()
    for options in BuildOptions("full"), BuildOptions("quick"):
        plans[options.quality] = plan_order(home, _NEW, photos, options, part(progress, 0.8, 0.8))
    return Found(roll, plans)


def plan_order(
    home: Path, key: str, photos: Path, options: BuildOptions, progress: Progress
) -> BuildPlan:
    from cropviewer.workflows.photo_build import plan_build

    return plan_build(photos, _workshop(home, key), options, progress)


def note_photos(project: Project, found: Found) -> tuple[str, list[Change]]:
    """The flight's key. One that is known keeps it, and its marks, wherever its photos are now."""
    sets, digests = project.photo_sets, _digests(found.roll)
    place = relative(found.roll.folder, project.folder)
    for key, known in sets.items():
        if _same_flight(known.digests, digests):
            changes = [sets.put(key, replace(known, photos=place, digests=digests))]
            if marks := project.photo_marks.get(key):
                now = {digest: name for name, digest in digests.items()}
                names = {name: now[one] for name, one in known.digests.items() if one in now}
                changes.append(project.photo_marks.put(key, renamed(marks, names)))
            return key, changes
    key = str(len(sets) + 1)
    return key, [sets.put(key, PhotoSet(place, digests))]


def survey_of(project: Project, key: str) -> SurveyRecord | None:
    """That which the flight's next build replaces."""
    builds = ((survey, Build.of(project, survey)) for survey in project.surveys.values())
    return next((survey for survey, build in builds if build and build.key == key), None)


def propose_name(project: Project, found: Found) -> str:
    folder = found.roll.folder
    names = (one.name for one in (folder, *folder.parents) if not _CAMERAS_OWN.fullmatch(one.name))
    name = next(names) or "flight"
    dated = [f"{name} {found.roll.date}"] if found.roll.date else []
    return _unused(project, name, *dated)


def begin_build(project: Project, key: str, order: BuildOrder) -> Change:
    known, old = project.photo_sets[key], survey_of(project, key)
    if not order.name:
        raise InputError("Give the survey a name.")
    if order.name in project.surveys and project.surveys[order.name] is not old:
        raise InputError(f"There is already a survey called {order.name}. Give another name.")
    begun = replace(known, orders=(*known.orders, order), unfinished=True)
    return project.photo_sets.put(key, begun)


def end_build(project: Project, key: str) -> Change:
    return project.photo_sets.put(key, replace(project.photo_sets[key], unfinished=False))


def run_build(build: Build, progress: Progress) -> Built:
    """Goes on from wherever an earlier call stopped. This loads torch."""
    from cropviewer.workflows.photo_build import build_survey

    if not build.folder.exists():
        there = _digests(read_roll(build.photos, part(progress, 0, 0)))
        if not _same_flight(build.photo_set.digests, there):
            raise InputError(
                f"{build.photos} now holds other photos. Drop the folder that has this flight's."
            )
        workshop = _workshop(build.home, build.key)
        build_survey(build.photos, workshop, build.order.options, progress)
        draft = workshop / "finished"
        mark_as_output(draft)
        for name in OUTPUTS:
            (workshop / name).replace(draft / name)
        draft.rename(build.folder)
    survey = read_survey(build.home, build.folder / CLOUD, [])
    return Built(survey, read_flight(build.folder / CAMERAS), read_report(build.folder))


def put_built(project: Project, build: Build, built: Built) -> tuple[Edit, str, list[str]]:
    """The step that brings the survey in, its name, and notes on the one that it replaces."""
    old, order = survey_of(project, build.key), build.order
    name = old.name if old else _unused(project, order.name)
    survey = replace(built.survey, name=name, date=order.date, sensing=Sensing("photos"))
    cameras = put_flight(project, survey, built.flight, build.photos).changes
    carried, notes = list[Change](), list[str]()
    if old:
        carried, notes = carry_over(project, old, survey, built.flight, bool(order.moves_plots))
    changes = project.surveys.put(name, survey), *cameras, *carried, *_truths(project, build, name)
    return Edit(f"build {name}", changes), name, notes


def discard_work(build: Build) -> None:
    """Of one that is given up. The photos, their marks and any earlier survey stay."""
    for folder in _workshop(build.home, build.key), build.folder:
        shutil.rmtree(folder, ignore_errors=True)


def discard_replaced(project: Project) -> None:
    """Deletes the builds that another of the same flight replaced. No undo may lead to them."""
    builds = [b for survey in project.surveys.values() if (b := Build.of(project, survey))]
    kept = {b.folder for b in builds}
    kept |= {Build.latest(project, b.key).folder for b in builds if b.photo_set.unfinished}
    for build in builds:
        for folder in set(build.folder.parent.glob("build-*")) - kept:
            shutil.rmtree(folder, ignore_errors=True)


def _truths(project: Project, build: Build, name: str) -> list[Change]:
    """What is known of a simulated flight's plots holds for the survey that is built from it."""
    flown = {n for n, one in project.flights.items() if one.photos == build.photo_set.photos}
    return [
        project.truths.put(f"{name}/{key.rpartition('/')[2]}", replace(truth, seen_in=name))
        for key, truth in project.truths.items()
        if truth.seen_in in flown - {name}
    ]


def _workshop(home: Path, key: str) -> Path:
    if not key.isdecimal():  # in another person's project, it could lead anywhere
        raise InputError("This project's record of the flight is damaged. Build in a new project.")
    return home / "data" / "flights" / key / _WORKSHOP


def _digests(roll: Roll) -> dict[str, str]:
    return {name: tags.digest for name, tags in roll.tags.items()}


def _same_flight(known: Mapping[str, str], found: Mapping[str, str]) -> bool:
    return 2 * len({*known.values()} & {*found.values()}) > max(len(known), len(found))


def _unused(project: Project, *names: str) -> str:
    numbered = (f"{names[-1]} ({count})" for count in itertools.count(2))
    return next(name for name in itertools.chain(names, numbered) if name not in project.surveys)
