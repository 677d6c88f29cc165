"""Daily caps. Each scripted request uses 110 tokens."""

import asyncio
from dataclasses import replace

import pytest

from botyard.testing.script import ScriptedModel
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER

STOPPED = "I have reached my spending limit for today, so I cannot answer until tomorrow."


@pytest.fixture
def thirty_cents_a_request(monkeypatch):
    respond = ScriptedModel.respond

    async def priced(model, request, progress):
        await asyncio.sleep(0.01)  # So that requests overlap.
        response = await respond(model, request, progress)
        return replace(response, usage=replace(response.usage, usd=0.3))

    monkeypatch.setattr(ScriptedModel, "respond", priced)


async def test_a_dollar_a_day_stops_ten_chats_at_once_and_each_is_told_once(serve, thirty_cents_a_request):
    bot = await serve("limits: {usd_per_day: 1}")
    rooms = [f"room{number}" for number in range(10)]
    for _ in range(3):
        await asyncio.gather(*(bot.send("hello", room=room) for room in rooms))
        await bot.settle()
        await bot.advance(2 * 3600)
    assert len(bot.model.requests) == 4
    assert [bot.texts(room).count(STOPPED) for room in rooms] == [1] * 10
    assert bot.texts(OWNER) == ["desk has used $0.90 of $1.00 today. At the limit it stops until midnight."]

    await bot.advance(6 * 3600)
    assert (await bot.say("a new day"))[0].endswith("a new day")


async def test_a_persons_cap_holds_in_every_chat_and_for_nobody_else(serve):
    bot = await serve("limits: {tokens_per_person: 200}")
    for by in (MEMBER, MEMBER, OWNER, OWNER):
        await bot.say("hello", by=by)
    assert "You have reached your" in (await bot.say("more", room="hall"))[0]
    for by in (OTHER, OWNER):
        assert (await bot.say("more", by=by, room="hall"))[0].endswith("more")


async def test_usage_shows_a_member_their_own_and_an_owner_everybodys(serve):
    bot = await serve("limits: {tokens_per_day: 1000}")
    await bot.say("hello")
    await bot.say("hello", by=OTHER)
    (own,) = await bot.say("/usage")
    assert ("You: 1 requests, 110 tokens" in own, "220 of 1,000 tokens" in own, OTHER in own) == (
        True,
        True,
        False,
    )
    assert f"`mem:{OTHER}`: 1 requests" in (await bot.say("/usage", by=OWNER))[0]


async def test_a_schedule_that_meets_a_cap_all_day_runs_again_the_next(serve):
    hourly = "schedules: [{id: news, cron: '0 * * * *', prompt: News., to: 'mem:hall'}]"
    bot = await serve(f"limits: {{tokens_per_day: 100}}\n{hourly}")
    await bot.say("hello")
    for seconds in (3600, 3600, 3600, 3600):
        await bot.advance(seconds)
    assert bot.texts("hall") == []
    await bot.advance(24 * 3600)
    assert len(bot.texts("hall")) == 1


async def test_stopping_a_request_is_no_way_around_a_cap(serve):
    bot = await serve("limits: {tokens_per_person: 200}")
    await bot.say("hello")
    bot.model.script = lambda seen: asyncio.Future()
    await bot.send("write a novel")
    await bot.requests(2)
    await bot.say("/stop")
    await until(lambda: bot.read(lambda tx: tx.spending.count() == 2))
    assert "You have reached your" in (await bot.say("another"))[0]
