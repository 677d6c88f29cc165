import asyncio

import pytest

from botyard.runtime import pending
from botyard.testing.script import Call
from harness import MEMBER, OWNER, STRANGER


async def test_a_stranger_gets_one_code_and_reaches_no_model_until_an_owner_approves(serve):
    bot = await serve()
    (offer,) = await bot.say("let me in", by=STRANGER)
    assert await bot.say("hello?", by=STRANGER) == []
    assert await bot.say("hello?", by=STRANGER, room="hall") == []
    (item,) = await bot.read(pending.awaiting)
    assert f"`{item.id}`" in offer

    assert await bot.say(f"/approve {item.id}", by=STRANGER) == []
    assert await bot.say(f"/approve {item.id}", by=MEMBER) == ["Only an owner can decide on a pairing code."]
    assert bot.model.requests == []
    await bot.say(f"/approve {item.id.upper()}", by=OWNER)
    assert "You're in" in bot.texts(STRANGER)[-1]
    assert "member" in (await bot.say("/status", by=STRANGER))[0]

    await bot.say(f"/revoke {item.id}", by=OWNER)
    assert "pairing code" in (await bot.say("hello", by=STRANGER))[0]


async def test_pairing_can_be_switched_off(serve):
    bot = await serve("channels: {mem: {pairing: false}}")
    assert await bot.say("hello", by=STRANGER) == []


@pytest.mark.parametrize(
    ("allow", "room", "role"),
    [
        ("sam", None, "member"),
        ("'mem:sam'", None, "member"),
        ("'*'", None, "guest"),
        ("['*', 'room:hall']", "hall", "member"),
        ("['*', 'room:hall']", None, "guest"),
    ],
)
async def test_roles(serve, allow, room, role):
    bot = await serve(f"channels: {{mem: {{allow: {allow}}}}}")
    assert f"`mem:sam`, {role}" in (await bot.say("/status", by=STRANGER, room=room))[0]
    assert "owner" in (await bot.say("/status", by=OWNER))[0]


async def test_the_message_of_a_person_who_was_removed_is_paused_and_not_lost(serve):
    bot = await serve()
    release = asyncio.Event()

    async def slow(seen):
        await release.wait()
        return "for the owner"

    bot.model.script = slow
    await bot.send("first", room="hall", by=OWNER)
    await bot.requests(1)
    await bot.send("second", room="hall")
    bot.configure("channels: {mem: {allow: []}}")
    release.set()
    await bot.settle()
    assert len(bot.model.requests) == 1

    bot.configure("")
    await bot.requests(2)
    assert bot.model.requests[1].prompt.endswith("second")


async def test_rights_are_checked_again_before_each_call(serve):
    bot = await serve()
    await bot.say("let me in", by=STRANGER)
    (item,) = await bot.read(pending.awaiting)
    await bot.say(f"/approve {item.id}", by=OWNER)

    async def revoked_meanwhile(seen):
        await bot.yard.store.write(lambda tx: tx.pairings.delete(id=item.id))
        return Call("misc__inform_user", message="should not appear")

    bot.model.script = revoked_meanwhile
    assert await bot.say("go", by=STRANGER) == [
        "I stopped, because the person who asked no longer has access."
    ]


async def test_other_bots_are_ignored_unless_allowed_and_then_share_a_budget(serve):
    bot = await serve("limits: {bot_messages: 2}\nchannels: {mem: {allow: '*', allow_bots: friend}}")
    bot.model.script = lambda seen: "and you"
    assert await bot.say("hi", by="spammer", is_bot=True, room="hall") == []
    for _ in range(6):
        await bot.say("hi", by="friend", is_bot=True, room="hall")
    assert bot.texts()[:3] == ["and you"] * 3
    assert ["budget of bot messages" in text for text in bot.texts()[3:]] == [True]


async def test_a_person_removed_in_mid_turn_gets_no_more_calls(serve):
    bot = await serve()

    def removed_meanwhile(seen):
        bot.configure("channels: {mem: {allow: []}}")
        return Call("misc__inform_user", message="should not appear")

    bot.model.script = removed_meanwhile
    assert await bot.say("go") == ["I stopped, because the person who asked no longer has access."]


async def test_a_stranger_who_was_denied_gets_no_new_code(serve):
    bot = await serve()
    await bot.say("let me in", by=STRANGER)
    (item,) = await bot.read(pending.awaiting)
    await bot.say(f"/deny {item.id}", by=OWNER)
    await bot.advance(3600)
    assert (await bot.say("please", by=STRANGER), await bot.read(pending.awaiting)) == ([], [])
