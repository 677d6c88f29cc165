import asyncio
from datetime import timedelta

from botyard.channel import RateLimited
from botyard.runtime import pending
from botyard.testing.script import Hang
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER, STRANGER


async def test_a_flood_is_refused_once_and_others_are_served(serve):
    bot = await serve("limits: {messages_per_minute: 3}")
    bot.model.script = lambda seen: "ok"
    for _ in range(10):
        await bot.say("spam", room="hall")
    await bot.say("/help", room="hall")
    *answers, refusal = bot.texts()
    assert answers == ["ok"] * 3
    assert "over 3 messages in a minute" in refusal
    assert await bot.say("hello", room="hall", by=OTHER) == ["ok"]
    await bot.advance(61)
    assert await bot.say("calm now", room="hall") == ["ok"]


async def test_a_backlog_after_downtime_is_no_flood(serve):
    bot = await serve("limits: {messages_per_minute: 3}")
    for minutes_ago in range(10, 0, -1):
        await bot.say("hello", sent_at=bot.clock.now() - timedelta(minutes=minutes_ago))
    assert len(bot.model.requests) == 10


async def test_a_message_that_is_too_long_reaches_no_model(serve):
    bot = await serve()
    assert "over 50,000 characters" in (await bot.say("x" * 50_001))[0]
    assert bot.model.requests == []


async def test_a_full_queue_refuses_once_and_stop_still_works(serve):
    bot = await serve("limits: {queue_depth: 2, messages_per_minute: 6}")
    bot.model.queue(Hang())
    for _ in range(6):
        await bot.send("more")
    await bot.requests(1)
    assert len(await bot.read(lambda tx: tx.inputs.find())) == 3
    await bot.say("/stop")
    refusal, stopped = bot.texts()
    assert ("2 messages are waiting" in refusal, stopped) == (True, "Stopped.")


async def test_past_the_turns_at_once_a_message_waits_and_its_sender_is_told(serve):
    bot = await serve("yard: {turns_at_once: 1, drain: 0s}")
    release = asyncio.Event()

    async def slow(seen):
        await release.wait()
        return "ok"

    bot.model.script = slow
    await bot.send("first")
    await bot.requests(1)
    await bot.send("second", by=OTHER)
    assert "Your message is saved" in (await until(bot.texts))[0]
    assert len(bot.model.requests) == 1
    release.set()
    await bot.settle()
    assert (bot.texts(MEMBER), bot.texts(OTHER)[1:]) == (["ok"], ["ok"])


async def test_a_rate_limited_room_holds_up_no_other_and_its_wait_outlasts_a_restart(serve):
    bot = await serve()
    bot.send_errors.append(RateLimited(35))
    await bot.send("first", room="hall")
    await until(lambda: bot.read(lambda tx: any(post.not_before for post in tx.posts.find())))
    await bot.restart(down_for=34)
    await bot.send("second")
    await until(bot.texts)
    assert bot.texts("hall") == []
    await until(lambda: bot.clock.advance(1) or bot.texts("hall"))


async def test_an_owner_can_block_and_unblock(serve):
    bot = await serve()
    await bot.say("hello")
    assert await bot.say("/block max") == ["Members cannot use /block."]
    assert "- `mem:mia`: 2" in (await bot.say("/block", by=OWNER))[0]
    assert await bot.say("/block olga", by=OWNER) == ["An owner cannot be blocked."]
    for person in (MEMBER, STRANGER):
        await bot.say(f"/block {person}", by=OWNER)
        assert await bot.say("hello", by=person) == []
    assert {each.kind for each in await bot.read(pending.granted)} == {"block"}
    await bot.say("/unblock mem:mia", by=OWNER)
    assert await bot.say("hello")
