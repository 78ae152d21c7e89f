"""Builds a survey from drone photos. Importing this loads neither torch nor pycolmap."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from cropviewer.core.builds import (
    CAMERAS,
    CLOUD,
    ORTHO,
    OUTPUTS,
    SURFACE,
    BuildOptions,
    BuildPlan,
    BuildReport,
    Need,
)
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.formats.photos import OUTPUT_MARK, find_photos, fitted_size, mark_as_output
from cropviewer.formats.poses import write_cameras
from cropviewer.photos.dense import Products, build_dense, estimate_dense
from cropviewer.photos.sfm.controlling import survey_control
from cropviewer.photos.sfm.gps import Fixes, read_fixes
from cropviewer.photos.sfm.ground import levelled
from cropviewer.photos.sfm.marks import check_marks
from cropviewer.photos.sfm.optics import Start, starting_lens
from cropviewer.photos.sfm.pairs import ALL_PAIRS_UP_TO, Pair, choose_pairs
from cropviewer.photos.sfm.placing import ASK_FOR_SCALE, Placement, place
from cropviewer.photos.sfm.roll import Roll, read_roll
from cropviewer.photos.sfm.tying import Order, Tied, tie_photos
from cropviewer.workflows.photo_build_report import write_report

WORK = ".work"  # within the output folder. It may be deleted, at the cost of matching again
_METHOD = 1  # raise it when a change alters what the working files hold
_S_PER_MEGAPIXEL, _S_PER_PAIR_FEATURE, _S_PER_PHOTO_FEATURE = 2.0, 4e-5, 1.5e-4  # of one core
_BYTES_PER_FEATURE = 400


@dataclass(frozen=True)
class _Effort:
    matched_px: int
    features: int
    dense_px: int


_EFFORTS = {"quick": _Effort(1000, 4096, 800), "full": _Effort(2000, 8192, 2000)}
_USUAL = BuildOptions()


def plan_build(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> BuildPlan:
    """What a build would use, need and take. It reads only the photos' tags, and writes nothing."""
    return _Build.of(photos, out, options, progress).plan()


def place_photos(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> Placement:
    """The first half of a build, for a look at the cameras and at the control points' residuals.

    It writes only working files, from which a later call, or `build_survey`, goes on.
    """
    build = _Build.of(photos, out, options, part(progress, 0, 0.02))
    with build.begun():
        return build.place(part(progress, 0.02, 1))


def build_survey(
    photos: Path, out: Path, options: BuildOptions = _USUAL, progress: Progress = silent
) -> BuildReport:
    """Writes the files of `core.builds.OUTPUTS` into `out`, or leaves an earlier build as it was.

    After a stop or a kill, the same call goes on from where it was. This loads torch.
    """
    build = _Build.of(photos, out, options, part(progress, 0, 0.01))
    placing_s, dense_s = build.seconds()
    half = 0.01 + 0.99 * placing_s / (placing_s + dense_s)
    with build.begun():
        return build.finish(build.place(part(progress, 0.01, half)), part(progress, half, 1))


@dataclass(frozen=True)
class _Build:
    roll: Roll
    fixes: Fixes
    start: Start
    options: BuildOptions
    out: Path

    @classmethod
    def of(cls, photos: Path, out: Path, options: BuildOptions, progress: Progress) -> "_Build":
        _check_out(photos, out)
        roll = read_roll(photos, progress)
        fixes = read_fixes(roll.tags)
        check_marks(options, roll)
        if options.control:
            survey_control(options.control, fixes)
        return cls(roll, fixes, starting_lens(roll.usual, options.calibration), options, out)

    @property
    def _effort(self) -> _Effort:
        return _EFFORTS[self.options.quality]

    @property
    def _matched(self) -> tuple[int, int]:
        return fitted_size(self.roll.size, self._effort.matched_px)

    @property
    def _work(self) -> Path:
        return self.out / WORK

    def seconds(self) -> tuple[float, float]:
        """Of one core: to place the photos, and for the rest."""
        (width, height), count = self._matched, len(self.roll.tags)
        features = min(self._effort.features, width * height / 100)
        placing = count * (
            width * height / 1e6 * _S_PER_MEGAPIXEL + features * _S_PER_PHOTO_FEATURE
        )
        placing += len(self._pairs()) * features * _S_PER_PAIR_FEATURE
        return placing, estimate_dense([self.roll.size] * count, self._effort.dense_px).seconds

    def plan(self) -> BuildPlan:
        roll, count = self.roll, len(self.roll.tags)
        disk = estimate_dense([roll.size] * count, self._effort.dense_px).disk_bytes
        disk += count * self._effort.features * _BYTES_PER_FEATURE
        there = next(
            folder for folder in (self._work, *self._work.absolute().parents) if folder.exists()
        )
        free = shutil.disk_usage(there).free
        kept = sum(path.stat().st_size for path in self._work.rglob("*") if path.is_file())
        needs = dict(self._needs())
        refusal = " ".join(needs.values())
        if disk - kept > free:
            refusal = (
                f"The build needs about {disk / 1e9:.2g} GB, and the disk of {self.out} has "
                f"{free / 1e9:.2g} GB free. Free some space, or choose another folder."
            )
        return BuildPlan(
            photos=tuple(roll.tags),
            left_out=roll.left_out,
            camera=roll.usual.camera,
            size=roll.size,
            with_gps=len(self.fixes.places),
            with_rtk=self.fixes.rtk,
            focal_px=round(self.start.lens.fx, 1) if self.start.source else None,
            focal_from=self.start.source,
            recorded_height_m=roll.recorded_height_m,
            date=roll.date,
            seconds=sum(self.seconds()) / min(os.cpu_count() or 1, 8) ** 0.7,
            disk_bytes=disk,
            free_bytes=free,
            needs=tuple(needs),
            refusal=refusal,
            notes=(*roll.notes, *self.fixes.notes, *self.start.notes),
        )

    @contextmanager
    def begun(self) -> Iterator[None]:
        if refusal := self.plan().refusal:
            raise InputError(refusal)
        self._work.mkdir(parents=True, exist_ok=True)
        if not self.roll.folder.resolve().is_relative_to(self.out.resolve()):
            mark_as_output(self.out)
        try:
            with FileLock(self._work / "lock", timeout=0):
                yield
        except Timeout as error:
            raise InputError(f"Another build is writing to {self.out}. Let it finish.") from error

    def place(self, progress: Progress) -> Placement:
        start = replace(self.start, lens=self.start.lens.resized(*self._matched))
        pairs, twice = (
            self._pairs(),
            not self.fixes.places and len(self.roll.tags) > ALL_PAIRS_UP_TO,
        )
        tied = self._tie(start, pairs, part(progress, 0, 0.6 if twice else 0.9))
        if twice and tied.blocks:  # with no GPS, the first block tells which photos are neighbours
            block, _ = levelled(tied.blocks[0], self.roll.tags)
            more = choose_pairs(
                self._in_order(), dict(zip(block.photos, block.centers, strict=True))
            )
            tied = self._tie(start, sorted({*pairs, *more}), part(progress, 0.6, 0.9))
        roll = self.roll.without(tied.damaged)
        return place(tied.blocks, roll, start, self.options, part(progress, 0.9, 1))

    def finish(self, placement: Placement, progress: Progress) -> BuildReport:
        flight, longest_px = placement.flight, self._effort.dense_px
        heights, draft = self._work / "heights", self._work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        for folder in draft, heights:
            folder.mkdir(exist_ok=True)
        products = Products(draft / CLOUD, draft / SURFACE, draft / ORTHO)
        photos = self.roll.folder
        dense = build_dense(flight, photos, placement.ties, products, heights, longest_px, progress)
        notes = (*placement.report.notes, *dense.notes)
        report = replace(placement.report, cloud_points=dense.points, notes=notes)
        write_report(draft, report)
        # It leads to the photos by a relative path, so it is written as deep as it will lie.
        cameras = self.out / f".{CAMERAS}"
        write_cameras(cameras, flight, photos)
        cameras.replace(draft / CAMERAS)
        _publish(draft, self.out)
        for folder in draft, heights:
            shutil.rmtree(folder, ignore_errors=True)
        return report

    def _needs(self) -> Iterator[tuple[Need, str]]:
        options = self.options
        marked = [p for p in options.control.points if p.marks[1:]] if options.control else []
        scaled = bool(self.fixes.places or options.distance or marked[1:])
        if not self.start.source and not (options.flying_height_m and scaled):
            more = "the flying height" if scaled else "both a flying height and a known distance"
            cause = "The photos' tags give no usable focal length, on which heights depend."
            yield "focal_length", f"{cause} Give a camera calibration, or {more}."
        if not (scaled or options.flying_height_m):
            yield (
                "scale",
                f"The photos have no usable GPS, so nothing gives a scale. {ASK_FOR_SCALE}",
            )

    def _in_order(self) -> list[str]:
        tags = self.roll.tags
        timed = all(one.taken for one in tags.values())
        return sorted(tags, key=lambda name: str(tags[name].taken)) if timed else list(tags)

    def _pairs(self) -> list[Pair]:
        return choose_pairs(self._in_order(), self.fixes.places)

    def _tie(self, start: Start, pairs: list[Pair], progress: Progress) -> Tied:
        digests = {name: tags.digest for name, tags in self.roll.tags.items()}
        features = _key(self._matched, self._effort.features)
        database = self._work / f"features-{features}.db"
        blocks = self._work / f"blocks-{_key(features, digests, pairs, start)}.npz"
        order = Order(
            self.roll.folder, digests, pairs, start, self._effort.features, database, blocks
        )
        return tie_photos(order, progress)


def _key(*inputs: object) -> str:
    return hashlib.sha256(repr((_METHOD, inputs)).encode(errors="replace")).hexdigest()[:16]


def _check_out(photos: Path, out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the survey.")
    if out.resolve() == photos.resolve():
        raise InputError(f"{out} is the photos' own folder. Name another, or one inside it.")
    if out.resolve().is_relative_to(photos.resolve()) and not (out / OUTPUT_MARK).exists():
        within = out.resolve().relative_to(photos.resolve())
        if any(Path(name).is_relative_to(within) for name in find_photos(photos)):
            raise InputError(f"{out} holds some of the photos. Name another folder for the survey.")
    for name in OUTPUTS:
        if (out / name).is_dir():
            raise InputError(f"{out / name} is a folder. Move it, or name another for the survey.")


def _publish(draft: Path, out: Path) -> None:
    """All of the files or none: one that is open in another program may refuse to move."""
    earlier, moved = draft / "earlier", []
    earlier.mkdir()
    moves = [(out / name, earlier / name) for name in OUTPUTS if (out / name).exists()]
    try:
        for source, target in moves + [(draft / name, out / name) for name in OUTPUTS]:
            source.replace(target)
            moved.append((source, target))
    except BaseException as error:
        for before, after in reversed(moved):
            after.replace(before)
        if isinstance(error, PermissionError):
            raise InputError(
                f"{out / source.name} cannot be replaced. Close it in other programs, and run the "
                "build again: it will go on from here."
            ) from error
        raise
