"""The user's own ears as whole shapes, and their division into training, validation and test."""

import hashlib
import json
from collections.abc import Collection as Names
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from cropviewer.ears.closing import body_of
from cropviewer.ears.shapes import Shape
from cropviewer.formats.files import whole_file
from cropviewer.simulate.bodies import Body

_HELD_OUT = 0.2  # for validation, and as much again for the test


@dataclass(frozen=True)
class Specimen:
    """All that may be one physical ear. It is never divided among the splits."""

    name: str
    bodies: tuple[Body, ...]  # one for each view or scan


@dataclass(frozen=True)
class Collection:
    specimens: tuple[Specimen, ...]
    source: str  # in words
    notes: tuple[str, ...] = ()  # what was left out and why

    @property
    def lengths_m(self) -> tuple[float, float]:
        lengths = [body.length_m for specimen in self.specimens for body in specimen.bodies]
        return min(lengths), max(lengths)

    def split(self, seed: int, known: Names[str] = ()) -> dict[str, tuple[Specimen, ...]]:
        """Those that are `known` to an earlier model are the last to be held out."""

        def rank(specimen: Specimen) -> tuple[bool, bytes]:
            return specimen.name in known, hashlib.sha256(
                f"{seed} {specimen.name}".encode()
            ).digest()

        order = tuple(sorted(self.specimens, key=rank))
        held = max(1, round(_HELD_OUT * len(order)))
        return {
            "test": order[:held],
            "validation": order[held : 2 * held],
            "train": order[2 * held :],
        }

    def save(self, path: Path) -> None:
        rings = {
            str(number): np.stack([body.rings for body in specimen.bodies])
            for number, specimen in enumerate(self.specimens)
        }
        words = [specimen.name for specimen in self.specimens], self.source, self.notes
        with whole_file(path) as draft:
            save_file(rings, draft, {"words": json.dumps(words)})

    @classmethod
    def load(cls, path: Path, shape: Shape) -> "Collection":
        with safe_open(path, "numpy") as file:
            names, source, notes = json.loads(file.metadata()["words"])
            specimens = tuple(
                Specimen(name, tuple(body_of(r, shape) for r in file.get_tensor(str(number))))
                for number, name in enumerate(names)
            )
        return cls(specimens, source, tuple(notes))
