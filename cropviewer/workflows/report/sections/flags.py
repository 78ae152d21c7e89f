"""Each flag that was raised: what it means, how often, and where."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cropviewer.core.arrays import Mask
from cropviewer.core.flags import FLAGS
from cropviewer.workflows.report.blocks import Block, Column, Heading, Table, Text
from cropviewer.workflows.report.contents import Contents, flags_of
from cropviewer.workflows.report.words import listed

_COLUMNS = (
    Column("flag", "Flag", is_code=True),
    Column("count", "Rows", ","),
    Column("meaning", "Meaning"),
    Column("where", "Where"),
)
_MOST_SURVEYS = 12


def blocks(contents: Contents) -> Iterator[Block]:
    ears = defaultdict(list)
    for row in contents.ears:
        for flag in flags_of(row):
            ears[flag].append(f"{row['capture']} no. {row['ear']}")
    if ears or contents.flags:
        yield Text(
            "The flags column of the exported tables has these codes for every row.", "aside"
        )
    if ears:
        yield Heading(contents.noun)
        yield _table({flag: (len(names), listed(names)) for flag, names in ears.items()})
    if flags := contents.flags:
        yield Heading("Plots")
        yield _table({f: (int(at.sum()), _places(contents, at)) for f, at in flags.items()})


def _table(found: dict[str, tuple[int, str]]) -> Table:
    rows = [
        {"flag": flag, "count": count, "meaning": FLAGS.get(flag, ""), "where": where}
        for flag, (count, where) in sorted(found.items(), key=lambda one: (-one[1][0], one[0]))
    ]
    return Table(_COLUMNS, rows)


def _places(contents: Contents, raised: Mask) -> str:
    """A line for each survey, and one for those that have the same plots."""
    surveys = defaultdict(list)
    for survey in np.flatnonzero(raised.any(axis=0)).tolist():
        surveys[tuple(np.flatnonzero(raised[:, survey]).tolist())].append(contents.title_of(survey))
    lines = []
    for plots, titles in surveys.items():
        when = "Every survey" if len(titles) == len(contents.crops) > 1 else listed(titles)
        ids = [contents.plots[number].id for number in plots]
        lines.append(
            f"{when}: {'every plot' if len(ids) == len(contents.plots) > 1 else listed(ids)}"
        )
    more = ["Later surveys: see traits.csv."] * (len(lines) > _MOST_SURVEYS)
    return "\n".join([*lines[:_MOST_SURVEYS], *more])
