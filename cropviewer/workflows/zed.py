"""Saves frames of a ZED's recording as captures."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, silent
from cropviewer.formats.captures import SVO, add_capture
from cropviewer.formats.zed import NoFrameError, Zed, ZedError
from cropviewer.workflows.rows import Report

CRASHED = "The ZED SDK crashed. The captures that were saved before are whole."


def extract_frames(
    recording: Path,
    out: Path,
    *,
    every: int | None = None,
    frames: Sequence[int] = (),
    progress: Progress = silent,
) -> Report:
    """Each frame, counted from 0, gets a folder in `out` and a row. A damaged one is left out."""
    if (every is None) == (not frames):
        raise InputError("Give either --every N or --frames, as in --frames 0,45,120.")
    if every is not None and every < 1:
        raise InputError("--every must be 1 or more.")
    if recording.suffix.lower() not in SVO:
        raise InputError(f"{recording.name} is not a ZED recording. Give an .svo or .svo2 file.")
    if out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the captures.")
    report, no_gravity = Report(), []
    progress(0, f"Opening {recording.name}")
    with closing(Zed(recording)) as zed:
        if beyond := [frame for frame in frames if not 0 <= frame < zed.frames]:
            raise InputError(
                f"{recording.name} has no frame {beyond[0]}. Choose from 0 to {zed.frames - 1}."
            )
        chosen = range(0, zed.frames, every) if every else sorted(set(frames))
        for done, frame in enumerate(chosen):
            progress(done / len(chosen), "Saving frames")
            try:
                capture = zed.grab(frame_name(recording, frame), frame)
            except NoFrameError as error:
                report.note(str(error), f"Frame {frame} was not saved. ")
                continue
            report.note(zed.warning)
            report.rows.append({"capture": add_capture(out, capture).name, "frame": frame})
            no_gravity += [str(frame)] * (capture.frame.gravity is None)
    if not report.rows:
        raise ZedError(report.problems[0])
    report.note_all("No gravity, and so no angle from vertical, for frame", no_gravity)
    return report


def frame_name(recording: Path, frame: int) -> str:
    return f"{recording.stem.lstrip('.')}_{frame:06}"  # a leading dot would hide it
