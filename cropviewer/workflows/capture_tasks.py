"""Measures the ears and balls of one capture, from its clicks or its file of masks."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.arrays import Mask
from cropviewer.core.capture import CaptureFiles, DepthFrame
from cropviewer.core.checks import BallResult
from cropviewer.core.ears import EarResult, Prompt
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.progress import Progress, silent
from cropviewer.ears.ball import measure_ball
from cropviewer.formats.captures import read_color, read_frame, read_masks
from cropviewer.workflows.clicks import kept_sam
from cropviewer.workflows.ear_tasks import load_model, scene_in

if TYPE_CHECKING:
    from cropviewer.ears.sam import Sam

# Each ear of a capture, by number: its mask, or why it has none.
_Masks = Iterator[tuple[int, Mask | UnmeasurableError]]
_MaskSource = Callable[[CaptureFiles, DepthFrame], _Masks]


@dataclass(frozen=True)
class Clicked:
    sam: Path
    prompts: Mapping[int, Prompt]


@dataclass(frozen=True)
class CaptureTask:
    name: str
    files: CaptureFiles | None  # None where the name is of no capture
    marks: Clicked | Path  # or the file of its masks
    balls: Collection[int]  # the numbers that are no ears
    model: Path


@dataclass(frozen=True)
class CaptureResults:
    ears: list[tuple[int | None, EarResult]]
    balls: dict[int, BallResult]


def measure_capture(task: CaptureTask, progress: Progress) -> CaptureResults:
    """A bad capture gives flagged ears. A bad model fails, as it would for every capture."""
    progress(0, f"Measuring {task.name}")
    model, masks = load_model(task.model), _source(task.marks)

    def failed(flag: str, problem: object) -> EarResult:
        return EarResult(None, (flag,), model.id, str(problem))

    ears: list[tuple[int | None, EarResult]] = []
    balls: dict[int, BallResult] = {}
    try:
        if task.files is None:
            raise InputError(f"There is no capture named {task.name}.")
        frame = read_frame(task.files)
        for number, mask in masks(task.files, frame):
            if isinstance(mask, UnmeasurableError) and number in task.balls:
                balls[number] = BallResult(None, problem=str(mask))
            elif isinstance(mask, UnmeasurableError):
                ears.append((number, failed(mask.flag, mask)))
            elif number in task.balls:
                balls[number] = measure_ball(frame, mask)
            else:
                ears.append((number, scene_in(frame, mask, model).result))
    except InputError as error:
        numbers = task.marks.prompts if isinstance(task.marks, Clicked) else [None]
        ears = [(n, failed("bad_capture", error)) for n in numbers if n not in task.balls]
        return CaptureResults(ears, dict.fromkeys(task.balls, BallResult(None, problem=str(error))))
    if missing := [number for number in task.balls if number not in balls]:
        # Going on would count the real ball as an ear.
        raise InputError(
            f"Nothing in {task.name} has the number {missing[0]}. Give the ball's number."
        )
    if not ears and not balls:
        ears = [(1, failed("empty_mask", "The mask is empty."))]
    return CaptureResults(ears, balls)


def _source(marks: Clicked | Path) -> _MaskSource:
    if isinstance(marks, Clicked):
        return partial(_segmented, kept_sam(marks.sam), marks.prompts)
    return lambda _, frame: read_masks(marks, frame.depth_m.shape)


def _segmented(
    sam: "Sam", prompts: Mapping[int, Prompt], files: CaptureFiles, _: DepthFrame
) -> _Masks:
    from cropviewer.ears.segment import EncodedPhoto, segment

    pixels = read_color(files)
    photo = EncodedPhoto(sam.embed(pixels, silent), *pixels.shape[:2])
    for number, prompt in prompts.items():
        try:
            yield number, segment(sam, photo, prompt)[0].full_mask(photo.height, photo.width)
        except UnmeasurableError as error:
            yield number, error
