"""Points as rows of named fields, in binary or as text, which is how PLY and PCD hold them."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropviewer.core.arrays import Ints
from cropviewer.core.clouds import Cloud
from cropviewer.core.errors import InputError
from cropviewer.formats.clouds.echoes import echoes_in
from cropviewer.formats.clouds.reader import Request, Stated, cut_off, damaged, miscounted
from cropviewer.formats.sizes import lines_of

_LONGEST_HEADER = 1_000_000
_TEXT_ROWS = 250_000
_COLORS = ("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), tuple("rgb")

Fields = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Records:
    path: Path
    start: int  # of the data, in bytes
    count: int
    dtype: np.dtype[np.void]  # with names in lower case
    as_text: bool
    lines_before: int = 0  # between the header and the points
    last: bool = False  # nothing follows the points

    def __post_init__(self) -> None:
        if missing := [axis for axis in "xyz" if axis not in self.names]:
            raise InputError(
                f"{self.path.name} has no field named {' or '.join(missing)}. "
                "Export it with x, y and z."
            )

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    @property
    def stated(self) -> Stated:
        # Text keeps whatever digits were written, whichever type its header declares.
        single = any(self.dtype[axis].str[1:] == "f4" for axis in "xy")
        return Stated(self.count, float32=single and not self.as_text)

    def check_length(self) -> None:
        room = max(self.path.stat().st_size - self.start, 0)
        if self.as_text:
            if room + 1 < 2 * (self.lines_before + self.count * len(self.names)):
                raise damaged(self.path, f"it is too short for its {self.count:,} points")
            return
        held, spare = divmod(room, self.dtype.itemsize)
        if held < self.count:
            raise cut_off(self.path, held, self.count)
        if self.last and held > self.count and not spare:
            raise miscounted(self.path, f"{held:,}", self.count)

    def chunks(self, request: Request) -> Iterator[Cloud]:
        for fields in self._text(request.size) if self.as_text else self._binary(request.size):
            yield self.cloud(fields, request)

    def cloud(self, fields: Fields, request: Request) -> Cloud:
        with np.errstate(invalid="ignore"):  # of signalling NaNs
            x, y, z = (fields[axis].astype(np.float64) for axis in "xyz")
            colors = self._colors(fields) if request.colors else None
            return Cloud(x, y, z, colors, echoes_in(fields) if request.echoes else None)

    def _binary(self, size: int) -> Iterator[Fields]:
        with self.path.open("rb") as file:
            file.seek(self.start)
            for done in range(0, self.count, size):
                rows = np.fromfile(file, self.dtype, min(size, self.count - done))
                yield {name: rows[name] for name in self.names}

    def _text(self, size: int) -> Iterator[Fields]:
        with self.path.open(encoding="latin-1") as file:
            file.seek(self.start)
            filled = filter(str.strip, lines_of(self.path, file))
            lines = itertools.islice(filled, self.lines_before, None)
            size = min(size, _TEXT_ROWS)
            for done in range(0, self.count, size):
                wanted = min(size, self.count - done)
                if len(block := list(itertools.islice(lines, wanted))) < wanted:
                    raise cut_off(self.path, done + len(block), self.count)
                # Programs write decimal commas when the user's language has them.
                dotted = "\n".join(block).replace(",", ".").split("\n")
                try:
                    rows = np.loadtxt(
                        dotted, ndmin=2, comments=None, usecols=range(len(self.names))
                    )
                except ValueError as error:
                    raise damaged(self.path, "a point has missing or bad numbers") from error
                yield dict(zip(self.names, rows.T, strict=True))
            if self.last and (more := sum(1 for _ in lines)):
                raise miscounted(self.path, f"{self.count + more:,}", self.count)

    def _colors(self, fields: Fields) -> Ints | None:
        for names in _COLORS:
            if set(names) <= set(self.names):
                return np.column_stack([self._channel(fields, name) for name in names])
        name = next((name for name in ("rgb", "rgba") if name in self.names), None)
        if name is None or self.dtype[name].itemsize != 4:
            return None
        values = fields[name]
        if self.as_text:  # either the packed integer, or the float that has its bits
            whole = (values == np.round(values)) & (np.abs(values) < 2**32)
            bits = np.where(whole, values.astype(np.int64), values.astype("f4").view("u4"))
        else:
            bits = values.view(values.dtype.str[0] + "u4")
        return np.column_stack([bits >> shift & 255 for shift in (16, 8, 0)])

    def _channel(self, fields: Fields, name: str) -> Ints:
        values, declared = np.nan_to_num(fields[name]), self.dtype[name]
        if declared.kind == "f" and values.max() <= 1:
            values = values * 255 + 0.5
        return values.astype(np.int64) & (255 if declared.itemsize == 1 else 65535)


def header_lines(path: Path, last_word: str) -> tuple[list[list[str]], int]:
    """The words of each line in lower case, and where the data start. No lines if it never ends."""
    lines = []
    with path.open("rb") as file:
        while file.tell() < _LONGEST_HEADER and (line := file.readline(_LONGEST_HEADER)):
            if words := line.decode("utf-8-sig", "replace").lower().split():
                lines.append(words)
                if words[0] == last_word:
                    return lines, file.tell()
    return [], 0


def row_type(fields: list[tuple[str, str]]) -> np.dtype[np.void]:
    """Of fields by name and numpy type. Repeated names, such as those of padding, are numbered."""
    unique: dict[str, str] = {}
    for place, (name, kind) in enumerate(fields):
        unique[f"{name} {place}" if name in unique else name] = kind
    return np.dtype(list(unique.items()))
