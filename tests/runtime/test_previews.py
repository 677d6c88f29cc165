"""What a chat is shown while a reply is on its way, whatever the platform."""

import asyncio
from itertools import pairwise
from time import monotonic
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard.channel import Incoming, OutcomeUnknown, Place, RateLimited, Sender, Unavailable, Undeliverable
from botyard.common import secrets
from botyard.common.words import OPERATOR, Address
from botyard.runtime.inbox import open_chat
from botyard.runtime.sessions import start_session
from botyard.runtime.streaming import presence, previews
from botyard.testing.memory import MemoryChannel
from botyard.testing.script import Call, Fail
from botyard.testing.server import until
from harness import MEMBER
from writing import CRAWL, Writer, hurry_previews, slow_tool

BOT = """
toolsets: [system, slow, bot]
agents: {scout: {description: Looks things up, instructions: Look., toolsets: [slow]}}
"""
ASK_SCOUT = Call("system__invoke_agent", agent_id="scout", prompt="Look")


@pytest.fixture
async def bot(serve, monkeypatch):
    hurry_previews(monkeypatch)
    finish = slow_tool(monkeypatch)
    bot = await serve(BOT)
    bot.preview_pace, bot.writer, bot.finish_crawl = 0, Writer(bot.model), finish.set
    return bot


async def shows(bot, text="", status=""):
    """Wait for a preview in just this state, and return its handle."""
    wanted = (text, status)
    return await until(
        lambda: next((key for key, p in bot.showing.items() if (p.text, p.status) == wanted), None)
    )


async def streaming(bot, text="Once upon"):
    await bot.send("Tell a story")
    reply = await bot.writer.begin(text)
    return reply, await shows(bot, text)


async def outcome(bot):
    """The chat's texts, once nothing else is left in it."""
    await bot.settle()
    await until(lambda: bot.read(lambda tx: not tx.previews.count()))
    assert bot.showing == {}
    return bot.texts()


async def message_ids(bot):
    return [each for post in await bot.read(lambda tx: tx.posts.find()) for each in post.sent_ids]


async def glances():
    """Time enough for anything to be shown that would be."""
    for _ in range(12):
        await asyncio.sleep(presence.GLANCE_S)


async def test_words_are_shown_as_they_come_and_the_reply_takes_their_place(bot):
    reply, handle = await streaming(bot)
    reply.write("Once upon a time")
    await shows(bot, "Once upon a time")
    reply.end("Once upon a time, the end.")
    assert await outcome(bot) == ["Once upon a time, the end."]
    assert await message_ids(bot) == [handle]
    states = [(each.text, each.status, each.reader) for each in bot.previews[:3]]
    assert states == [("", "Writing…", MEMBER), ("Once upon", "", MEMBER), ("Once upon a time", "", MEMBER)]


async def test_a_quick_reply_has_no_preview_however_long_the_model_thought(bot, monkeypatch):
    monkeypatch.setattr(presence, "PREVIEW_DELAY_S", 60)
    await bot.send("Hello")
    reply = await bot.writer.begin("Hi")
    await glances()
    reply.end("Hi!")
    assert (await outcome(bot), bot.previews) == (["Hi!"], [])


async def test_a_setting_turns_previews_off(serve, monkeypatch):
    hurry_previews(monkeypatch)
    bot = await serve("channels: {mem: {allow: [mia], streaming: false}}")
    bot.preview_pace, writer = 0, Writer(bot.model)
    await bot.send("Hello")
    await writer.begin("Hi")
    await glances()
    assert bot.previews == []


async def test_the_marker_for_silence_shows_nothing_a_letter_at_a_time_and_a_real_no_is_shown(bot):
    await bot.send("Thanks")
    reply = await bot.writer.begin()
    for end in range(1, 10):
        reply.write("NO_REPLY\n"[:end])
        await glances()
    reply.end("NO_REPLY")
    assert (await outcome(bot), bot.previews) == ([], [])

    reply, _ = await streaming(bot, "No")
    reply.end("No")
    assert await outcome(bot) == ["No"]


async def test_no_piece_of_a_secret_is_shown(bot, monkeypatch):
    monkeypatch.setattr(secrets, "_known", ("xoxb-123456",))
    await bot.send("What is the token?")
    reply = await bot.writer.begin("It is xoxb-1234")
    await shows(bot, "It is")
    reply.write("It is xoxb-123456, I think")
    await shows(bot, "It is [secret], I think")


@given(st.lists(st.text("ab", min_size=2, max_size=5), min_size=1, max_size=3), st.data())
def test_a_text_cut_within_a_secret_shows_nothing_from_its_start_on(known, data):
    secret = data.draw(st.sampled_from(known))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(secrets, "_known", tuple(sorted(known, key=len, reverse=True)))
        cut = secret[: data.draw(st.integers(1, len(secret) - 1))]
        assert secrets.redact_unfinished(f"It is {cut}") == "It is "


async def test_past_the_limit_the_first_message_stays_and_the_status_counts_on(bot):
    first = "word " * 300 + "end."
    story = f"{first}\n\n{'more ' * 199}more."
    await bot.send("Tell a story")
    reply = await bot.writer.begin(story)
    handle = await shows(bot, first, "Writing… 2,506 characters so far")
    reply.end(story)
    assert "\n\n".join(await outcome(bot)) == story
    assert (await message_ids(bot))[0] == handle


async def test_words_before_a_tool_stay_and_its_status_comes_below_them(bot):
    reply, first = await streaming(bot, "Let me look")
    reply.end(["Let me look.", CRAWL])
    second = await shows(bot, status="Running crawl…")
    assert bot.texts() == ["Let me look."]
    bot.finish_crawl()
    reply = await bot.writer.begin()
    await shows(bot, status="Thinking…")
    reply.end(Call("system__ask_user", prompt="Which?", choices=["A", "B"]))
    assert await outcome(bot) == ["Let me look.", "Which?"]
    assert await message_ids(bot) == [first, second]
    assert [button.label for button in bot.sent[-1].buttons] == ["A", "B"]


async def test_a_providers_retry_replaces_the_words_that_it_lost(bot):
    reply, handle = await streaming(bot)
    reply.status("Overloaded. Trying again in 5 seconds.")
    assert await shows(bot, status="Overloaded. Trying again in 5 seconds.") == handle
    reply.write("Long ago")
    assert await shows(bot, "Long ago") == handle


async def test_a_sub_agent_shows_what_it_does_and_never_its_words(bot):
    bot.model.queue(ASK_SCOUT, CRAWL)
    await bot.send("Find out")
    await shows(bot, status="scout: Running crawl…")
    bot.finish_crawl()
    childs = await bot.writer.begin("Between us")
    await shows(bot, status="scout: Working…")
    childs.end("Between us: 42")
    reply = await bot.writer.begin("It is")
    await shows(bot, "It is")
    reply.end("It is 42.")
    assert await outcome(bot) == ["It is 42."]
    assert not any("Between" in each.text + each.status for each in bot.previews)


@pytest.mark.parametrize("how", ["wake", "create"])
@pytest.mark.parametrize("first", [[], [ASK_SCOUT]], ids=["itself", "its child"])
async def test_a_scheduled_run_shows_nothing(bot, how, first):
    bot.model.queue(Call("bot__schedule", action=how, after="1m", prompt="Check"), "NO_REPLY", *first)
    await bot.say("Check in a minute")
    bot.previews.clear()
    bot.clock.advance(60)
    await bot.yard.tick()
    await bot.writer.begin("All is well")
    await glances()
    assert bot.previews == []


async def test_a_session_at_the_chats_address_shows_nothing(bot, monkeypatch):
    typing = AsyncMock()
    monkeypatch.setattr(MemoryChannel, "typing", typing)
    await bot.yard.store.write(
        lambda tx: start_session(
            tx,
            bot.yard.setup(),
            "desk",
            "desk",
            "Work",
            OPERATOR,
            reports_to=open_chat(tx, Address("desk", "mem", MEMBER)),
        )
    )
    await bot.writer.begin("Working on it")
    await glances()
    assert (bot.previews, typing.await_count) == ([], 0)


async def test_a_commands_reply_in_mid_turn_is_a_new_message_and_the_preview_moves_below_it(bot):
    reply, first = await streaming(bot)
    await bot.send("/help")
    await until(lambda: bot.sent and first not in bot.showing)
    second = await shows(bot, "Once upon")
    reply.end("The end.")
    assert (await outcome(bot))[1:] == ["The end."]
    assert await message_ids(bot) == [bot.sent[0].key, second]


async def test_the_preview_moves_below_a_message_that_joins_the_turn(bot):
    bot.model.queue(CRAWL)
    await bot.send("Book a table")
    first = await shows(bot, status="Running crawl…")
    await bot.send("for four")
    bot.finish_crawl()
    await bot.writer.begin("Booked")
    assert await shows(bot, "Booked") != first
    await until(lambda: first not in bot.showing)


async def test_silence_and_stop_withdraw_the_preview_and_a_failure_replaces_it(bot):
    reply, _ = await streaming(bot)
    reply.end("NO_REPLY")
    assert await outcome(bot) == []

    await streaming(bot)
    await bot.send("/stop")
    assert await outcome(bot) == ["Stopped."]

    reply, _ = await streaming(bot)
    reply.end(Fail(500))
    assert await outcome(bot) == ["Stopped.", "The model could not answer."]


@pytest.mark.parametrize("error", [Undeliverable("deleted"), KeyError("a bug")])
async def test_a_refused_last_edit_becomes_a_new_message(bot, error):
    reply, handle = await streaming(bot, "The end.")
    bot.edit_errors.append(error)
    reply.end("The end.")
    assert await outcome(bot) == ["The end."]
    assert await message_ids(bot) != [handle]


@pytest.mark.parametrize("error", [RateLimited(35), OutcomeUnknown("cut")])
async def test_a_last_edit_that_must_wait_is_made_once_also_after_a_restart(bot, error):
    reply, handle = await streaming(bot, "The end.")
    bot.edit_errors.append(error)
    reply.end("The end.")
    await until(lambda: bot.read(lambda tx: any(post.not_before for post in tx.posts.find())))
    await bot.restart(down_for=35)
    assert await outcome(bot) == ["The end."]
    assert await message_ids(bot) == [handle]


async def test_a_rate_limit_silences_the_rooms_previews_and_does_not_hold_up_the_reply(bot):
    reply, handle = await streaming(bot)
    bot.edit_errors.append(RateLimited(3600))
    reply.write("Once upon a time")
    await until(lambda: not bot.edit_errors)
    await glances()
    assert bot.showing[handle].text == "Once upon"
    reply.end("The end.")
    assert await outcome(bot) == ["The end."]


async def test_an_outage_only_delays_a_preview_and_its_withdrawal(bot):
    bot.edit_errors += [Unavailable("down")] * 2
    await streaming(bot)
    bot.edit_errors.append(Unavailable("down"))
    assert await bot.say("/stop") == ["Stopped."]
    await until(lambda: bot.clock.advance(1) or not bot.showing)


async def test_a_request_that_hangs_is_given_up_and_what_it_posted_is_found(bot, monkeypatch):
    show = MemoryChannel.show

    async def hang_after(channel, preview):
        await show(channel, preview)
        await asyncio.Future()

    monkeypatch.setattr(MemoryChannel, "show", hang_after)
    monkeypatch.setattr(previews, "LONGEST_REQUEST_S", 0.05)
    await bot.send("Tell a story")
    reply = await bot.writer.begin("Once upon")
    await until(lambda: bot.previews)
    reply.end("The end.")
    assert await outcome(bot) == ["The end."]


async def test_a_draft_is_renewed_before_it_fades(bot, monkeypatch):
    async def draft(channel, preview):
        bot.previews.append(preview)

    monkeypatch.setattr(MemoryChannel, "show", draft)
    monkeypatch.setattr(previews, "RENEW_S", 0)
    await bot.send("Tell a story")
    reply = await bot.writer.begin("Once upon")
    await until(lambda: [each.text for each in bot.previews].count("Once upon") > 1)
    reply.end("The end.")
    assert await outcome(bot) == ["The end."]
    assert len({each.key for each in bot.previews}) == 1


async def test_a_rooms_threads_share_its_pace(bot, monkeypatch):
    show, times = MemoryChannel.show, []

    async def timed(channel, preview):
        times.append(monotonic())
        return await show(channel, preview)

    monkeypatch.setattr(MemoryChannel, "show", timed)
    bot.preview_pace = 0.05
    for thread in "abc":
        await bot.hosts[""].receive(Incoming(thread, Place("hall", thread), Sender(MEMBER, "Mia"), "Go"))
        await bot.writer.begin(f"In {thread}")
    for thread in "abc":
        await shows(bot, f"In {thread}")
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.049
