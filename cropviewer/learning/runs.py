"""A training run that has not ended: what was asked for, and how far it came."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Curves
from cropviewer.formats.files import whole_file

CHECKPOINT = "checkpoint.safetensors"
CURVES = TypeAdapter(Curves)
_WORD = re.compile(r"[\w +-]*")  # an option may become part of a file's name


@dataclass(frozen=True)
class Order:
    """A call of a training workflow, as plain data."""

    workflow: str
    title: str
    options: dict[str, bool | int | float | str | None]
    paths: dict[str, Path]  # among them `out`; those inside the project are relative to it

    def arguments(self, project: Path) -> dict[str, Any]:
        """A project may be another person's, so a run writes only to its models and its cache."""
        out, work = (self.paths.get(name, Path()) for name in ("out", "work"))
        words = (value for value in self.options.values() if isinstance(value, str))
        if not (
            _is_in(out, "models") and _is_in(work, "cache") and all(map(_WORD.fullmatch, words))
        ):
            raise InputError("This training would write outside its project. Discard it.")
        return self.options | {name: project / path for name, path in self.paths.items()}


def _is_in(path: Path, folder: str) -> bool:
    return path.parent == Path(folder) and path.name != ".."


_ORDER = TypeAdapter(Order)


@dataclass(frozen=True)
class Run:
    folder: Path

    def begin(self, order: Order) -> None:
        self.discard()
        with whole_file(self.folder / "order.json") as draft:
            draft.write_bytes(_ORDER.dump_json(order, indent=2))

    def discard(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    @property
    def order(self) -> Order | None:
        try:
            return _ORDER.validate_json((self.folder / "order.json").read_bytes())
        except (OSError, ValidationError):
            return None

    @property
    def curves(self) -> Curves | None:
        """As of the checkpoint, if there is one."""
        try:
            with safe_open(self.folder / CHECKPOINT, "numpy") as file:
                return CURVES.validate_json((file.metadata() or {}).get("curves", ""))
        except (OSError, SafetensorError, ValidationError):
            return None


def usual_work() -> Path:
    """Where examples and checkpoints are kept."""
    return user_cache_path("cropviewer") / "training"


def how_it_ended(curves: Curves) -> list[str]:
    notes = []
    if curves.step < curves.steps:
        notes.append(f"Training was stopped after {curves.step:,} of {curves.steps:,} steps.")
    if curves.best.step == 0:
        notes.append("No step improved on the weights that it started with, so those were kept.")
    return notes
