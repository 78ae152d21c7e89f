"""Gives several commands the same options, which are then declared once."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]


def sharing(setting: Callable[..., AbstractContextManager[Any]]) -> Callable[[Command], Command]:
    """The command gains the parameters of `setting`, and runs inside what it makes of them."""
    shared = inspect.signature(setting).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            with setting(**{name: given.pop(name) for name in shared}):
                command(**given)

        both = [*inspect.signature(command).parameters.values(), *shared.values()]
        by_name = [one.replace(kind=one.KEYWORD_ONLY) for one in both]
        run.__annotations__ = {one.name: one.annotation for one in by_name}
        vars(run)["__signature__"] = inspect.Signature(by_name)
        return run

    return decorate


@sharing
def batch(
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Work on this Dask cluster, and not on this computer."),
    ] = None,
) -> AbstractContextManager[None]:
    from cropviewer.parallel.spreading import cluster

    return cluster(scheduler)
