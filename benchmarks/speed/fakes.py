"""The project's fakes, made to answer at once and to keep time."""

import asyncio
from collections import defaultdict, deque
from contextlib import suppress
from itertools import count
from time import perf_counter
from typing import Any

from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Answer, Seen
from botyard.testing.telegram import FakeTelegram
from botyard.testing.telegram.rules import Json

QUESTION = "When is the next ferry to the island, and do I need to book?"
REPLY = "The next ferry leaves at half past two. You need to book only if you bring a car."
PATIENCE_S = 120

_update_ids = count(1)
"""Shared, because the big yard is a copy of the small one, and ignores an update that either has had."""


class TimedTelegram(FakeTelegram):
    """A poll ends the moment that an update comes, and a post is timed as it is accepted."""

    def __init__(self) -> None:
        super().__init__()
        self._update_ids = _update_ids
        self._pushed = asyncio.Event()
        self._awaited: defaultdict[str, deque[asyncio.Future[float]]] = defaultdict(deque)
        self._methods["getupdates"] = self._get_updates

    async def exchange(self, person: int, text: str = QUESTION, expected: str = REPLY) -> float:
        """Write to the bot, and return the seconds until its answer was here."""
        answered = asyncio.Future[float]()
        self._awaited[self.person_id(person)].append(answered)
        before = len(self.posts)
        start = perf_counter()
        said = await self.say(text, person=person)
        end = await asyncio.wait_for(answered, PATIENCE_S)
        answer = next(post.text for post in self.posts[before:] if post.place == said.place)
        if expected not in answer:
            raise RuntimeError(f"The bot was to answer {expected!r}, and said {answer!r}")
        return end - start

    def push(self, **fields: Any) -> Json:
        self._pushed.set()
        return super().push(**fields)

    async def _get_updates(self, form: Json) -> list[Json]:
        self._pushed.clear()
        at_once = form | {"timeout": 0}
        if updates := await self.delivery.get_updates(at_once):
            return updates
        with suppress(TimeoutError):
            async with asyncio.timeout(int(form.get("timeout", 0))):
                await self._pushed.wait()
        return await self.delivery.get_updates(at_once)

    async def _send_message(self, form: Json) -> Json:
        message = await super()._send_message(form)
        if awaited := self._awaited[form["chat_id"]]:
            awaited.popleft().set_result(perf_counter())
        return message


class InstantModel(FakeModelServer):
    """It keeps only its latest request, so that this process does not slow down as the run goes on."""

    def __init__(self) -> None:
        super().__init__(self._reply)

    def _reply(self, seen: Seen) -> Answer:
        self.requests[:] = [seen]
        return REPLY


class SlowModel(InstantModel):
    def __init__(self, delay_s: float) -> None:
        super().__init__()
        self.script = lambda seen: asyncio.sleep(delay_s, self._reply(seen))
