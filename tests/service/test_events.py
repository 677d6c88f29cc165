import asyncio
from contextlib import suppress

import pytest

from botyard import Yard
from botyard.runtime import retrying
from botyard.service.access import Access
from botyard.service.errors import ServiceError
from botyard.service.tools import ToolService
from botyard.testing.script import Call
from calling import MAX, MIA, OLGA, Caller


async def until_type(lines, wanted):
    return await anext(line async for line in lines if line["type"] == wanted)


async def test_a_person_hears_of_the_reply_to_them_and_can_read_it(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    bot.model.queue("In the hall.", "To you.")
    await bot.say("Hello", room="hall")
    async with mia.follow(conversation=(await mia.chats())["@mia"]) as lines:
        assert (await anext(lines))["type"] == "ready"
        await bot.say("/help", room="hall")
        await bot.say("Hello")
        posted = await until_type(lines, "post.added")
    *_, reply = (await mia("message_list", conversation=posted["conversation"]))["messages"]
    assert (reply["id"], reply["text"]) == (posted["message"], "To you.")


async def test_a_post_that_is_tried_again_is_announced_again(serve):
    bot = await serve()
    await bot.say("/help")
    mia, setup = Caller(bot, MIA), bot.yard.setup()
    start = await mia.cursor()

    def fail_and_retry(tx):
        tx.posts.update(tx.posts.last(), state="failed")
        retrying.retry(tx, setup, retrying.failures(tx)[0].id)

    await bot.yard.store.write(fail_and_retry)
    assert "post.added" in [each["type"] for each in await mia.events(start)]


async def test_none_is_missed_or_doubled_between_catching_up_and_following(serve, monkeypatch):
    monkeypatch.setattr("botyard.service.events.BATCH", 4)
    mia = Caller(await serve(), MIA)
    start = await mia.cursor()

    async def add(count):
        return [(await mia("task_create", title="A"))["id"] for _ in range(count)]

    made = await add(5)
    more = asyncio.create_task(add(5))
    async with mia.follow(start) as lines:
        seen = [await until_type(lines, "task.created") for _ in range(10)]
    assert [each["task"] for each in seen] == made + await more
    assert await mia.events(seen[6]["cursor"]) == seen[7:]


@pytest.mark.usefixtures("database_url")
async def test_none_is_missed_among_several_writers_and_writes_that_are_undone(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    start = await mia.cursor()

    def undone(tx):
        tx.emit("task.created", "desk", task=0)
        raise KeyError

    async def write(yard):
        service = ToolService(Access.to(yard, MIA))
        for _ in range(5):
            with suppress(KeyError):
                await yard.store.write(undone)
            await service.call("task_create", {"title": "A"})

    async with Yard(bot.root, environ={}, clock=bot.clock) as other, mia.follow(start) as lines:
        writing = asyncio.gather(write(bot.yard), write(other), write(other))
        async with asyncio.timeout(30):
            seen = [await until_type(lines, "task.created") for _ in range(15)]
        await writing
    assert [each["task"] for each in seen] == [each["id"] for each in (await mia("task_list"))["tasks"]]
    assert await mia.events(seen[6]["cursor"]) == seen[7:]


async def test_only_its_owner_and_the_bots_owners_hear_of_a_timer(serve):
    bot = await serve()
    start = await Caller(bot, MIA).cursor()
    timer = await Caller(bot, MIA)("timer_set", text="Tea", after="1m")
    await bot.advance(60)
    for principal, hears in {MIA: True, OLGA: True, MAX: False}.items():
        heard = [each.get("schedule") for each in await Caller(bot, principal).events(start)]
        assert (timer["id"] in heard) == hears


@pytest.mark.parametrize(
    ("call", "types"),
    [
        (
            Call("invoke_workflow", yaml="nodes: {make: {tool: uuid_v4}}"),
            {"graph.started", "node.started", "node.ended", "graph.ended"},
        ),
        (Call("start_session", prompt="Count"), {"workspace.created"}),
    ],
)
async def test_only_whoever_began_them_hears_of_graphs_and_workspaces(serve, call, types):
    bot = await serve("toolsets: [misc, work, workspaces]\nposture: trusted")
    start = await Caller(bot, MIA).cursor()
    bot.model.queue(call)
    bot.model.script = lambda seen: "Done."
    await bot.say("Go")
    for principal, expected in {MIA: types, OLGA: set(), MAX: set()}.items():
        assert types & {each["type"] for each in await Caller(bot, principal).events(start)} == expected


async def test_an_old_or_unknown_cursor_gets_a_new_one(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    old = await mia.cursor()
    await bot.advance(6 * 86_400)
    assert await mia.events(old) is not None
    await bot.advance(2 * 86_400)
    for cursor in (old, "", "nonsense", f"999999-{2**33}", "9" * 40):
        async with mia.follow(cursor) as lines:
            ready, resync = await anext(lines), await anext(lines)
            assert (ready["type"], resync["type"]) == ("ready", "resync_required")
        assert await mia.events(resync["cursor"]) == []


async def test_a_reader_whom_the_tidying_overtakes_is_told(serve):
    bot = await serve()
    mia = Caller(bot, MIA)
    async with mia.follow() as lines:
        await anext(lines)
        await mia("task_create", title="Missed")
        await bot.advance(8 * 86_400)
        assert (await anext(lines))["type"] == "resync_required"


async def test_losing_access_ends_the_stream(serve, monkeypatch):
    monkeypatch.setattr("botyard.service.events.FILES_POLL_S", 0.01)
    bot = await serve()
    async with Caller(bot, MIA).follow() as lines:
        await anext(lines)
        waiting = asyncio.ensure_future(anext(lines))
        bot.configure("channels: {mem: {allow: [max]}}")
        with pytest.raises(ServiceError, match="no access"):
            await waiting
