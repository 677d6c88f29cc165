"""Handing a chat to a person."""

import re

import pytest

from botyard.channel import Undeliverable
from botyard.testing.memory import MemoryChannel
from botyard.testing.script import Call
from harness import MEMBER, OTHER, OWNER, STRANGER

BOT = f"""
escalate: {{to: "mem:staff", mention: boss, per_person: 2}}
channels: {{mem: {{allow: [{MEMBER}, {OTHER}, "*"]}}}}
"""


async def escalate(bot, by=STRANGER):
    bot.model.queue(Call("system__escalate", summary="Wants a refund, @everyone."))
    return await bot.say("a person, please", by=by)


async def test_the_bot_calls_a_person_and_stays_quiet_through_a_restart_until_resume(serve):
    bot = await serve(BOT)
    await escalate(bot)
    (call,) = [post for post in bot.sent if post.place.room == "staff"]
    assert (call.mention, "mem:sam" in call.text, "Wants a refund" in call.text) == ("boss", True, True)
    assert "asked a person" in bot.texts(STRANGER)[0]

    await bot.restart()
    assert await bot.say("it is order 7", by=STRANGER) == []
    assert len(await bot.say("hello", by=MEMBER)) == 1
    assert await bot.say("/resume", by=STRANGER) == ["I am answering here again."]
    await bot.say("thanks", by=STRANGER)
    assert any(message.text.endswith("order 7") for message in bot.model.requests[-1].history)


@pytest.mark.parametrize(
    ("by", "room", "resumed"),
    [(MEMBER, "staff", True), (OWNER, None, True), (MEMBER, "hall", False), ("gus", "staff", False)],
)
async def test_another_chat_is_resumed_from_the_staff_room_or_by_an_owner(serve, by, room, resumed):
    bot = await serve(BOT)
    await escalate(bot)
    await bot.say(re.search(r"/resume \w+", bot.texts("staff")[0])[0], by=by, room=room)
    assert bool(await bot.say("hello?", by=STRANGER)) == resumed


async def test_one_person_can_escalate_only_so_often(serve):
    bot = await serve(BOT)
    for _ in range(3):
        await escalate(bot)
        await bot.say("/resume", by=STRANGER)
    assert "Too many" in bot.results[0].text
    await escalate(bot, by=OTHER)
    await bot.advance(3600)
    await escalate(bot)
    assert len(bot.texts("staff")) == 4


async def test_the_person_who_is_called_in_private_can_resume_from_there(serve):
    bot = await serve(BOT.replace("mem:staff", f"mem:@{MEMBER}"))
    await escalate(bot)
    await bot.say(re.search(r"/resume \w+", bot.texts(MEMBER)[0])[0], by=MEMBER)
    assert await bot.say("hello?", by=STRANGER)


async def test_a_wake_that_falls_due_meanwhile_is_not_lost(serve):
    bot = await serve(f"{BOT}toolsets: [system, bot]")
    bot.model.queue(
        Call("bot__schedule", action="wake", prompt="Ask about the parcel.", after="10m"), "I will."
    )
    await bot.say("check back later", by=MEMBER)
    await escalate(bot, by=MEMBER)
    (reminder,) = await bot.advance(600)
    assert reminder.startswith("Reminder: Ask about the parcel.")


async def test_the_chat_does_not_wait_for_a_call_that_was_refused(serve, monkeypatch):
    send = MemoryChannel.send

    async def refusing(channel, message):
        if message.place.room == "staff":
            raise Undeliverable("the bot is not in that room")
        return await send(channel, message)

    monkeypatch.setattr(MemoryChannel, "send", refusing)
    bot = await serve(BOT)
    assert "could not reach a person" in (await escalate(bot))[-1]
    assert await bot.say("hello?", by=STRANGER)
