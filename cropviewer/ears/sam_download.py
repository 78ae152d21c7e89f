"""Gets SAM 2.1's weights, once."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from cropviewer.core.errors import CancelledError, CropviewerError, explain
from cropviewer.core.progress import Progress

REPOSITORY = "facebook/sam2.1-hiera-tiny"
_SIZE_MB = 156
_FILES = "config.json", "model.safetensors"


def downloaded_sam() -> Path | None:
    """The folder that holds SAM 2.1, if it has been downloaded whole."""
    paths = [try_to_load_from_cache(REPOSITORY, name) for name in _FILES]
    return Path(str(paths[0])).parent if all(isinstance(p, str) for p in paths) else None


def download_sam(progress: Progress) -> Path:
    if folder := downloaded_sam():
        return folder
    doing = f"Downloading SAM 2.1 ({_SIZE_MB} MB, once)"

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(min(self.n / 1e6 / _SIZE_MB, 1), doing)

    progress(0, doing)
    try:
        paths = [hf_hub_download(REPOSITORY, name, tqdm_class=Bar) for name in _FILES]
    except CancelledError:
        raise
    except Exception as error:  # the hub passes on its HTTP client's errors, whatever they are
        cause = explain(error) if getattr(error, "errno", None) else "Check the connection."
        raise CropviewerError(
            f"SAM 2.1 could not be downloaded from huggingface.co. {cause} "
            "Masks drawn with the brush, or given as files, work without it."
        ) from error
    return Path(paths[0]).parent
