"""A yard that can die at any commit, and the world that outlives it: people, a platform and side effects."""

import asyncio
import logging
import sqlite3
from collections import namedtuple
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace

import sqlalchemy as sa

from botyard import Yard
from botyard.runtime.scheduler import RETRY_AFTER
from botyard.store import StoreError
from crashes import errands
from harness import MEMBER, OTHER, Harness

PATIENCE_S = 30
FAILURES = ("death before", "death after", "disk error")
TABLES = ("calls", "conversations", "entries", "firings", "inputs", "posts", "triggers", "waits")

Effect = namedtuple("Effect", "tool tag principal")
Press = namedtuple("Press", "by label post")


@dataclass
class Message:
    by: str
    room: str
    text: str
    options: dict
    sent_at: datetime
    interrupted: bool = False
    """Somebody has since written /stop or /new in its chat."""


class DiskError(sqlite3.OperationalError):
    """The commit is lost, and the process lives to hear of it."""


class World(Harness):
    """Its driver must be the loop's only task besides the yard's, since a death cancels all the others."""

    def __init__(self, root, *, guests=False):
        allow = f"[{MEMBER}, {OTHER}, '*']" if guests else f"[{MEMBER}, {OTHER}]"
        # Queued, as each errand is followed to a reply of its own.
        settings = f"while_busy: queue\nchannels: {{mem: {{allow: {allow}}}}}"
        super().__init__(root, f"{errands.DESK}\n{settings}", errands.FILES)
        self.guests = guests
        self.model.script = lambda seen: errands.follow(seen, self.stall)
        self.messages = {}
        self.presses = []
        self.effects = []
        self.logged_exceptions = []
        self.results_so_far = {}
        self.commits = self.failures = 0
        self._planned = {}
        self._dead = False
        self._stalled = []
        self._released = asyncio.Event()

    async def __aenter__(self):
        self._watching = ExitStack()
        sa.event.listen(sa.Engine, "commit", self._committing)
        self._watching.callback(sa.event.remove, sa.Engine, "commit", self._committing)
        handler = logging.Handler()
        handler.emit = self._logged
        logging.getLogger("botyard").addHandler(handler)
        self._watching.callback(logging.getLogger("botyard").removeHandler, handler)
        return await super().__aenter__()

    async def __aexit__(self, *details):
        with self._watching:
            await super().__aexit__(*details)

    def fail_at(self, commit, failure):
        """Counting from now, and only the commits that change something."""
        self._planned[self.commits + commit] = failure

    async def start(self):
        self._dead = self._serving = False
        self._process = asyncio.create_task(self._serve())
        if not await self._survives_until(lambda: self._serving and "" in self.hosts):
            await self.restart()

    async def stop(self):
        """Like `kill -9`: nothing more is committed."""
        self._dead = True
        self._process.cancel()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks - {self._process}:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.01)
        self.hosts.clear()

    async def errand(self, steps, *, by=MEMBER, room=None):
        tag = f"m{len(self.messages) + 1}"
        options = {"by": by, "room": room, "key": tag}
        self.messages[tag] = Message(by, room or by, f"do {tag} {steps}", options, self.clock.now())
        await self.deliver(self.messages[tag].text, **options)
        return tag

    async def push(self, post, label, *, by):
        self.presses.append(Press(by, label, post))
        room = None if post.place.room == by else post.place.room
        value = next(button.value for button in post.buttons if button.label == label)
        await self.deliver(button=value, by=by, room=room)

    async def deliver(self, text="", **options):
        """As a platform does: again and again, until it is acknowledged."""
        options.setdefault("key", f"event{next(self._keys)}")
        await self._insist(lambda: self.send(text, **options))

    async def wait(self, seconds):
        self.clock.advance(seconds)
        failures = self.failures
        await self._insist(lambda: self.yard.tick())
        if self.failures > failures:  # A firing that could not be stored is put off.
            await self.wait(RETRY_AFTER.total_seconds())

    async def release(self):
        """Let every slow tool and model answer."""
        self._released.set()
        self._released = asyncio.Event()
        self._stalled.clear()
        await self.settle()

    async def settle(self):
        """Wait until all that is left is stalled or waiting for somebody, and restart whenever it dies."""
        while not await self._survives_until(self._is_quiet):
            await self.restart()

    async def tables(self):
        def everything(tx):
            return SimpleNamespace(now=tx.now, **{name: getattr(tx, name).find() for name in TABLES})

        return await self.read(everything)

    def take_effect(self, tool, tag, context):
        self.effects.append(Effect(tool, tag, context.principal))
        return f"did {tag}"

    async def stall(self, tag):
        stalled = self._stalled
        stalled.append(entry := (tag, object()))
        try:
            await self._released.wait()
        finally:
            stalled[:] = [other for other in stalled if other is not entry]

    async def _serve(self):
        async with Yard(self.root, environ={}, clock=self.clock, models=self.model) as self.yard:
            write, one_at_a_time = self.yard.store.write, asyncio.Lock()

            async def write_alone(change):
                """Writes that share a commit would hide the point between them."""
                async with one_at_a_time:
                    return await write(change)

            self.yard.store.write = write_alone
            async with self.yard.serving():
                self._serving = True
                await asyncio.Future()

    def _committing(self, connection):
        driver = connection.connection.dbapi_connection
        if not self._dead:
            if driver.total_changes == connection.info.get("changes", 0):
                return
            connection.info["changes"] = driver.total_changes
            self.commits += 1
            if not (failure := self._planned.pop(self.commits, None)):
                return
            self.failures += 1
            if failure == "death after":
                driver.commit()
            self._dead = failure != "disk error"
        driver.rollback()
        # A cancelled commit reports to nobody, so whoever awaits it never hears of it again.
        raise asyncio.CancelledError if self._dead else DiskError

    def _logged(self, record):
        text = logging.Formatter().format(record)
        if record.exc_info and not self._dead and DiskError.__name__ not in text:
            self.logged_exceptions.append(text)

    async def _insist(self, action):
        while True:
            attempt = asyncio.create_task(action())
            if not await self._survives_until(attempt.done):
                await self.restart()
            elif not isinstance(attempt.exception(), StoreError):
                attempt.result()
                return await self.settle()

    async def _survives_until(self, condition):
        async with asyncio.timeout(PATIENCE_S):
            while not self._dead:
                assert self.logged_exceptions == []
                if self._process.done() and isinstance(self._process.exception(), DiskError):
                    return False  # It could not start.
                assert not self._process.done(), self._process.exception()
                met = condition()
                if await met if asyncio.iscoroutine(met) else met:
                    break
                if self.clock.sleepers:  # Something is backing off.
                    self.clock.advance((min(self.clock.sleepers.values()) - self.clock.now()).total_seconds())
                await asyncio.sleep(0.003)
        return not self._dead

    async def _is_quiet(self):
        stalled = {tag for tag, _ in self._stalled}

        def quiet(tx):
            if tx.posts.first(state="pending") or tx.dues.earliest(None).at <= tx.now:
                return False
            active = tx.inputs.find(state="active")
            busy = {each.conversation_id for each in active}
            return all(stalled.intersection(errands.tags_in(each.text)) for each in active) and all(
                each.conversation_id in busy or _is_behind_a_parked_call(tx, each)
                for each in tx.inputs.find(state="queued")
            )

        return await self.read(quiet)


def _is_behind_a_parked_call(tx, queued):
    parked = tx.calls.first(conversation_id=queued.conversation_id, state="waiting")
    is_chat = tx.conversations.get(queued.conversation_id).kind == "chat"
    return parked and not is_chat and queued.call_id != parked.id
