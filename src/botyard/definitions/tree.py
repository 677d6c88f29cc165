"""A bot file as a tree that remembers where each value was written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

Location: TypeAlias = tuple[str | int, ...]


class Span(NamedTuple):
    """Where something is in a file's text."""

    start: int
    end: int


_NOWHERE = Span(0, 0)


@dataclass(eq=False)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    """A scalar stays text, so that `007` and `no` keep their spelling until a field's type reads them."""
    line: int
    where: str = ""
    """The keys that lead here, such as `agents.billing`."""
    attribute: str = ""
    """The field that this fills, whose name may differ from the key."""
    variables: tuple[str, ...] = ()
    """The variables that the value was filled in from."""
    faulty: bool = False
    """A mistake here has been reported, so a further complaint would only be its echo."""
    dropped: bool = False
    """Left out of the spec."""
    stands_in: bool = False
    """Made up, in place of a required value that is missing or wrong."""

    span: Span = _NOWHERE
    key_span: Span | None = None
    style: str = ""
    """As YAML marks it: a quote, `|` or `>`, `*` for an alias, `[` for brackets or braces, `-` for lines."""

    @classmethod
    def of(cls, data: Any, line: int) -> "Node":
        if isinstance(data, list):
            return cls([cls.of(item, line) for item in data], line)
        if isinstance(data, dict):
            return cls({key: cls.of(value, line) for key, value in data.items()}, line)
        return cls(data, line)

    @property
    def entries(self) -> dict[str, "Node"]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def children(self) -> list["Node"]:
        return self.value if isinstance(self.value, list) else list(self.entries.values())

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def copy(self) -> "Node":
        if isinstance(self.value, list):
            return replace(self, value=[item.copy() for item in self.value])
        if isinstance(self.value, dict):
            return replace(self, value={key: entry.copy() for key, entry in self.value.items()})
        return replace(self)

    def trail(self, at: Location) -> list["Node"]:
        """The nodes from this one towards `at`, as far as they exist."""
        child = self._child(at[0]) if at else None
        return [self, *child.trail(at[1:])] if child else [self]

    def find(self, at: Location) -> "Node | None":
        trail = self.trail(at)
        return trail[-1] if len(trail) > len(at) else None

    def _child(self, step: str | int) -> "Node | None":
        if isinstance(step, int):
            return self.value[step] if isinstance(self.value, list) and 0 <= step < len(self.value) else None
        return self.entries.get(step) or next((c for c in self.entries.values() if c.attribute == step), None)

    def settle(self) -> Any:
        """The plain data. Dropped items leave their lists, so that indexes here and in the data agree."""
        if isinstance(self.value, list):
            self.value = [item for item in self.value if not item.dropped]
            return [item.settle() for item in self.value]
        if isinstance(self.value, dict):
            return {key: entry.settle() for key, entry in self.value.items() if not entry.dropped}
        return self.value


def item_name(item: Any) -> str:
    """What tells an item from the others in its list, whether it is written short or in full."""
    return str(item.get("id") or item.get("name") or item if isinstance(item, dict) else item)
