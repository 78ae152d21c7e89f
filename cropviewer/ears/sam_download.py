"""Gets SAM 2.1's weights, once: from the hub, or from a folder that was carried here."""

import hashlib
import io
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from cropviewer.core.errors import CancelledError, CropviewerError, InputError, explain
from cropviewer.core.progress import Progress
from cropviewer.formats.files import copy_all

NAME = "sam2.1-hiera-tiny"
REPOSITORY = f"facebook/{NAME}"
# One revision, so that every computer draws the same masks, and a copy can be known by its content.
_REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
_SHA256 = {
    "config.json": "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
    "model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
}
_SIZE_MB = 156


def sam_folder() -> Path:
    """Its place in the Hugging Face cache."""
    repository = f"models--{REPOSITORY.replace('/', '--')}"
    return Path(constants.HF_HUB_CACHE, repository, "snapshots", _REVISION)


def holds_sam(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _SHA256)


def damaged_files(folder: Path) -> list[Path]:
    """Those of SAM's files that are there, with other content than was published."""
    present = (folder / name for name in _SHA256 if (folder / name).is_file())
    return [path for path in present if _sha256(path) != _SHA256[path.name]]


def discard_damaged() -> None:
    for path in damaged_files(sam_folder()):
        path.resolve().unlink()  # the hub's cache links to a file that it would use again
        path.unlink(missing_ok=True)


def copy_sam(source: Path, target: Path) -> None:
    """Both ends are checked, since either may be a worn stick."""
    if damaged := damaged_files(source):
        raise InputError(f"{damaged[0]} is damaged, or is not SAM 2.1's. Copy it again.")
    copy_all([source / name for name in _SHA256], target)
    if damaged := damaged_files(target):
        for path in damaged:
            path.unlink()
        raise CropviewerError(f"The copy in {target} came out damaged. Check that drive.")


def download_sam(progress: Progress) -> Path:
    """The folder that holds it. The network is not touched once it is there."""
    if not holds_sam(folder := sam_folder()):
        _download(progress)
        discard_damaged()
        if not holds_sam(folder):
            raise CropviewerError("SAM 2.1 arrived damaged. Check the connection, and try again.")
    return folder


def _download(progress: Progress) -> None:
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
        # With no network this fails at once, where a download would keep trying.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, "config.json", revision=_REVISION))
        for name in _SHA256:
            hf_hub_download(REPOSITORY, name, revision=_REVISION, tqdm_class=Bar)
    except CancelledError:
        raise
    except Exception as error:  # the hub passes on its HTTP client's errors, whatever they are
        cause = explain(error) if getattr(error, "errno", None) else "Check the connection."
        raise CropviewerError(
            f"SAM 2.1 could not be downloaded from huggingface.co. {cause} Offline, bring it in a "
            "folder: see the Help menu, or `cropviewer fetch --help`. Masks drawn with the brush, "
            "or given as files, work without it."
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
