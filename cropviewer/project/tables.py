"""A project's records by key: in memory or, where there can be very many, left on the disk."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

from natsort import natsort_keygen
from pydantic import TypeAdapter, ValidationError

Record = TypeVar("Record")

natural = lru_cache(100_000)(natsort_keygen())  # a key to sort by: plot 2 before plot 10
_codec = cache(TypeAdapter)
RECORD = "CAST(record AS BLOB)"  # so that text which is damaged spoils only its own row
_AT_ONCE = 500  # rows in a query, which is brief so that it keeps no writer waiting


@dataclass(frozen=True)
class Change:
    """One record before and after. None is "absent"."""

    table: "Table[Any] | Shelf[Any]"
    key: str
    before: Any
    after: Any

    def inverse(self) -> "Change":
        return Change(self.table, self.key, self.after, self.before)


class Table(Mapping[str, Record], Generic[Record]):
    """Records by key. `put` and `remove` only describe a change; the project applies it."""

    def __init__(self, name: str, kind: Any) -> None:
        self.name = name
        self.codec: TypeAdapter[Record] = _codec(kind)
        self.records: dict[str, Record] = {}
        self.version = 0  # counts its changes
        self._order: tuple[str, ...] | None = None

    __eq__, __hash__ = object.__eq__, object.__hash__  # two empty tables are still two

    def __getitem__(self, key: str) -> Record:
        return self.records[key]

    def __contains__(self, key: object) -> bool:
        return key in self.records

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[str]:
        return iter(self.order)

    @property
    def order(self) -> tuple[str, ...]:
        """The keys in natural order."""
        if self._order is None:
            self._order = tuple(sorted(self.records, key=natural))
        return self._order

    def put(self, key: str, record: Record) -> Change:
        return Change(self, key, self.records.get(key), record)

    def remove(self, key: str) -> Change:
        return Change(self, key, self.records.get(key), None)

    def remember(self, change: Change) -> None:
        self.version += 1
        if (change.after is None) == (change.key in self.records):
            self._order = None
        if change.after is None:
            self.records.pop(change.key, None)
        else:
            self.records[change.key] = change.after


class Shelf(Generic[Record]):
    """Results by key, read only when they are asked for. Their changes are never undone.

    One that cannot be read counts as absent, since it can be computed again.
    """

    def __init__(self, name: str, kind: Any, database: sqlite3.Connection) -> None:
        self.name, self._database = name, database
        self.codec: TypeAdapter[Record] = _codec(kind)

    def get(self, key: str) -> Record | None:
        rows = self._select(RECORD, "key = ?", [key])
        return self._decode(rows[0][0]) if rows else None

    def get_all(self, keys: Sequence[str]) -> list[Record | None]:
        found = dict(self._among(f"key, {RECORD}", keys))
        return [self._decode(found[key]) if key in found else None for key in keys]

    def holding(self, keys: Sequence[str]) -> set[str]:
        """Those of the keys that it has. This does not read their records."""
        return {key for (key,) in self._among("key", keys)}

    def entries(self) -> Iterator[tuple[str, Record | None]]:
        """All that it has now, and none that is added meanwhile. None is a damaged record.

        Only this raises if the file itself is damaged, so an export must go through it first.
        """
        [last] = self._database.execute(f"SELECT max(rowid) FROM {self.name}").fetchone()
        return self._entries(last or 0)

    def put(self, key: str, record: Record) -> Change:
        return Change(self, key, None, record)

    def remove(self, key: str) -> Change:
        return Change(self, key, None, None)

    def _entries(self, last: int) -> Iterator[tuple[str, Record | None]]:
        done, query = (
            0,
            f"SELECT rowid, key, {RECORD} FROM {self.name} WHERE rowid > ? AND rowid <= ?",
        )
        query += f" ORDER BY rowid LIMIT {_AT_ONCE}"
        while rows := self._database.execute(query, (done, last)).fetchall():
            done = rows[-1][0]
            yield from ((key, self._decode(record)) for _, key, record in rows)

    def _among(self, columns: str, keys: Sequence[str]) -> Iterator[Any]:
        for first in range(0, len(keys), _AT_ONCE):
            some = keys[first : first + _AT_ONCE]
            yield from self._select(columns, f"key IN ({','.join('?' * len(some))})", some)

    def _select(self, columns: str, where: str, values: Sequence[object]) -> list[Any]:
        try:
            query = f"SELECT {columns} FROM {self.name} WHERE {where}"
            return self._database.execute(query, values).fetchall()
        except sqlite3.Error:  # the project is closed, or its disk has gone
            return []

    def _decode(self, record: bytes) -> Record | None:
        try:
            return self.codec.validate_json(record)
        except ValidationError:
            return None
