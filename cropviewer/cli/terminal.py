"""Progress and reports on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from cropviewer.core.progress import Progress

if TYPE_CHECKING:
    from cropviewer.workflows.rows import Report

_BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing when the output goes to a file."""
    with tqdm(
        total=1.0, bar_format=_BAR, leave=False, disable=None, smoothing=0, miniters=0
    ) as bar:

        def progress(share: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield progress


def tell(report: "Report", out: Path) -> None:
    for problem in report.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    flagged = sum(bool(row.get("flags")) for row in report.rows)
    rows = "1 row" if len(report.rows) == 1 else f"{len(report.rows)} rows"
    print(f"Wrote {rows} to {out}, {flagged} with flags.")


def tell_scores(scores: dict[str, float]) -> None:
    print("On simulated test ears:")
    for name, value in scores.items():
        print(f"  {name:34} {value:g}")
