"""The stream that tells pages to look again."""

import asyncio
from contextlib import asynccontextmanager

from botyard.service.console import live
from botyard.testing.server import until
from visiting import ANY_PORT, visiting

CHANGED = "data: changed"


@asynccontextmanager
async def following(client):
    async with asyncio.timeout(60), client.stream("GET", "/live") as response:
        lines = (line async for line in response.aiter_lines() if line)
        assert await anext(lines) == CHANGED
        yield lines


async def test_a_burst_is_one_message_and_a_quiet_stream_has_a_heartbeat(serve, monkeypatch):
    monkeypatch.setattr(live, "HEARTBEAT_S", 0)
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client, following(client) as lines:
        await bot.yard.store.write(lambda tx: [tx.emit("graph.started") for _ in range(50)])
        while await anext(lines) != CHANGED:
            pass
        assert await anext(lines) == "event: heartbeat"


async def test_a_broken_file_is_a_change_and_signing_out_ends_the_stream(serve):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client:
        async with following(client) as lines:
            bot.write("bot.yaml", "instructions: [")
            assert await anext(lines) == CHANGED
            await client.post("/sign-out")
            assert {line async for line in lines} <= {CHANGED}
        assert (await client.get("/live")).status_code == 401


async def test_a_reader_who_leaves_is_let_go(serve):
    bot = await serve(ANY_PORT)
    subscribers = bot.yard.store._subscribers
    before = len(subscribers)
    async with visiting(bot.yard) as client:
        async with following(client):
            assert len(subscribers) == before + 1
        await until(lambda: len(subscribers) == before, timeout=20)
