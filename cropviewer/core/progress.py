"""How long work reports to whoever waits for it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Told the share of the work that is done. It raises `CancelledError` to stop the work."""

    def __call__(self, share: float, doing: str) -> None: ...


def silent(share: float, doing: str) -> None:
    """The progress of work that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage, which runs from `start` to `end` of the whole."""

    def report(share: float, doing: str) -> None:
        progress(start + share * (end - start), doing)

    return report


def nth(progress: Progress, index: int, count: int) -> Progress:
    """The progress of one of `count` stages that are alike in length."""
    return part(progress, index / count, (index + 1) / count)


def reporting(items: Collection[Item], progress: Progress, doing: str) -> Iterator[Item]:
    """The items, with a report at each hundredth of them."""
    step = len(items) // 100 + 1
    for done, item in enumerate(items):
        if done % step == 0:
            progress(done / len(items), doing)
        yield item


@dataclass(frozen=True)
class Check:
    """The losses at one step of training."""

    step: int
    training: float | None  # the mean since the check before
    validation: float


@dataclass(frozen=True)
class Curves:
    """How far training has come."""

    step: int
    steps: int  # planned
    checks: tuple[Check, ...]

    @property
    def best(self) -> Check:
        return min(self.checks, key=lambda check: check.validation)


class Watch(Protocol):
    """Shown the curves before each step of training. It answers True to stop and keep the best."""

    def __call__(self, curves: Curves) -> bool: ...


def unwatched(curves: Curves) -> bool:
    return False
