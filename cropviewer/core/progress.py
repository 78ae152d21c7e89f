"""How long work reports to whoever waits for it."""

from typing import Protocol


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
