"""The resources of a kind, wherever they are written."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from botyard.definitions.shapes import Shape
from botyard.definitions.tree import item_name
from botyard.resources.homes import Home, InDatabase
from botyard.resources.kinds import Keys, Kind, Place
from botyard.resources.secrecy import masked
from botyard.resources.values import in_full, shape_at


@dataclass(frozen=True)
class Found:
    name: str
    home: Home
    at: Keys
    """The keys that lead to its mapping or list. There are none for a bot."""
    own: str
    """Its key or id there."""
    position: str | int
    value: Any = field(repr=False)
    shape: Shape

    @property
    def fields(self) -> Any:
        """Fit to show."""
        value = self.value if isinstance(self.value, list) else in_full(self.value, self.shape) or self.value
        return masked(value or {}, self.shape) if self.shape.annotation is not str else {}

    @property
    def is_whole_home(self) -> bool:
        return self.at == (self.home.row.at if isinstance(self.home, InDatabase) else ())

    def holds(self, home: Home) -> bool:
        """Whether that is the row of one of its parts, such as an agent's binding."""
        own = (*self.at, self.own) if self.at else ()
        inside = (
            isinstance(home, InDatabase) and len(home.row.at) > len(own) and home.row.at[: len(own)] == own
        )
        return inside and home.bot == self.home.bot

    def home_with(self, value: Any) -> dict[str, Any]:
        """Its home's data with another value for it or, given None, without it."""
        if not self.at:
            return dict(value)
        data = deepcopy(self.home.data)
        holder, key = reduce(dict.__getitem__, self.at[:-1], data), self.at[-1]
        if isinstance(self.position, int) and not isinstance(holder[key], list):
            holder[key] = [] if value is None else value
        elif value is None:
            del holder[key][self.position]
        else:
            holder[key][self.position] = value
        return data


def find_all(kind: Kind, homes: Iterable[Home], bot_shape: Shape) -> Iterator[Found]:
    for home in homes:
        # The keys above a row's own only say where it belongs.
        depth = len(home.row.at) if isinstance(home, InDatabase) else int(home.is_part)
        for place in kind.places:
            if len(place.keys) >= depth:
                found = _found_in(place, home, bot_shape)
                yield from (each for each in found if not kind.is_place((*each.at, each.own)))


def collections(data: Any, keys: Keys, at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """What is written at those keys, with any name for a `*`."""
    if not keys:
        yield at, data
    elif isinstance(data, dict):
        for key, value in data.items():
            if keys[0] in (key, "*") and value is not None:
                yield from collections(value, keys[1:], (*at, key))


def _found_in(place: Place, home: Home, bot_shape: Shape) -> Iterator[Found]:
    for at, written in collections(home.data, place.keys):
        shape = shape_at(bot_shape, *at)
        if not at:
            yield Found(home.bot, home, at, home.bot, home.bot, written, shape)
        elif shape.is_list:
            for index, item in enumerate(written if isinstance(written, list) else [written]):
                if item is not None:
                    own = item_name(item)
                    yield Found(place.name(at, own), home, at, own, index, item, shape.item)
        elif isinstance(written, dict):
            for key, value in written.items():
                yield Found(place.name(at, key), home, at, key, key, value, shape_at(shape, key))
