import json

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from harness import OWNER

SCOUT = """\
instructions: Scout.
owners: [mem:sue]
posture: trusted
model: {name: "openai:gpt-5", api_key: "${SCOUT_KEY}"}
toolsets:
  - system
  - {id: web, hosts: ["*.a.org"]}
  - {id: bot, hosts: ["*.a.org"], secrets: {site: {value: "${SCOUT_KEY}", host: a.org}}}
channels: {mem: {account: scout}}
"""


class Managed:
    """A served yard whose model makes the manager calls that it is told to."""

    def __init__(self, bot, **speaker):
        self.bot = bot
        self._speaker = speaker

    def text(self, name="bot.yaml"):
        return (self.bot.root / name).read_bytes().decode()

    async def result(self, tool, /, **arguments):
        self.bot.model.queue(Call(f"system__{tool}", **arguments), "Done.")
        await self.bot.say("Manage.", **self._speaker)
        (result,) = self.bot.results[-1:]
        return result

    async def __call__(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert not result.is_error, result.text
        return json.loads(result.text) if result.text[0] in "[{" else result.text

    async def refusal(self, tool, /, **arguments):
        """Also checks that nothing changed."""
        before = await self._state()
        result = await self.result(tool, **arguments)
        assert result.is_error, result.text
        assert await self._state() == before
        return result.text

    async def offered(self):
        await self.bot.say("Hello.", **self._speaker)
        return set(self.bot.model.requests[-1].tools)

    async def _state(self):
        stored = await self.bot.read(
            lambda tx: (tx.resources.find(), tx.versions.find(), tx.credentials.find())
        )
        return stored, {path: path.read_bytes() for path in self.bot.root.rglob("*.yaml")}


@pytest.fixture
def manage(serve):
    async def start(bot_yaml="", files=None):
        return Managed(await serve(f"posture: trusted\n{bot_yaml}", files), by=OWNER)

    return start


@pytest.fixture
async def sue(manage):
    """The owner of one bot, and not of the yard."""
    catalog = "catalog: {clock: {tools: [get_datetime]}, vault: {tools: [hash], add: never}}"
    yard = await manage(catalog, {"bots/scout.yaml": SCOUT, ".env": "SCOUT_KEY=sk-scout-123456"})
    await until(lambda: "scout" in yard.bot.hosts)
    return Managed(yard.bot, by="sue", account="scout")
