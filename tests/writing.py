"""A model that a test makes write piece by piece, and a tool that takes as long as the test likes."""

import asyncio

from botyard.runtime.streaming import presence
from botyard.testing.script import Call
from botyard.tools import Toolset
from botyard.toolsets import BUILT_IN

CRAWL = Call("slow__crawl")


class Writer:
    """Takes over a scripted model. Each request that finds its queue empty stays open until it is ended."""

    def __init__(self, model):
        self._opened = asyncio.Queue()
        respond, progress_of = model.respond, {}

        async def noting_progress(request, progress):
            progress_of[asyncio.current_task()] = progress
            return await respond(request, progress)

        def stay_open(seen):
            reply = OpenReply(progress_of[asyncio.current_task()])
            self._opened.put_nowait(reply)
            return reply.answer

        model.respond, model.script = noting_progress, stay_open

    async def begin(self, text=""):
        """Wait for the next request, and stream that much of the reply."""
        reply = await self._opened.get()
        reply.write(text)
        return reply


class OpenReply:
    def __init__(self, progress):
        self.answer = asyncio.Future()
        self.write, self.status, self.end = progress.text, progress.status, self.answer.set_result


def slow_tool(monkeypatch):
    """Add the toolset `slow`, whose `crawl` runs until the returned event is set."""
    finish, slow = asyncio.Event(), Toolset()

    @slow.tool(permission="read")
    async def crawl() -> None:
        """Take a long time."""
        await finish.wait()

    monkeypatch.setitem(BUILT_IN, "slow", slow.named("slow"))
    return finish


def hurry_previews(monkeypatch):
    for name in "DELAY_S", "PREVIEW_DELAY_S", "GLANCE_S", "OUTAGE_PAUSE_S":
        monkeypatch.setattr(presence, name, 0.005)
