"""Gives several commands the same options, which are then declared once."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Annotated, Any, TypeVar

from typer import Option

Made = TypeVar("Made")
Parameter = inspect.Parameter

_SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, not on this computer.")
]


def taking(
    name: str, make: Callable[..., object], without: Collection[str] = ()
) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    """The options of `make` take the place of the parameter `name`, which gets what it makes."""
    shared = [one for one in _parameters(make) if one.name not in without]

    def decorate(command: Callable[..., Made]) -> Callable[..., Made]:
        @wraps(command)
        def run(**given: Any) -> Made:
            made = make(**{one.name: given.pop(one.name) for one in shared if one.name in given})
            return command(**given, **{name: made})

        own = _parameters(command)
        return _signed(run, [p for one in own for p in (shared if one.name == name else [one])])

    return decorate


def batch(command: Callable[..., None]) -> Callable[..., None]:
    """The command gains `--scheduler`."""

    @wraps(command)
    def run(scheduler: str | None, **given: Any) -> None:
        from cropviewer.parallel.spreading import cluster

        with cluster(scheduler):
            command(**given)

    added = Parameter(
        "scheduler", Parameter.KEYWORD_ONLY, default=None, annotation=_SchedulerOption
    )
    return _signed(run, [*_parameters(command), added])


def _parameters(function: Callable[..., object]) -> list[Parameter]:
    every = inspect.signature(function).parameters.values()
    return [one.replace(kind=Parameter.KEYWORD_ONLY) for one in every]


def _signed(function: Callable[..., Made], parameters: list[Parameter]) -> Callable[..., Made]:
    """Typer reads a command's options from these two."""
    function.__annotations__ = {one.name: one.annotation for one in parameters}
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function
