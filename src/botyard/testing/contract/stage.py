"""A real yard in this process, whose real adapters talk to fake platforms."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

from ruamel.yaml import YAML

from botyard import Yard
from botyard.common.clock import Clock
from botyard.common.words import Address
from botyard.testing.script import ScriptedModel
from botyard.testing.server import reserved_port, until

MEMBERS = (1, 2)
STRANGER = 3


def words(seen):
    """What the person last wrote, without its stamp and what is enclosed."""
    return seen.prompt.partition("\n")[2].partition("\n\n(")[0]


def texts(posts):
    return [post.text for post in posts]


def write_yaml(file, content):
    file.parent.mkdir(exist_ok=True)
    YAML(typ="safe").dump(content, file)


def settings_for(fake, people=MEMBERS, **options):
    return fake.settings(**options) | {"allow": [fake.person_id(person) for person in people]}


class SkippingClock(Clock):
    """Real time, except that it jumps over nearly all of each sleep."""

    def __init__(self):
        self._skipped = timedelta()

    def now(self):
        return super().now() + self._skipped

    async def sleep(self, seconds):
        wake_at = self.now() + timedelta(seconds=seconds)
        await asyncio.sleep(seconds / 500)
        self._skipped += max(wake_at - self.now(), timedelta())


class Stage(AsyncExitStack):
    """Unless a test says otherwise, the model answers `re` and the person's words."""

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.clock = SkippingClock()
        self.model = ScriptedModel(lambda seen: f"re {words(seen)}")
        self.fakes = []
        self.port = self.enter_context(reserved_port())

    async def platform(self, transport, bot="desk"):
        webhooks = f"http://127.0.0.1:{self.port}/channels/{bot}"
        self.fakes.append(await self.enter_async_context(transport.fake(self.clock, webhooks)))
        return self.fakes[-1]

    async def serve(self, transport, settings=None, **options):
        """Serve one bot on one new platform, and return that."""
        fake = await self.platform(transport)
        self.write_bot({fake.channel: settings_for(fake) | (settings or {})}, **options)
        await self.start()
        return fake

    def write_bot(self, channels, bot="desk", toolsets="system", **more):
        spec = {"id": bot, "instructions": f"You are {bot}.", "toolsets": toolsets, "channels": channels}
        spec |= more
        if bot == "desk":
            write_yaml(self.root / "bot.yaml", spec | {"yard": {"http": {"port": self.port}}})
        else:
            write_yaml(self.root / "bots" / f"{bot}.yaml", spec)

    async def start(self, channels=1):
        """Serve the yard, and wait until that many channels have connected."""
        self._events = []
        self._running = await self.enter_async_context(AsyncExitStack())
        self.yard = Yard(self.root, environ={}, clock=self.clock, models=self.model)
        await self._running.enter_async_context(self.yard)
        self._running.enter_context(self.yard.store.subscribed(self._events.append))
        await self._running.enter_async_context(self.yard.serving())
        await self.connected(channels)

    async def connected(self, channels):
        await until(lambda: sum(event.kind == "channel.ready" for event in self._events) >= channels)

    def adapter(self, fake):
        return self.yard.facilities.connected(Address("desk", fake.channel, room=""))

    async def stop(self):
        await self._running.aclose()

    async def settle(self):
        """Wait until all that has been taken in is answered, and each answer sent or given up."""

        def quiet(tx):
            working = tx.inputs.first(state=("queued", "active"))
            return not (working or tx.posts.first(state="pending") or tx.previews.first())

        await until(lambda: self.yard.store.read(quiet))

    async def posts_after(self, fake, action):
        """All that the bot posts in answer to something that a person does."""
        before = len(fake.posts)
        await action
        await fake.wait_for_posts(before + 1)
        await self.settle()
        return fake.posts[before:]

    @property
    def heard(self):
        """The person's words in each request that reached the model."""
        return [words(seen) for seen in self.model.requests]


class Chat:
    """One bot on one platform, from the people's side."""

    def __init__(self, stage, fake):
        self._stage = stage
        self.fake = fake

    async def say(self, text, **options):
        """Write to the bot, and return its posts. The message is kept as `said`."""

        async def write():
            self.said = await self.fake.say(text, **options)

        return await self._stage.posts_after(self.fake, write())

    async def press(self, post, label, **options):
        return await self._stage.posts_after(self.fake, self.fake.press(post, label, **options))

    async def shown(self, *answer, **options):
        """The posts in which this answer of the model's arrives."""
        self._stage.model.queue(answer)
        return await self.say("Go on.", **options)
