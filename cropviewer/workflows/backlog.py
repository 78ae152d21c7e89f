"""The tasks that have no result yet."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


Task = TypeVar("Task", bound=Keyed)


@dataclass(frozen=True)
class Backlog(Generic[Task]):
    """A task is made only when its turn comes, so a season's are counted at no cost.

    It holds only until the project changes.
    """

    # The tasks' keys by any name, such as their plot's, and what makes a task from that name.
    groups: Sequence[tuple[Mapping[str, str], Callable[[str], Task]]] = ()

    @classmethod
    def of(cls, tasks: Iterable[Task]) -> "Backlog[Task]":
        by_key = {task.key: task for task in tasks}
        return cls([({key: key for key in by_key}, by_key.__getitem__)])

    def __len__(self) -> int:
        return sum(len(keys) for keys, _ in self.groups)

    def __iter__(self) -> Iterator[Task]:
        return (make(name) for keys, make in self.groups for name in keys)

    @property
    def keys(self) -> Iterator[str]:
        return (key for keys, _ in self.groups for key in keys.values())

    def without(self, held: Collection[str]) -> "Backlog[Task]":
        if not held:
            return self
        return Backlog(
            [
                ({name: key for name, key in keys.items() if key not in held}, make)
                for keys, make in self.groups
            ]
        )
