"""What happens to messages that come while a turn is at work."""

import asyncio

import pytest

from botyard.agent.prompt import SILENCE
from botyard.testing.script import Call
from botyard.testing.server import until
from harness import MEMBER, OTHER

WORK = Call("misc__uuid_v4")


async def busy(serve, yaml="", *, then=WORK):
    """A bot whose first reply, `then`, is held back until the returned event is set."""
    bot, release = await serve(yaml), asyncio.Event()

    async def script(seen):
        if len(bot.model.requests) == 1:
            await release.wait()
            return then
        return f"re {seen.prompt.splitlines()[-1]}"

    bot.model.script = script
    await bot.send("book a table", room="hall")
    await bot.requests(1)
    return bot, release


async def answers(bot, release):
    release.set()
    await bot.settle()
    return bot.texts()


async def test_own_messages_join_at_the_next_step_and_other_peoples_queue(serve):
    bot, release = await busy(serve)
    for text, by in [("for four", MEMBER), ("what time is it?", OTHER), ("at eight", MEMBER)]:
        await bot.send(text, by=by, room="hall")
    assert await answers(bot, release) == ["re at eight", "re what time is it?"]
    joined = bot.model.requests[1].history
    assert [message.kind for message in joined] == ["prompt", "reply", "return", "prompt", "prompt"]
    assert joined[3].text.endswith("for four")


@pytest.mark.parametrize(
    ("yaml", "then", "first"),
    [("while_busy: queue", WORK, "re book a table"), ("", "Booked.", "Booked.")],
)
async def test_they_get_turns_of_their_own_by_setting_or_if_there_is_no_next_step(serve, yaml, then, first):
    bot, release = await busy(serve, yaml, then=then)
    await bot.send("for four", room="hall")
    await bot.send("at eight", room="hall")
    assert await answers(bot, release) == [first, "re for four", "re at eight"]


async def test_what_follows_new_does_not_join_the_turn_before_it(serve):
    bot, release = await busy(serve)
    await bot.send("/new", room="hall")
    await bot.send("hello", room="hall")
    assert await answers(bot, release) == ["re book a table", "Started a new conversation.", "re hello"]


async def test_a_joined_message_is_answered_once_after_a_restart(serve):
    bot, release = await busy(serve)
    await bot.send("for four", room="hall")
    answer, bot.model.script = bot.model.script, lambda seen: asyncio.Future()
    release.set()
    await bot.requests(2)
    await bot.stop()
    bot.model.script = answer
    await bot.start()
    assert await answers(bot, release) == ["re for four"]
    assert sum(message.kind == "prompt" for message in bot.model.requests[-1].history) == 2


async def test_a_joined_message_without_a_mention_gives_no_leave_to_drop_the_reply(serve):
    bot, release = await busy(
        serve, f"channels: {{mem: {{allow: [{MEMBER}], rooms: {{hall: {{mention: false}}}}}}}}"
    )
    await bot.send("back in five", room="hall", addressed=False)
    assert await answers(bot, release) == ["re back in five"]
    assert SILENCE not in bot.model.requests[-1].prompt


async def test_a_joined_message_that_breaks_the_turn_is_set_aside_with_it(serve):
    bot, release = await busy(serve)
    await bot.send("poison", room="hall")

    def script(seen):
        if any("poison" in message.text for message in seen.history):
            raise RuntimeError("broken")
        return "Fine."

    async def is_set_aside():
        bot.clock.advance(60)
        return bot.texts()

    bot.model.script = script
    release.set()
    assert "set it aside" in (await until(is_set_aside))[0]
    assert await bot.say("hello", room="hall") == ["Fine."]
