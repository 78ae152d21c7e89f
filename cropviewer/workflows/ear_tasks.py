"""Measures a project's ears. torch loads only when one of these runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.capture import CaptureFiles, DepthFrame
from cropviewer.core.ears import EarResult, EarScene
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress
from cropviewer.core.region import Region
from cropviewer.formats.captures import read_frame
from cropviewer.learning.cards import read_card

if TYPE_CHECKING:
    from cropviewer.ears.model import CompletionModel


@dataclass(frozen=True)
class EarTask:
    key: str  # names everything that affects the result
    files: CaptureFiles
    capture_digest: str
    mask: Region
    model: Path
    photo_changed: bool = False


def ear_scene(task: EarTask) -> EarScene:
    from cropviewer.ears.measure import measure_ear

    model = load_model(task.model)
    if task.photo_changed:
        problem = "The photo was replaced after this ear was marked."
        return EarScene(EarResult(None, ("photo_changed",), model.id, problem))
    try:
        frame = _frame(task.files, task.capture_digest)
    except InputError as error:
        return EarScene(EarResult(None, ("bad_capture",), model.id, str(error)))
    return measure_ear(frame, task.mask.full_mask(*frame.depth_m.shape[:2]), model)


def run_ear_tasks(tasks: Sequence[EarTask], progress: Progress) -> dict[str, EarResult]:
    results = {}
    for done, task in enumerate(tasks):
        progress(done / len(tasks), "Measuring ears")
        results[task.key] = ear_scene(task).result
    return results


def load_model(path: Path) -> "CompletionModel":
    return _model(path, read_card(path).digest)


@lru_cache(2)
def _model(path: Path, digest: str) -> "CompletionModel":
    from cropviewer.ears.model import CompletionModel

    return CompletionModel.load(path)


@lru_cache(2)
def _frame(files: CaptureFiles, digest: str) -> DepthFrame:
    return read_frame(files)
