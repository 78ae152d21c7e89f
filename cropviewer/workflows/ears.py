"""Measures a folder of captures from files of clicks or masks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from natsort import natsorted

from cropviewer.core.arrays import Mask
from cropviewer.core.capture import CaptureFiles, DepthFrame
from cropviewer.core.ears import HUSKS, EarResult, Prompt
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.progress import Progress, part, silent
from cropviewer.ears.assign import by_table, match_names
from cropviewer.ears.recipes import RECIPES
from cropviewer.formats.captures import find_captures, read_color, read_frame, read_masks
from cropviewer.formats.csv_out import write_csv
from cropviewer.formats.files import check_output
from cropviewer.formats.prompts import read_prompts, read_ties
from cropviewer.learning.cards import read_card, shipped_model
from cropviewer.workflows.clicks import find_sam
from cropviewer.workflows.ear_summary import SUMMARY_COLUMNS, summarise_ears
from cropviewer.workflows.ear_tasks import load_model
from cropviewer.workflows.rows import EAR_COLUMNS, Report, ear_row

if TYPE_CHECKING:
    from cropviewer.ears.model import CompletionModel
    from cropviewer.ears.sam import Sam

# Each ear of a capture, by number: its mask, or why it has none.
Masks = Iterator[tuple[int, Mask | UnmeasurableError]]
MaskSource = Callable[[CaptureFiles, DepthFrame], Masks]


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
    progress: Progress = silent,
) -> Report:
    """Writes a row for each ear. One that cannot be measured has empty values and a flag."""
    if (prompts is None) == (masks is None):
        raise InputError("Give either --prompts FILE or --masks FOLDER.")
    if husk not in HUSKS:
        raise InputError(f"The husk must be husked or in_husk, not {husk}.")
    if by_plot and (not assign or by_plot.resolve() == out.resolve()):
        raise InputError("--by-plot needs --assign TABLE, and a file other than --out.")
    found = {files.name: files for files in find_captures(captures, camera)}
    mask_files = _mask_files(masks) if masks else {}
    model = choose_model(shape, model)
    sources = [path for f in found.values() for path in (f.color, f.depth, f.camera)]
    for output in filter(None, (out, by_plot)):
        check_output(output, [prompts, model, assign, sam, *sources, *mask_files.values()])
    ties = by_table(found, read_ties(assign)) if assign else {}
    wanted: dict[str, MaskSource]
    if prompts:
        clicked = read_prompts(prompts, partial(_known_name, list(found)))
        segmenter = _segmenter(find_sam(sam, part(progress, 0, 0.05)))
        wanted = {name: partial(_clicked, segmenter, ears) for name, ears in clicked.items()}
    else:
        names = match_names(mask_files, found)
        wanted = {names.get(n, n): partial(_drawn, path) for n, path in mask_files.items()}

    report, completer = Report(), load_model(model)
    for done, name in enumerate(wanted):
        progress(0.05 + 0.95 * done / len(wanted), f"Measuring {name}")
        numbers = list(clicked[name]) if prompts else []
        for number, result in _results(found.get(name), name, wanted[name], numbers, completer):
            report.rows.append(ear_row(name, number, ties.get(name), husk, result))
            whole_capture = "bad_capture" in result.flags
            report.note(result.problem, "" if whole_capture else f"{name}, ear {number}: ")
    if not any("length_mm" in row for row in report.rows):
        raise InputError(f"No ear could be measured. {report.problems[0]}")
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
    model: "CompletionModel",
) -> Sequence[tuple[int | None, EarResult]]:
    from cropviewer.ears.measure import measure_ear

    def failed(flag: str, problem: object) -> EarResult:
        return EarResult(None, (flag,), model.id, str(problem))

    try:
        if files is None:
            raise InputError(f"There is no capture named {name}.")
        frame = read_frame(files)
        results = [
            (number, failed(mask.flag, mask))
            if isinstance(mask, UnmeasurableError)
            else (number, measure_ear(frame, mask, model).result)
            for number, mask in masks(files, frame)
        ]
    except InputError as error:
        unmeasured: Sequence[int | None] = numbers or [None]
        return [(number, failed("bad_capture", error)) for number in unmeasured]
    return results or [(1, failed("empty_mask", "The mask is empty."))]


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


def _mask_files(folder: Path) -> dict[str, Path]:
    paths = [p for p in natsorted(folder.rglob("[!.]*"), key=str) if p.suffix.lower() == ".png"]
    if not paths:
        raise InputError(f"{folder} holds no masks. Each is a capture's NAME.png.")
    uses = Counter(path.stem for path in paths)
    return {
        p.stem if uses[p.stem] == 1 else p.relative_to(folder).with_suffix("").as_posix(): p
        for p in paths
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
