"""What answers a click in the window. These run in long-lived workers, which keep what they load.

torch is imported inside the functions, so that the window can name them without loading it.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cropviewer.core.arrays import Picture
from cropviewer.core.capture import CaptureFiles
from cropviewer.core.ears import Prompt
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress
from cropviewer.core.region import Region
from cropviewer.formats.captures import read_color, read_frame
from cropviewer.formats.files import whole_file

if TYPE_CHECKING:
    from cropviewer.ears.sam import Sam
    from cropviewer.ears.segment import EncodedPhoto

_KEPT_EMBEDDINGS = 60  # of 8 MB each


@dataclass(frozen=True)
class Photo:
    pixels: Picture
    problem: str  # why nothing in it can be measured


def load_photo(files: CaptureFiles) -> Photo:
    pixels = read_color(files)
    try:
        read_frame(files)
    except InputError as error:
        return Photo(pixels, str(error))
    return Photo(pixels, "")


def find_sam(checkpoint: Path | None, progress: Progress) -> Path:
    """The weights to use: the user's checkpoint, or SAM 2.1, downloaded if need be."""
    from cropviewer.ears.sam_download import download_sam

    if checkpoint and not checkpoint.is_file():
        raise InputError(f"The SAM checkpoint {checkpoint} is missing. Choose it again.")
    return checkpoint or download_sam(progress)


def embedding_path(cache: Path, weights: Path, photo_digest: str) -> Path:
    status = weights.stat()
    key = f"{weights}:{status.st_size}:{status.st_mtime_ns}:{photo_digest}"
    return cache / "embeddings" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.safetensors"


def preload() -> None:
    """Does the slow imports while SAM's weights are still being found."""
    from transformers import Sam2Model  # noqa: F401

    from cropviewer.ears import measure, segment  # noqa: F401


def warm_up(weights: Path) -> str:
    """Loads SAM, and returns the name of the device that it runs on."""
    from cropviewer.learning.devices import best_device

    kept_sam(weights)
    return "GPU" if best_device().type == "cuda" else "CPU"


def encode_photo(weights: Path, files: CaptureFiles, path: Path, progress: Progress) -> None:
    import torch
    from safetensors.torch import save

    if path.exists():
        path.touch()
        return
    pixels = read_color(files)
    embedding = kept_sam(weights).embed(pixels, progress)
    stored = {name: level.half().contiguous().cpu() for name, level in embedding.items()}
    with whole_file(path) as draft:
        draft.write_bytes(save({**stored, "size": torch.tensor(pixels.shape[:2])}))
    # Only our own names: in another person's project, the folder could be a link to anywhere.
    ours = path.parent.glob("[0-9a-f]" * 32 + ".safetensors")
    for old in sorted(ours, key=lambda p: -p.stat().st_mtime)[_KEPT_EMBEDDINGS:]:
        with suppress(OSError):
            old.unlink()


def load_embedding(path: Path) -> None:
    """Gets ready for the first click on a photo."""
    kept_embedding(path)


def find_masks(weights: Path, path: Path, prompt: Prompt) -> list[Region]:
    from cropviewer.ears.segment import segment

    return segment(kept_sam(weights), kept_embedding(path), prompt)


def kept_sam(weights: Path) -> "Sam":
    return _sam(weights.absolute(), weights.stat().st_mtime_ns)


@lru_cache(1)
def _sam(weights: Path, written: int) -> "Sam":
    from cropviewer.ears.sam import load_sam

    return load_sam(weights)


@lru_cache(3)
def kept_embedding(path: Path) -> "EncodedPhoto":
    from safetensors.torch import load_file

    from cropviewer.ears.segment import EncodedPhoto
    from cropviewer.learning.devices import best_device

    stored = load_file(path)
    height, width = stored.pop("size").tolist()
    embedding = {name: level.to(best_device()).float() for name, level in stored.items()}
    return EncodedPhoto(embedding, height, width)
