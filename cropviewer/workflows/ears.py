"""Measures a folder of captures from files of clicks or masks."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from natsort import natsorted

from cropviewer.core.arrays import Mask
from cropviewer.core.capture import CaptureFiles, DepthFrame
from cropviewer.core.checks import BallResult, BallView, Calipers, ball_diameter_m
from cropviewer.core.ears import HUSKS, EarResult, EarView, Prompt
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.ears.assign import by_table, match_names
from cropviewer.ears.ball import measure_ball
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.calipers import NoUnitError, read_calipers
from cropviewer.formats.captures import find_captures, read_color, read_frame, read_masks
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.prompts import read_prompts, read_ties
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.workflows.checks import Checks
from cropviewer.workflows.clicks import find_sam
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.ear_tasks import load_model, scene_in
from cropviewer.workflows.rows import EAR_COLUMNS, Report

if TYPE_CHECKING:
    from cropviewer.ears.model import CompletionModel
    from cropviewer.ears.sam import Sam

# Each ear of a capture, by number: its mask, or why it has none.
Masks = Iterator[tuple[int, Mask | UnmeasurableError]]
MaskSource = Callable[[CaptureFiles, DepthFrame], Masks]

Balls = Mapping[tuple[str, int], float]  # diameters in millimetres, by capture and number


@dataclass
class EarReport(Report):
    checks: Checks = field(default_factory=Checks)


def measure_ears(
    captures: Path,
    out: Path,
    *,
    prompts: Path | None = None,
    masks: Path | None = None,
    shape: str | None = None,
    camera: Path | None = None,
    model: Path | None = None,
    assign: Path | None = None,
    sam: Path | None = None,
    husk: str = "",
    by_plot: Path | None = None,
    calipers: Path | None = None,
    caliper_unit: str = "",
    apply_calipers: bool = False,
    balls: Balls | None = None,
    apply_ball: bool = False,
    progress: Progress = silent,
) -> EarReport:
    """Writes a row for each ear. One that cannot be measured has empty values and a flag.

    What is clicked or masked as one of the `balls` checks the camera's scale, and gets no row.
    """
    if (prompts is None) == (masks is None):
        raise InputError("Give either --prompts FILE or --masks FOLDER.")
    if husk not in HUSKS:
        raise InputError(f"The husk must be husked or in_husk, not {husk}.")
    if by_plot and (not assign or by_plot.resolve() == out.resolve()):
        raise InputError("--by-plot needs --assign TABLE, and a file other than --out.")
    if (apply_calipers or caliper_unit) and not calipers:
        raise InputError("--apply-calipers and --caliper-unit need --calipers TABLE.")
    if apply_ball and not balls:
        raise InputError("--apply-ball needs --ball CAPTURE:NUMBER:MM.")
    found = {files.name: files for files in find_captures(captures, camera)}
    mask_files = _mask_files(masks, found) if masks else {}
    model = choose_model(shape, model)
    sources = [path for f in found.values() for path in (f.color, f.depth, f.camera)]
    for output in filter(None, (out, by_plot)):
        check_output(
            output, [prompts, model, assign, sam, calipers, *sources, *mask_files.values()]
        )
    ties = by_table(found, read_ties(assign)) if assign else {}
    readings = _readings(calipers, caliper_unit, apply_calipers) if calipers else None
    diameters_m = {
        (_known_name(list(found), name), number): ball_diameter_m(diameter_mm)
        for (name, number), diameter_mm in (balls or {}).items()
    }
    wanted: dict[str, MaskSource]
    if prompts:
        clicked = read_prompts(prompts, partial(_known_name, list(found)))
        segmenter = _segmenter(find_sam(sam, part(progress, 0, 0.05)))
        wanted = {name: partial(_clicked, segmenter, ears) for name, ears in clicked.items()}
    else:
        names = match_names(mask_files, found)
        wanted = {names.get(n, n): partial(_drawn, path) for n, path in mask_files.items()}

    if unmarked := [name for name, _ in diameters_m if name not in wanted]:
        raise InputError(f"A ball is said to be in {unmarked[0]}, which has no clicks or mask.")

    report, completer = EarReport(), load_model(model)
    views, ball_views = [], []
    for done, name in enumerate(wanted):
        progress(0.05 + 0.95 * done / len(wanted), f"Measuring {name}")
        numbers = list(clicked[name]) if prompts else []
        balls_here = {number: m for (capture, number), m in diameters_m.items() if capture == name}
        ears, seen = _results(found.get(name), name, wanted[name], numbers, balls_here, completer)
        ball_views += [BallView(name, balls_here[n], one, apply_ball) for n, one in seen.items()]
        for number, result in ears:
            views.append(EarView(name, number, ties.get(name), husk, result))
            whole_capture = "bad_capture" in result.flags
            report.note(result.problem, "" if whole_capture else f"{name}, ear {number}: ")
    report.checks = Checks(views, readings, ball_views, read_card(model).subject == "round")
    report.rows = [report.checks.row(view) for view in views]
    if views and not any("length_mm" in row for row in report.rows):
        raise InputError(f"No ear could be measured. {report.problems[0]}")
    if apply_ball and not report.checks.applied_scales:
        report.note("The ball supports no correction, so it changed no size.")
    if apply_calipers and not report.checks.corrections:
        report.note("The calipers support no correction, so they changed no size.")
    report.note_all("No clicks or mask for", [name for name in found if name not in wanted])
    report.note_all("No plot for", [name for name in wanted if assign and name not in ties])
    write_csv(out, list(EAR_COLUMNS), report.rows)
    if by_plot:
        write_csv(by_plot, list(SUMMARY_COLUMNS), summarise_ears(report.rows))
    return report


def _results(
    files: CaptureFiles | None,
    name: str,
    masks: MaskSource,
    numbers: Sequence[int],
    balls: Collection[int],
    model: "CompletionModel",
) -> tuple[list[tuple[int | None, EarResult]], dict[int, BallResult]]:
    def failed(flag: str, problem: object) -> EarResult:
        return EarResult(None, (flag,), model.id, str(problem))

    ears: list[tuple[int | None, EarResult]] = []
    seen: dict[int, BallResult] = {}
    try:
        if files is None:
            raise InputError(f"There is no capture named {name}.")
        frame = read_frame(files)
        for number, mask in masks(files, frame):
            if isinstance(mask, UnmeasurableError) and number in balls:
                seen[number] = BallResult(None, problem=str(mask))
            elif isinstance(mask, UnmeasurableError):
                ears.append((number, failed(mask.flag, mask)))
            elif number in balls:
                seen[number] = measure_ball(frame, mask)
            else:
                ears.append((number, scene_in(frame, mask, model).result))
    except InputError as error:
        unmeasured: Sequence[int | None] = numbers or [None]
        ears = [(n, failed("bad_capture", error)) for n in unmeasured if n not in balls]
        return ears, dict.fromkeys(balls, BallResult(None, problem=str(error)))
    if missing := [number for number in balls if number not in seen]:
        # Going on would count the real ball as an ear.
        raise InputError(f"Nothing in {name} has the number {missing[0]}. Give the ball's number.")
    return ears if ears or seen else [(1, failed("empty_mask", "The mask is empty."))], seen


def _readings(path: Path, unit: str, applied: bool) -> Calipers:
    try:
        return replace(read_calipers(path, unit), applied=applied)
    except NoUnitError as error:
        raise InputError(f"{str(error).removesuffix('.')}, with --caliper-unit.") from error


def _clicked(sam: "Sam", ears: dict[int, Prompt], files: CaptureFiles, _: DepthFrame) -> Masks:
    from cropviewer.ears.segment import EncodedPhoto, segment

    pixels = read_color(files)
    photo = EncodedPhoto(sam.embed(pixels, silent), *pixels.shape[:2])
    for number, prompt in ears.items():
        try:
            yield number, segment(sam, photo, prompt)[0].full_mask(photo.height, photo.width)
        except UnmeasurableError as error:
            yield number, error


def _drawn(path: Path, _: CaptureFiles, frame: DepthFrame) -> Masks:
    return read_masks(path, frame.depth_m.shape)


def _mask_files(folder: Path, captures: Iterable[str]) -> dict[str, Path]:
    paths = [p for p in natsorted(folder.rglob("[!.]*"), key=str) if p.suffix.lower() == ".png"]
    if not paths:
        raise InputError(f"{folder} holds no masks. Each is a capture's NAME.png.")
    uses = Counter(path.stem for path in paths)
    places = {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
    named = match_names(places, captures)
    return {
        place if place in named or uses[path.stem] > 1 else path.stem: path
        for place, path in places.items()
    }


def choose_model(shape: str | None, model: Path | None) -> Path:
    if shape is not None and shape not in RECIPES:
        raise InputError(f"The shape must be {' or '.join(RECIPES)}, not {shape}.")
    if model and shape and (subject := read_card(model).subject) != shape:
        raise InputError(f"{model.name} is a model for {subject}, not {shape}.")
    return model or shipped_model(shape or "maize")


def _known_name(names: list[str], typed: str) -> str:
    return typed if typed in names else match_names([typed], names).get(typed, typed)


def _segmenter(weights: Path) -> "Sam":
    from cropviewer.ears.sam import load_sam

    return load_sam(weights)
