import asyncio
import json
import os

import pytest

from botyard.connect.dialling import address, stay_connected
from botyard.connect.loading import load_machine
from botyard.runtime.machines.links import Machines
from botyard.testing.clock import ManualClock
from botyard.testing.script import Call
from botyard.testing.server import until
from connecting import TOKEN, write_machine
from harness import OWNER
from processes import reserved_port


class Pair:
    """A yard and the machine's side, both in this process, with a real socket between them."""

    def __init__(self, serve, folder, port):
        self._serve = serve
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.folder = folder
        self.project = folder / "project"
        self.clock = ManualClock()
        self.diallers = []

    def bot_yaml(self, laptop=None, **keys):
        usual = {"toolsets": ["bot", "work"], "posture": "trusted", "yard": {"http": {"port": self.port}}}
        usual["yard"]["drain"] = "0s"
        return json.dumps(usual | {"machines": {"laptop": {"token": TOKEN} | (laptop or {})}} | keys)

    async def serve(self, laptop=None, **keys):
        self.bot = await self._serve(self.bot_yaml(laptop, **keys))
        return self.bot

    @property
    def links(self):
        return self.bot.yard.facilities.get(Machines).links

    def dial(self, token=TOKEN, **settings):
        machine = load_machine(
            write_machine(self.folder, **settings), {**os.environ, "BOTYARD_MACHINE_TOKEN": token}
        )
        self.diallers.append(asyncio.create_task(stay_connected(address(self.url), machine, self.clock)))
        return self.diallers[-1]

    async def connect(self, **settings):
        before = dict(self.links)
        dialler = self.dial(**settings)
        await until(lambda: (self.links and self.links != before) or (dialler.done() and dialler.result()))
        return dialler

    async def redial(self):
        """Let the machine's wait before it dials again run out."""
        await until(lambda: any((at - self.clock.now()).seconds <= 30 for at in self.clock.sleepers.values()))
        self.clock.advance(30)

    async def disconnect(self):
        for dialler in self.diallers:
            dialler.cancel()
        await asyncio.gather(*self.diallers, return_exceptions=True)

    async def call(self, tool, *, by=OWNER, room=None, **arguments):
        self.bot.model.queue(Call(tool, **arguments))
        await self.bot.say("Go.", by=by, room=room)
        return self.bot.results[0].text

    async def act(self, action, *, by=OWNER, room=None, **arguments):
        return await self.call("work__local_agent", by=by, room=room, action=action, arguments=arguments)

    async def code(self, *orders, **arguments):
        return await self.call("bot__code", prompt="\n".join(orders), **arguments)


@pytest.fixture
async def pair(serve, tmp_path_factory):
    with reserved_port() as port:
        made = Pair(serve, tmp_path_factory.mktemp("machine").resolve(), port)
        yield made
        await made.disconnect()
