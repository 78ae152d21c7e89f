"""Which capture a file of masks, or a typed name, belongs to."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted

from cropviewer.core.errors import InputError
from cropviewer.ears.assign import match_names


def mask_files(folder: Path, captures: Iterable[str]) -> dict[str, Path]:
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


def known_name(names: list[str], typed: str) -> str:
    return typed if typed in names else match_names([typed], names).get(typed, typed)
