"""Measures a project's ears and reference balls. torch loads only when an ear is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.arrays import Mask
from cropviewer.core.capture import CaptureFiles, DepthFrame
from cropviewer.core.checks import BallResult
from cropviewer.core.ears import EarResult, EarScene
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress
from cropviewer.core.region import Region
from cropviewer.formats.captures import read_frame
from cropviewer.learning.cards import read_card
from cropviewer.parallel.pieces import NETWORKS
from cropviewer.parallel.spreading import spread
from cropviewer.project.sources import Originals

if TYPE_CHECKING:
    from cropviewer.ears.model import CompletionModel

_EARS_A_PIECE = 25


@dataclass(frozen=True)
class EarTask:
    key: str  # names everything that affects the result
    files: CaptureFiles
    capture_digest: str
    mask: Region
    model: Path
    photo_changed: bool = False
    originals: Originals = Originals()


def ear_scene(task: EarTask) -> EarScene:
    model = load_model(task.model)
    if task.photo_changed:
        problem = "The photo was replaced after this ear was marked."
        return EarScene(EarResult(None, ("photo_changed",), model.id, problem))
    try:
        frame = _frame(task.files, task.capture_digest, task.originals)
    except InputError as error:
        return EarScene(EarResult(None, ("bad_capture",), model.id, str(error)))
    return scene_in(frame, task.mask.full_mask(*frame.depth_m.shape[:2]), model)


def scene_in(frame: DepthFrame, mask: Mask, model: "CompletionModel") -> EarScene:
    """The result names its camera, since a correction holds for one camera only."""
    from cropviewer.ears.measure import measure_ear

    scene = measure_ear(frame, mask, model)
    return replace(scene, result=replace(scene.result, camera=frame.intrinsics))


def run_ear_tasks(tasks: Sequence[EarTask], progress: Progress) -> dict[str, EarResult]:
    runs = [tasks[at : at + _EARS_A_PIECE] for at in range(0, len(tasks), _EARS_A_PIECE)]
    found = spread([partial(_measure, run) for run in runs], NETWORKS, "Measuring ears", progress)
    return {key: result for some in found for key, result in some.items()}


def _measure(tasks: Sequence[EarTask], progress: Progress) -> dict[str, EarResult]:
    results = {}
    for done, task in enumerate(tasks):
        progress(done / len(tasks), "Measuring ears")
        results[task.key] = ear_scene(task).result
    return results


def run_ball_tasks(tasks: Sequence[EarTask], progress: Progress) -> dict[str, BallResult]:
    progress(0, "Measuring the reference ball")
    return {task.key: _ball(task) for task in tasks}


def _ball(task: EarTask) -> BallResult:
    from cropviewer.ears.ball import measure_ball

    if task.photo_changed:
        problem = "The photo was replaced after this ball was marked."
        return BallResult(None, flags=("photo_changed",), problem=problem)
    try:
        frame = _frame(task.files, task.capture_digest, task.originals)
    except InputError as error:
        return BallResult(None, flags=("bad_capture",), problem=str(error))
    return measure_ball(frame, task.mask.full_mask(*frame.depth_m.shape[:2]))


def load_model(path: Path) -> "CompletionModel":
    return _model(path, read_card(path).digest)


@lru_cache(2)
def _model(path: Path, digest: str) -> "CompletionModel":
    from cropviewer.ears.model import CompletionModel

    return CompletionModel.load(path)


@lru_cache(2)
def _frame(files: CaptureFiles, digest: str, originals: Originals) -> DepthFrame:
    frame = read_frame(files)
    originals.check()
    return frame
