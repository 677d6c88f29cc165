"""A real yard on a real database, with a scripted model, a clock that stands still and a minimal channel."""

from contextlib import AsyncExitStack
from itertools import count
from textwrap import dedent
from typing import ClassVar

from ruamel.yaml import YAML

from botyard import Yard
from botyard.channel import ChannelPlugin, Incoming, Place, Sender
from botyard.testing.clock import ManualClock
from botyard.testing.memory import Memory, MemoryChannel, MemorySettings
from botyard.testing.script import ScriptedModel
from botyard.testing.server import until
from botyard.yard.files import channel_plugins

OWNER, MEMBER, OTHER, STRANGER = "olga", "mia", "max", "sam"

DEFAULTS = {
    "id": "desk",
    "instructions": "Help.",
    "timezone": "UTC",
    "owners": [f"mem:{OWNER}"],
    "toolsets": ["system", "misc"],
    "channels": {"mem": {"allow": [MEMBER, OTHER]}},
}

WHOAMI = """
from botyard import ToolContext, tool

@tool
def poke(context: ToolContext):
    "A write that says who made it."
    return f"{context.principal} {context.role}"
"""


def connect(settings, host):
    return MemoryChannel(settings, host, Harness.current)


PLUGIN = ChannelPlugin(MemorySettings, f"{__name__}:connect", "none")


class Harness(Memory):
    current: ClassVar["Harness"]
    database_url = "sqlite:///.botyard/botyard.db"

    def __init__(self, root, bot_yaml, files):
        super().__init__()
        self.root = root
        self.clock = ManualClock()
        self.model = ScriptedModel()
        self._keys = count()
        for name, text in files.items():
            self.write(name, text)
        self.configure(bot_yaml)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(dedent(text))

    def configure(self, bot_yaml):
        """Write bot.yaml: the defaults, overridden key by key. A key set to null is left out.

        No embedding model is loaded unless `yard.search` is given.
        """
        yaml = YAML(typ="safe")
        merged = DEFAULTS | {"yard": {"drain": "0s"}} | (yaml.load(dedent(bot_yaml)) or {})
        merged["yard"] = {"search": {"embeddings": False}, "database": self.database_url} | (
            merged["yard"] or {}
        )
        yaml.sort_base_mapping_type_on_output = "graphs" not in merged  # Their nodes run in order.
        yaml.dump({key: value for key, value in merged.items() if value is not None}, self.root / "bot.yaml")

    async def __aenter__(self):
        Harness.current = self
        channel_plugins()["mem"] = PLUGIN
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        del channel_plugins()["mem"]
        assert self.model.violations == []

    async def start(self):
        self._running = AsyncExitStack()
        self.yard = await self._running.enter_async_context(
            Yard(self.root, environ={}, clock=self.clock, models=self.model)
        )
        await self._running.enter_async_context(self.yard.serving())
        await until(lambda: "" in self.hosts)

    async def stop(self):
        """Running turns are cut off where they are, as `drain` is zero."""
        await self._running.aclose()

    async def restart(self, down_for=0):
        await self.stop()
        self.clock.advance(down_for)
        await self.start()

    async def read(self, query):
        return await self.yard.store.read(query)

    async def send(self, text="", *, by=MEMBER, room=None, is_bot=False, account="", **more):
        """Write to the bot, directly unless a room is named, without waiting for an answer."""
        sender = Sender(by, by.title(), is_bot)
        more.setdefault("key", str(next(self._keys)))
        await self.hosts[account].receive(
            Incoming(place=Place(room or by), sender=sender, text=text, direct=room is None, **more)
        )

    async def say(self, text="", **options):
        """Write to the bot, and return the texts that it posts before all is quiet."""
        return await self._posts_after(self.send(text, **options))

    async def press(self, label, *, post=None, **options):
        post = post or next(message for message in reversed(self.sent) if message.buttons)
        value = next(button.value for button in post.buttons if button.label == label)
        return await self.say(button=value, **options)

    async def advance(self, seconds):
        self.clock.advance(seconds)
        return await self._posts_after(self.yard.tick())

    async def settle(self):
        def quiet(tx):
            return not tx.inputs.first(state=("queued", "active")) and not tx.posts.first(
                state="pending", channel="mem"
            )

        await until(lambda: self.read(quiet), timeout=20)

    async def requests(self, count):
        """Wait until the model has been asked that many times."""
        await until(lambda: len(self.model.requests) >= count, timeout=20)

    def texts(self, room=None):
        return [message.text for message in self.sent if room in (None, message.place.room)]

    @property
    def results(self):
        """The tool results in the model's latest request."""
        return self.model.requests[-1].results

    async def _posts_after(self, action):
        before = len(self.sent)
        await action
        await self.settle()
        return self.texts()[before:]
