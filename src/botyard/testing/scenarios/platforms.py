"""The people's side of a scenario's channels: in memory, or a fake platform behind a real adapter."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from typing import Any

from botyard.channel import (
    Channel,
    Host,
    Incoming,
    OutcomeUnknown,
    Outgoing,
    Place,
    RateLimited,
    Sender,
)
from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.names import suggest
from botyard.testing.memory import Memory, MemoryChannel, MemorySettings
from botyard.testing.platform import FakePlatform, Fault, Post
from botyard.yard.files import channel_plugins

_FAKES: Mapping[str, Callable[[Any, Clock], FakePlatform]] = {
    "telegram": lambda module, clock: module.FakeTelegram(),
    "slack": lambda module, clock: module.FakeSlack(),
    "discord": lambda module, clock: module.FakeDiscord(clock),
}


@dataclass(frozen=True)
class Person:
    name: str
    channel: str
    id: str

    @property
    def principal(self) -> str:
        return f"{self.channel}:{self.id}"


class Platform(ABC):
    @property
    @abstractmethod
    def posts(self) -> list[Post]: ...

    @abstractmethod
    def person_id(self, written: str) -> str:
        """What this platform calls somebody whom a file calls that."""

    @abstractmethod
    def room_id(self, written: str) -> str: ...

    @abstractmethod
    def adapter(self, host: Host, allow: list[str]) -> Channel[Any]: ...

    @abstractmethod
    async def say(self, person: Person, text: str, group: Place | None, mention: bool) -> Place:
        """Returns where the answer belongs."""

    @abstractmethod
    async def press(self, person: Person, post: Post, label: str, direct: bool) -> None: ...

    @abstractmethod
    async def send_into(self, fault: Fault, send: Callable[[Outgoing], Any], message: Outgoing) -> str:
        """Make the bot's try to send a message meet a fault."""

    def violations(self) -> list[str]:
        return []


class InMemory(Platform):
    """Like the least helpful platform, it cannot say whether a message has arrived."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._keys = count()

    @property
    def posts(self) -> list[Post]:
        return [Post(each.key, each.place, each.text, each.buttons) for each in self._memory.sent]

    def person_id(self, written: str) -> str:
        return written

    def room_id(self, written: str) -> str:
        return written

    def adapter(self, host: Host, allow: list[str]) -> Channel[Any]:
        return MemoryChannel(MemorySettings(), host, self._memory)

    async def say(self, person: Person, text: str, group: Place | None, mention: bool) -> Place:
        place = group or Place(person.id)
        await self._deliver(person, place, text=text, direct=group is None, addressed=mention)
        return place

    async def press(self, person: Person, post: Post, label: str, direct: bool) -> None:
        value = next(button.value for button in post.buttons if button.label == label)
        await self._deliver(person, post.place, button=value, direct=direct)

    async def send_into(self, fault: Fault, send: Callable[[Outgoing], Any], message: Outgoing) -> str:
        if fault.kind == "rate_limit":
            raise RateLimited(fault.retry_after)
        if fault.kind == "drop_after":
            await send(message)
        raise OutcomeUnknown("the connection was dropped")

    async def _deliver(self, person: Person, place: Place, **fields: Any) -> None:
        sender = Sender(person.id, person.name)
        await self._memory.hosts[""].receive(Incoming(str(next(self._keys)), place, sender, **fields))


class BehindAdapter(Platform):
    def __init__(self, fake: FakePlatform, adapter: Callable[[Any, Host], Channel[Any]]) -> None:
        self._fake = fake
        self._adapter = adapter
        self._numbers: dict[str, int] = {}

    @property
    def posts(self) -> list[Post]:
        return self._fake.posts

    def person_id(self, written: str) -> str:
        return self._numbered(self._fake.person_id, f"person {written}")

    def room_id(self, written: str) -> str:
        return self._numbered(self._fake.room_id, f"room {written}")

    def adapter(self, host: Host, allow: list[str]) -> Channel[Any]:
        settings = channel_plugins()[self._fake.channel].settings
        return self._adapter(settings(**self._fake.settings(), allow=allow), host)

    async def say(self, person: Person, text: str, group: Place | None, mention: bool) -> Place:
        said = await self._fake.say(text, person=self._numbers[person.id], place=group, mention=mention)
        return said.place

    async def press(self, person: Person, post: Post, label: str, direct: bool) -> None:
        await self._fake.press(post, label, person=self._numbers[person.id])

    async def send_into(self, fault: Fault, send: Callable[[Outgoing], Any], message: Outgoing) -> str:
        self._fake.faults.append(fault)
        return str(await send(message))

    def violations(self) -> list[str]:
        return self._fake.violations

    def _numbered(self, spell: Callable[[int], str], name: str) -> str:
        """A fake knows people and rooms by number. Each is remembered by its name and by its id."""
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        self._numbers[spell(number)] = number
        return spell(number)


async def behind_adapter(channel: str, clock: Clock, stack: AsyncExitStack) -> Platform:
    if channel not in _FAKES:
        raise BotyardError(f"There is no fake of a channel '{channel}'. {suggest(channel, _FAKES)}")
    plugin = channel_plugins()[channel]
    module, _, class_name = plugin.adapter.partition(":")
    adapter = getattr(await import_extra(module, plugin.extra), class_name)
    fake = _FAKES[channel](import_module(f"botyard.testing.{channel}"), clock)
    return BehindAdapter(await stack.enter_async_context(fake), adapter)
