"""Progress and reports on a terminal."""

import atexit
import gc
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, get_args, get_type_hints

from tqdm import tqdm
from typer import Context

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Curves, Progress, Watch
from cropviewer.parallel.team import is_first

if TYPE_CHECKING:
    from cropviewer.learning.cards import Card
    from cropviewer.workflows.rows import Report, Row

_BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"


@contextmanager
def progress_bar(smoothing: float = 0) -> Iterator[Progress]:
    """A bar on a terminal, and nothing when the output goes to a file."""
    hidden = None if is_first() else True  # None leaves it to the stream
    with tqdm(
        total=1.0, bar_format=_BAR, leave=False, disable=hidden, smoothing=smoothing, miniters=0
    ) as bar:

        def progress(share: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield progress


@contextmanager
def training_bar(keep_best: bool) -> Iterator[tuple[Progress, Watch]]:
    """A bar, and a line for each check. With `keep_best`, a resumed run ends at once."""
    told = 0

    def watch(curves: Curves) -> bool:
        nonlocal told
        if keep_best and not curves.step:
            raise InputError("No run with these options was interrupted. Leave out --keep-best.")
        if curves.step and not told:
            tqdm.write(f"Resuming at step {curves.step:,} of {curves.steps:,}.")
            told = len(curves.checks)
        for check in curves.checks[told:]:
            training = "" if check.training is None else f", training {check.training:.3f}"
            tqdm.write(f"Step {check.step:,}: validation loss {check.validation:.3f}{training}")
        told = len(curves.checks)
        return keep_best

    # By the recent pace, because the stages differ and a resumed run begins far along.
    with progress_bar(smoothing=0.2) as progress:
        yield progress, watch


class Stop:
    """Once there is something to keep, a first Ctrl+C stops the work, and a second aborts it."""

    def __init__(self) -> None:
        self._usual, self._asked = signal.getsignal(signal.SIGINT), False

    def allow(self) -> None:
        if not self._asked:
            signal.signal(signal.SIGINT, self._ask)

    def watch(self, curves: Curves) -> bool:
        return self._asked

    def close(self) -> None:
        signal.signal(signal.SIGINT, self._usual)

    def _ask(self, *_: object) -> None:
        self._asked = True
        self.close()


def stoppable() -> closing[Stop]:
    return closing(Stop())


def collect_seldom() -> None:
    """Collecting garbage among big libraries' objects, as they load and at the end, takes a tenth
    of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def command_line(context: Context) -> str:
    """The command as it was given, with files by their names alone, for a model's card."""
    words = ["cropviewer", *context.command_path.split()[1:]]
    hints = get_type_hints(context.command.callback)
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value is None or value == parameter.default or parameter.name == "scheduler":
            continue
        if isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
            continue
        is_path = _holds_paths(hints[parameter.name or ""])
        for number, one in enumerate(value if isinstance(value, list | tuple) else [value]):
            # An option is repeated for each of a list, but given once for an X Y Z.
            if parameter.param_type_name == "option" and (parameter.multiple or not number):
                words.append(parameter.opts[0])
            words.append(Path(one).name if is_path else str(one))
    return shlex.join(words)


def _holds_paths(hint: object) -> bool:
    return hint is Path or any(map(_holds_paths, get_args(hint)))


def tell(report: "Report", out: Path) -> None:
    for problem in report.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    flagged = sum(bool(row.get("flags")) for row in report.rows)
    rows = "1 row" if len(report.rows) == 1 else f"{len(report.rows)} rows"
    print(f"Wrote {rows} to {out}, {flagged} with flags.")


def tell_table(rows: Sequence["Row"]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *(["" if row.get(n) is None else str(row[n]) for n in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(*(cell.ljust(width) for cell, width in zip(line, widths, strict=True)))


def tell_scores(scores: dict[str, float], cases: str = "ears") -> None:
    print(f"On simulated test {cases}:")
    for name, value in scores.items():
        print(f"  {name:34} {value:g}")


def tell_card(card: "Card", out: Path, cases: str = "ears") -> None:
    print(f"Wrote {card.id} to {out}. It learned from {card.data}.", *card.notes, sep="\n")
    tell_scores(card.scores, cases)
    if comparison := card.comparison:
        for contest in comparison.contests:
            print(f"On {contest.cases}, {comparison.rival} and then the new model:")
            for name, (current, new) in contest.figures.items():
                print(f"  {name:34} {current:<6g} {new:g}")
        print(*filter(None, [comparison.basis, comparison.verdict]), sep="\n")
