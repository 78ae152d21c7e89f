"""How each column is made, in a few sentences. The words are in resources/report/methods.toml."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import TypeAdapter

RESOURCES = Path(__file__).parents[2] / "resources" / "report"


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    words: str  # paragraphs
    tables: tuple[str, ...]  # as the export's dictionary names them
    columns: tuple[str, ...]  # names, or patterns for a family of them

    @property
    def anchor(self) -> str:
        return f"method-{self.name}"

    def makes(self, table: str, column: str) -> bool:
        return table in self.tables and any(fnmatchcase(column, one) for one in self.columns)


METHODS = TypeAdapter(list[Method]).validate_python(
    tomllib.loads((RESOURCES / "methods.toml").read_text(encoding="utf-8"))["method"]
)


def method_of(table: str, column: str) -> Method:
    [method] = (method for method in METHODS if method.makes(table, column))
    return method
