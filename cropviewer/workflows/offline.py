"""Readies a computer for work with no network. SAM 2.1 is all that the package does not hold."""

from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress, part, silent


def fetch_weights(
    source: Path | None = None, copy_to: Path | None = None, progress: Progress = silent
) -> Path:
    """Puts SAM 2.1 on this computer, checks its content, and returns its folder.

    It is downloaded if need be, or taken from `source`: a folder that was another computer's
    `copy_to`. With `copy_to`, the copy's folder is returned.
    """
    from cropviewer.ears import sam_download as sam

    if copy_to and copy_to.is_file():
        raise InputError(f"{copy_to} is a file. Name a folder for the copy.")
    progress(0, "Checking SAM 2.1")
    if source:
        if not (carried := next(filter(sam.holds_sam, (source / sam.NAME, source)), None)):
            raise InputError(
                f"{source} holds no {sam.NAME} folder, or only part of one. "
                "Make it with `cropviewer fetch --to FOLDER` on a computer that is online."
            )
        sam.copy_sam(carried, sam.sam_folder())
    else:
        sam.discard_damaged()
    folder = sam.download_sam(part(progress, 0, 0.9))
    if not copy_to:
        return folder
    progress(0.9, "Copying SAM 2.1")
    sam.copy_sam(folder, copy_to / sam.NAME)
    return copy_to / sam.NAME
