"""The user's own ears as whole shapes, and their division into training, validation and test."""

import hashlib
import json
from collections.abc import Collection as Names
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from cropviewer.ears.closing import body_of
from cropviewer.ears.shapes import Shape
from cropviewer.formats.files import whole_file
from cropviewer.simulate.captures.bodies import Body

_HELD_OUT = 0.2  # for validation, and as much again for the test


@dataclass(frozen=True)
class Specimen:
    """All that may be one physical ear. It is never divided among the splits."""

    name: str
    bodies: tuple[Body, ...]  # one for each view or scan

    @property
    def marks(self) -> set[str]:
        """By which it is known again: its sizes outlast a new name, and its name a new mask."""
        # To a hundredth of a millimetre, which is the same on every machine and after saving.
        return {self.name, *(f"{body.length_m:.5f} x {body.width_m:.5f}" for body in self.bodies)}


@dataclass(frozen=True)
class Collection:
    specimens: tuple[Specimen, ...]
    source: str  # in words
    notes: tuple[str, ...] = ()  # what was left out and why

    @property
    def lengths_m(self) -> tuple[float, float]:
        lengths = [body.length_m for specimen in self.specimens for body in specimen.bodies]
        return min(lengths), max(lengths)

    def split(
        self, seed: int, learned: Names[str] = (), validated: Names[str] = ()
    ) -> dict[str, tuple[Specimen, ...]]:
        """Those whose marks an earlier model knows are the last to be held out."""

        def rank(one: Specimen) -> tuple[bool, bool, bytes]:
            lot = hashlib.sha256(f"{seed} {one.name}".encode()).digest()
            return not one.marks.isdisjoint(learned), not one.marks.isdisjoint(validated), lot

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
            draft.write_bytes(save(rings, {"words": json.dumps(words)}))

    @classmethod
    def load(cls, path: Path, shape: Shape) -> "Collection":
        with safe_open(path, "numpy") as file:
            names, source, notes = json.loads(file.metadata()["words"])
            specimens = tuple(
                Specimen(name, tuple(body_of(r, shape) for r in file.get_tensor(str(number))))
                for number, name in enumerate(names)
            )
        return cls(specimens, source, tuple(notes))


def marks_of(specimens: Iterable[Specimen], earlier: Names[str] = ()) -> tuple[str, ...]:
    return tuple(sorted(set(earlier).union(*(specimen.marks for specimen in specimens))))


def count_known(specimens: Iterable[Specimen], marks: Names[str]) -> int:
    return sum(not specimen.marks.isdisjoint(marks) for specimen in specimens)
