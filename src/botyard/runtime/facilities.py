"""What a yard's tools share for as long as it is open."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from botyard.channel import Channel
from botyard.common.clock import Clock
from botyard.common.words import Address
from botyard.resources import Resources
from botyard.store import Store
from botyard.store.sealing import Sealer


class Facility(Protocol):
    """Something that outlives a call, such as a browser. Making one must be cheap."""

    def __init__(self, facilities: "Facilities") -> None: ...

    async def close(self) -> None: ...


F = TypeVar("F", bound=Facility)


@dataclass
class Facilities:
    store: Store
    clock: Clock
    env: Mapping[str, str] = field(repr=False)
    """The environment and .env, kept up to date."""
    root: Path
    """The yard's folder, where the paths in its files start."""
    code: Path
    """Where the paths of programs and granted folders start: the real yard, if `root` is a copy."""
    state_folder: Path
    """Where the database is."""
    resources: Resources
    connected: Callable[[Address], Channel[Any] | None] = lambda address: None
    """The channel of an address, while this process has it connected."""
    _made: dict[type[Facility], Facility] = field(default_factory=dict)

    @property
    def sealer(self) -> Sealer:
        return Sealer(self.env, self.state_folder)

    def get(self, kind: type[F]) -> F:
        """The yard's one facility of a kind, made on first use."""
        if kind not in self._made:
            self._made[kind] = kind(self)
        return cast(F, self._made[kind])

    async def close(self) -> None:
        while self._made:
            await self._made.popitem()[1].close()
