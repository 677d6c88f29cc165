"""`kill -9` of a real `botyard run`, while each channel has a stream standing at each of its steps."""

import asyncio
import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, closing

from aiohttp import web

from botyard.testing.contract.stage import settings_for, texts, write_yaml
from botyard.testing.discord import FakeDiscord
from botyard.testing.platform import Fault
from botyard.testing.server import LoopbackServer, until
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram
from processes import Server

START, REST = "Once upon a time", ", the end."
STEPS = ["direct", "in_a_room", "last_edit_in_flight", "first_request_in_flight"]


class Storyteller(LoopbackServer):
    """A model server that streams a story's start, and the rest once a chat may hear it."""

    def __init__(self):
        super().__init__()
        self.may_end = defaultdict(asyncio.Event)
        self.requests = Counter()
        self.app.router.add_post("/v1/chat/completions", self._tell)

    async def _tell(self, request):
        chat = (await request.json())["messages"][-1]["content"].partition("\n")[2]
        self.requests[chat] += 1
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        await stream.write(chunk(START))
        await self.may_end[chat].wait()
        if request.transport:
            await stream.write(chunk(REST, "stop") + b"data: [DONE]\n\n")
        return stream


def chunk(text, finish_reason=None):
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    body = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "fake", "choices": [choice]}
    return f"data: {json.dumps(body)}\n\n".encode()


class Streams:
    """One platform's chats. A fault meets its next request, whoever's it is, so the order matters."""

    def __init__(self, fake, model):
        self.fake, self._model, self._places = fake, model, {}

    async def stall(self):
        await asyncio.gather(*map(self._stream, STEPS[:3]))
        self.fake.edit_faults.append(Fault("hang_after"))
        self._model.may_end[f"{self.fake.channel} last_edit_in_flight"].set()
        await until(lambda: not self.fake.edit_faults)

    async def hang_a_first_request(self):
        self.fake.faults.append(Fault("hang_after"))
        await self._begin("first_request_in_flight")
        await until(lambda: self.shown("first_request_in_flight"))

    def shown(self, step):
        return texts(post for post in self.fake.posts if post.place == self._places[step])

    async def _begin(self, step):
        said = await self.fake.say(f"{self.fake.channel} {step}", room=STEPS.index(step) or None)
        self._places[step] = said.place

    async def _stream(self, step):
        await self._begin(step)
        place = self._places[step]
        await until(lambda: any(each.place == place and START in each.text for each in self.fake.history))


def is_settled(root):
    with closing(sqlite3.connect(root / ".botyard" / "botyard.db")) as database:
        work = "previews", "posts WHERE state = 'pending'", "inputs WHERE state != 'done'"
        return not any(database.execute(f"SELECT 1 FROM {rows}").fetchone() for rows in work)


async def test_a_kill_at_any_step_of_a_stream_leaves_one_complete_answer(tmp_path):
    model, fakes = Storyteller(), [FakeTelegram(), FakeSlack(), FakeDiscord()]
    fakes[-1].rest.hang_seconds = 600
    platforms = [Streams(fake, model) for fake in fakes]
    async with AsyncExitStack() as stack:
        for each in model, *fakes:
            await stack.enter_async_context(each)
        bot = {
            "instructions": "Tell stories.",
            "model": {"name": "openai-compatible:fake", "base_url": f"{model.url}/v1", "api_key": "unused"},
            "channels": {fake.channel: settings_for(fake) for fake in fakes},
        }
        write_yaml(tmp_path / "bot.yaml", bot)
        server = await stack.enter_async_context(Server(tmp_path, channels=len(fakes)))
        await asyncio.gather(*(each.stall() for each in platforms))
        await asyncio.gather(*(each.hang_a_first_request() for each in platforms))
        await server.kill()
        for event in model.may_end.values():
            event.set()
        await server.start()
        await until(lambda: is_settled(tmp_path))
        assert "Traceback" not in server.log

    shown = {f"{each.fake.channel} {step}": each.shown(step) for each in platforms for step in STEPS}
    # Telegram cannot be asked what it has posted. That is why a preview begins without any of the answer.
    assert shown == {chat: [START + REST] for chat in shown} | {
        "telegram first_request_in_flight": ["Writing…", START + REST]
    }
    assert model.requests == {chat: 1 if "last_edit" in chat else 2 for chat in shown}
    assert [violation for fake in fakes for violation in fake.violations] == []
