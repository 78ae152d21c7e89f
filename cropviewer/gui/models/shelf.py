"""The model files that a project can use: those that are shipped, and its own."""

import hashlib
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.formats.files import check_output, whole_file
from cropviewer.gui.session import Session
from cropviewer.learning.cards import SUFFIX, Card, read_card, read_weights


def own_models(session: Session) -> list[Path]:
    return sorted(session.project.models.glob(f"[!.]*{SUFFIX}"))


def read_cards(session: Session, shipped: Iterable[Path]) -> dict[Path, Card]:
    """A file that cannot be read is told of, and left out."""
    cards = {}
    for path in [*shipped, *own_models(session)]:
        with session.guarded():
            cards[path] = read_card(path)
    return cards


def copy_in(path: Path, folder: Path, kinds: Collection[str]) -> Path:
    """The copy is named after its content, so that it replaces no other model."""
    card = read_card(path)
    if (kind := card.subject) not in kinds:
        raise InputError(
            f"{path.name} measures {kind}, which this cropviewer does not. Update cropviewer."
        )
    read_weights(path, card)  # a damaged one is refused now, and not when it is used
    if path.resolve().parent == folder:
        return path.resolve()
    copy = folder / f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}{SUFFIX}"
    copy_out(path, copy)
    return copy


def copy_out(path: Path, out: Path, inputs: Iterable[Path] = ()) -> None:
    """The card is inside the file, so that is all that there is to copy."""
    if out.suffix != SUFFIX:
        raise InputError(f"The model's file name must end in {SUFFIX}.")
    check_output(out, inputs)
    with whole_file(out) as draft:
        shutil.copyfile(path, draft)
