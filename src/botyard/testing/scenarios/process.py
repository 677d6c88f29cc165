"""One life of the yard, which can be cut off at any instant.

A crash copies the database as it stands on disk, and the next life starts from the copy. The old life then
reaches no platform, model or tool, and nobody reads what else it writes.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from botyard.common.clock import Clock
from botyard.common.words import Actor, Role
from botyard.definitions.models import ModelSpec
from botyard.models.contract import Model
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.tools import Scope


class Process(Clock):
    """It is also its yard's clock, so that a crash ends every sleep."""

    def __init__(self, clock: Clock, database: Path) -> None:
        self.database = database
        self.resources = AsyncExitStack()
        self.is_dead = False
        self._clock = clock
        self._mortal: set[asyncio.Task[Any]] = set()

    def now(self) -> datetime:
        return self._clock.now()

    async def sleep(self, seconds: float) -> None:
        with self.while_alive():
            await self._clock.sleep(seconds)

    @contextmanager
    def while_alive(self) -> Iterator[None]:
        """Death cancels the task that is in here, or that comes here later."""
        task = asyncio.current_task()
        if self.is_dead or task is None:
            raise asyncio.CancelledError
        self._mortal.add(task)
        try:
            yield
        finally:
            self._mortal.discard(task)

    def kill(self) -> None:
        self.is_dead = True
        for task in self._mortal:
            task.cancel()

    def crash(self, leaving: Path) -> None:
        leaving.parent.mkdir()
        with closing(sqlite3.connect(self.database)) as disk, closing(sqlite3.connect(leaving)) as copy:
            disk.backup(copy)
        self.kill()


async def hang() -> NoReturn:
    """For a turn that must get no further. It ends when its yard is closed."""
    await asyncio.Future()
    raise AssertionError


@dataclass(frozen=True, kw_only=True)
class StagedSetup(Setup):
    model_for: Callable[[Scope], Model]
    guests: frozenset[str]
    """They meet the bot as if it had `allow: ["*"]`, while a stranger meets it as it is."""

    def model(self, scope: Scope, instead: Sequence[ModelSpec] = ()) -> Model:
        return self.model_for(scope)

    def role(self, tx: Transaction, actor: Actor, bot_id: str) -> Role | None:
        if actor.principal not in self.guests or bot_id not in self.bots:
            return super().role(tx, actor, bot_id)
        bot = self.bots[bot_id]
        channels = {
            name: settings.model_copy(update={"allow": [*settings.allow, "*"]})
            for name, settings in bot.channels.items()
        }
        opened = {**self.bots, bot_id: bot.model_copy(update={"channels": channels})}
        return replace(self, bots=opened, guests=frozenset()).role(tx, actor, bot_id)
