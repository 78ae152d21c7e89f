"""Ties captures to plots and plants in bulk. Captures that a rule does not fit are left out."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from cropviewer.core.ears import Tie
from cropviewer.core.errors import InputError
from cropviewer.core.names import folded

_PARTS = {"{plot}": "(?P<plot>.+?)", "{plant}": "(?P<plant>.+?)", "*": ".*"}
_MOST_STARS = 3  # each one multiplies the ways in which a name could match


def by_subfolder(subfolders: Mapping[str, str]) -> dict[str, Tie]:
    """The first folder below the one opened is the plot, and a folder in that is the plant."""
    parts = {name: PurePosixPath(folder).parts for name, folder in subfolders.items()}
    return {name: Tie(*found[:2]) for name, found in parts.items() if found}


def by_pattern(names: Iterable[str], pattern: str) -> dict[str, Tie]:
    """In `pattern`, {plot} and {plant} stand for the IDs, and * for anything."""
    pieces = [p.lower() for p in re.split(r"(\{plot\}|\{plant\}|\*)", pattern, flags=re.IGNORECASE)]
    if pieces.count("{plot}") != 1 or pieces.count("{plant}") > 1:
        raise InputError("Write {plot} once and {plant} at most once, as in {plot}_{plant}_*")
    if pieces.count("*") > _MOST_STARS:
        raise InputError(f"Use * at most {_MOST_STARS} times.")
    wild = [piece in _PARTS for piece in pieces if piece]
    if any(a and b for a, b in zip(wild, wild[1:], strict=False)):
        raise InputError("Put the text that parts them, such as _, between {plot}, {plant} and *.")
    expression = re.compile("".join(_PARTS.get(p, re.escape(p)) for p in pieces), re.IGNORECASE)
    matches = {name: expression.fullmatch(name.rpartition("/")[2]) for name in names}
    return {
        name: Tie(match["plot"], match.groupdict().get("plant", ""))
        for name, match in matches.items()
        if match
    }


def by_table(names: Iterable[str], table: Mapping[str, Tie]) -> dict[str, Tie]:
    return {name: table[typed] for typed, name in match_names(table, names).items()}


def match_names(typed: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The capture that each typed name means. Letter case counts only where it tells two apart."""
    exact = set(names)
    alike: dict[str, list[str]] = {}
    for name in exact:
        alike.setdefault(folded(name), []).append(name)
    found = {text: [text] if text in exact else alike.get(folded(text), []) for text in typed}
    return {text: options[0] for text, options in found.items() if len(options) == 1}
