"""Connecting to Discord, hearing, catching up and posting."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import aiohttp
import pytest

from botyard.channel import (
    Button,
    Misconfigured,
    OutcomeUnknown,
    Place,
    RateLimited,
    Sender,
    Unavailable,
    Undeliverable,
)
from botyard.testing.discord import FakeDiscord
from botyard.testing.discord.world import BOT, BOT_ROLE, SERVER, TOKEN, MessageType, Permission
from botyard.testing.platform import Fault
from botyard.testing.server import until
from botyard_discord import DiscordSettings

ROLE = "400000000000000001"


@asynccontextmanager
async def run_task(channel):
    task = asyncio.create_task(channel.run())
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await channel.close()


# Starting


def test_neither_the_plugin_nor_the_fake_imports_the_sdk():
    code = "import sys, botyard_discord, botyard.testing.discord; sys.exit('discord' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_empty_token_switches_the_channel_off():
    assert DiscordSettings().why_off() == "its token is empty"
    assert DiscordSettings(token=TOKEN).why_off() is None


async def test_a_bad_token_names_the_fix_and_not_the_token(fake, running):
    settings = fake.settings(bad_token=True)
    with pytest.raises(Misconfigured, match="DISCORD_BOT_TOKEN") as refusal:
        async with running(**settings):
            pass
    assert settings["token"] not in str(refusal.value)


async def test_a_wrong_api_path_names_the_setting(fake, running):
    with pytest.raises(Misconfigured, match="api_url"):
        async with running(api_url=fake.url):
            pass


async def test_insisting_on_an_intent_that_the_portal_withholds(fake, running):
    fake.world.message_content = False
    with pytest.raises(Misconfigured, match="Message Content Intent"):
        async with running(message_content=True):
            pass


@pytest.mark.parametrize(("portal", "setting", "warnings"), [(False, None, 1), (True, False, 0)])
async def test_without_the_intent_only_mentions_are_heard(fake, host, running, portal, setting, warnings):
    fake.world.message_content = portal
    async with running(message_content=setting):
        await fake.say("chatter", room=1, mention=False)
        await fake.say("question", room=1)
        await host.hears("question")
    assert host.texts == ["question"]
    assert len(host.warnings) == warnings


async def test_without_the_intent_an_emptied_message_is_not_passed_on(fake, host, running, room, outgoing):
    fake.world.message_content = False
    async with running() as bot:
        await bot.send(outgoing(room))
        await fake.say(f"<@&{BOT_ROLE}> by role", room=1, mention=False)
        await fake.say("ping off", reply_to=fake.posts[0], mention=False, fields={"mentions": []})
        await fake.say("question", room=1)
        await host.hears("question")
    assert host.texts == ["question"]


async def test_a_failed_first_handshake_is_an_outage(fake, running):
    fake.gateway.reachable = False
    with pytest.raises(Unavailable, match="gateway cannot be reached"):
        async with running():
            pass


@pytest.mark.parametrize(("code", "advice"), [(4004, "Reset Token"), (4011, "4011")])
async def test_a_final_close_ends_the_run(fake, host, adapter, code, advice):
    async with run_task(adapter()) as run:
        await until(lambda: host.identity)
        await fake.gateway.disconnect(code)
        with pytest.raises(Misconfigured, match=advice):
            await run


async def test_a_second_address_is_refused_until_the_first_is_free(running, room, outgoing):
    async with FakeDiscord() as other:
        async with running() as first:
            with pytest.raises(Misconfigured, match="another in this process"):
                async with running(**other.settings()):
                    pass
            await first.send(outgoing(room))
        async with running(**other.settings()) as second:
            with pytest.raises(Unavailable):
                await first.send(outgoing(room, "for the first address"))
            await second.send(outgoing(room, "for the second"))
        assert [post.text for post in other.posts] == ["for the second"]


# Hearing


async def test_a_direct_message(fake, host, bot):
    said = await fake.say("/new", photo=True)
    event = await host.hears("/new")
    assert (event.key, event.place, event.direct, event.addressed) == (said.id, said.place, True, True)
    assert event.sender == Sender(fake.person_id(1), "Person 1")
    assert [file.media_type for file in event.files] == ["image/jpeg"]
    assert await bot.direct_place(fake.person_id(1)) == said.place


@pytest.mark.parametrize("mention", [f"<@{BOT}>", f"<@!{BOT}>,", f"<@&{BOT_ROLE}>"])
async def test_a_mention_is_removed_and_others_are_spelled_out(fake, host, bot, mention):
    text = f"{mention} ask <@{fake.person_id(2)}> in <#{fake.room_id(1)}>"
    said = await fake.say(text, room=1, mention=False)
    event = await host.hears("ask @Person 2 in #room-1")
    assert (event.place, event.addressed, event.direct) == (Place(fake.room_id(1), said.id), True, False)


async def test_chatter_is_passed_on_unaddressed_from_every_kind_of_place(fake, host, bot, room):
    for place in (room, await fake.open_thread(1), await fake.open_forum_post()):
        for text in (f"first in {place}", f"second in {place}"):
            await fake.say(text, place=place, mention=False)
            event = await host.hears(text)
            assert (event.place, event.addressed) == (place, False)


async def test_a_reply_continues_the_chat_of_the_post(fake, host, bot, room, outgoing):
    sent = await bot.send(outgoing(room))
    said = await fake.say("thanks", reply_to=fake.posts[0], mention=False, fields={"mentions": []})
    event = await host.hears("thanks")
    assert (event.place, event.addressed, event.reply_to) == (room, True, sent)
    assert said.place == room


async def test_bots_are_flagged_and_own_and_system_messages_left_out(fake, host, bot, room, outgoing):
    await bot.send(outgoing(room))
    await fake.say("joined", room=1, fields={"type": MessageType.JOINED})
    await fake.say("bot", room=1, from_bot=True)
    await fake.say("webhook", room=1, person=2, fields={"webhook_id": fake.person_id(2)})
    await host.hears("webhook")
    assert [(event.text, event.sender.is_bot) for event in host.events] == [("bot", True), ("webhook", True)]


async def test_a_failed_commit_is_tried_again_in_its_turn(fake, host, bot):
    await fake.say("one")
    await host.hears("one")
    host.failing_commits = 2
    await fake.say("two")
    await fake.say("three")
    await host.hears("three")
    assert host.texts == ["one", "two", "three"]


async def test_messages_that_come_during_a_commit_share_the_next(fake, host, running):
    burst = [f"message {number}" for number in range(30)]
    async with running():
        async with host.disk:
            for text in burst:
                last = await fake.say(text)
            await fake.say("elsewhere", room=1)
            await until(lambda: f"GET /channels/{fake.room_id(1)}/messages" in fake.rest.requests)
        await host.hears("elsewhere")
    assert host.texts == [*burst, "elsewhere"]
    assert host.commits < 10
    assert host.saved[f"dm:{last.place.room}"] == last.id


async def test_commits_that_keep_failing_end_the_run_and_the_next_recovers(fake, host, adapter, running):
    host.failing_commits = 100
    async with run_task(adapter()) as run:
        await until(lambda: host.identity)
        await fake.say("precious", room=1)
        with pytest.raises(OSError, match="the commit failed"):
            await run
    host.failing_commits = 0
    async with running():
        assert (await host.hears("precious")).addressed


@pytest.mark.parametrize("where", [{}, {"room": 1}])
async def test_a_press_outlives_a_restart_and_is_answered_after_its_commit(
    fake, host, running, outgoing, where
):
    async with running() as bot:
        said = await fake.say("deploy", **where)
        await bot.send(outgoing(said.place, "Where?", (Button("Staging", "a:1"), Button("Prod", "a:2"))))
    async with running():
        await fake.press(fake.posts[0], "Prod")
        await until(lambda: all(fake.interactions.answered.values()))
        [press] = [event for event in host.events if event.button]
        assert (press.button, press.place, press.direct) == ("a:2", said.place, not where)
        assert press.sender.id == fake.person_id(1)

        host.stall_at = ""
        await fake.press(fake.posts[0], "Staging")
        await until(lambda: host.stalled)
        assert list(fake.interactions.answered.values()) == [True, False]


# Catching up


async def test_downtime_is_read_back_but_not_the_time_before_the_first_start(fake, host, running, clock):
    allow = [fake.person_id(2), "*", f"server:{SERVER}"]
    await fake.say("too early", room=1)
    await fake.say("too early", person=2)
    clock.skip(seconds=1)
    async with running():
        await fake.say("seen")
        await host.hears("seen")
    thread = await fake.open_thread(2)
    missed = {
        "known person": await fake.say("known person"),
        "allowed person": await fake.say("allowed person", person=2),
        "mention": await fake.say("mention", room=1),
        "new thread": await fake.say("new thread", place=thread),
    }
    clock.skip(hours=5)
    async with running(allow=allow):
        for text, said in missed.items():
            assert (await host.hears(text)).place == said.place
    assert sorted(host.texts) == sorted(["seen", *missed])


async def test_a_strangers_missed_message_comes_with_their_next(fake, host, running, clock):
    async with running():
        pass
    await fake.say("anyone there?")
    clock.skip(hours=5)
    async with running():
        await fake.say("hello?")
        await host.hears("hello?")
    assert host.texts == ["anyone there?", "hello?"]


async def test_an_id_in_allow_that_is_no_person_is_reported(host, running):
    async with running(allow=[SERVER]):
        [warning] = await until(lambda: host.warnings)
    assert SERVER in warning


async def test_groups_are_the_same_live_and_from_history(fake, host, running):
    fake.world.roles[fake.person_id(1)] = [ROLE]
    async with running():
        for text in ("first", "live"):
            await fake.say(text, room=1)
            await host.hears(text)
    await fake.say("missed", room=1)
    await fake.say("has left", room=1, person=2)
    fake.world.departed.add(fake.person_id(2))
    async with running():
        await host.hears("has left")
    groups = (f"server:{SERVER}", f"role:{ROLE}")
    assert [event.sender.groups for event in host.events] == [groups, groups, groups, ()]


async def test_dying_in_mid_backfill_leaves_no_gap(fake, host, running, clock):
    async with running():
        pass
    missed = [f"missed {number}" for number in range(230)]
    for text in missed:
        await fake.say(text, room=1)
    await fake.say("elsewhere", room=2)
    clock.skip(hours=5)
    host.stall_at = "missed 120"
    async with running():
        await fake.say("live", room=3)
        await fake.say("last", room=1)
        await until(lambda: host.stalled)
    host.stall_at = None
    async with running():
        for text in ("last", "live", "elsewhere"):
            await host.hears(text)
    assert [text for text in host.texts if text not in ("live", "elsewhere")] == [*missed, "last"]


async def test_an_old_message_delivered_again_hides_no_gap(fake, host, running):
    async with running():
        old = await fake.say("old", room=1)
        await host.hears("old")
    await fake.say("missed", room=1)
    async with running():
        await fake.redeliver(old)
        assert (await host.hears("missed")).addressed


async def test_a_failure_to_read_history_skips_nothing(fake, host, running):
    async with running():
        pass
    await fake.say("missed", room=1)
    fake.rest.history_faults.extend([503, 503])
    async with running():
        await fake.say("live", room=1)
        await host.hears("live")
    assert host.texts == ["missed", "live"]


async def test_quiet_channels_are_not_read(fake, host, running):
    async with running():
        await fake.say("seen", room=1)
        await host.hears("seen")
    await fake.say("missed", room=2)
    fake.rest.requests.clear()
    async with running():
        await host.hears("missed")
    read = [request for request in fake.rest.requests if request.endswith("/messages")]
    assert read == [f"GET /channels/{fake.room_id(2)}/messages"]


async def test_an_archived_thread_is_caught_up_with_when_it_wakes(fake, host, running):
    thread = await fake.open_thread(1)
    async with running():
        await fake.say("seen", place=thread)
        await host.hears("seen")
    await fake.say("missed", place=thread)
    fake.world.rooms[thread.thread].archived = True
    async with running():
        await fake.say("live", place=thread)
        await host.hears("live")
    assert host.texts == ["seen", "missed", "live"]


@pytest.mark.parametrize(("interruption", "identifies"), [("resume", 1), ("new session", 2), ("outage", 1)])
async def test_nothing_is_lost_in_an_interruption(fake, host, bot, interruption, identifies):
    await fake.say("before", room=1)
    await host.hears("before")
    match interruption:
        case "resume":
            await fake.gateway.disconnect()
            await fake.say("during", room=1)
        case "new session":
            fake.gateway.invalidate()
            await fake.say("during", room=1)
        case "outage":
            fake.gateway.set_server_available(False)
            await fake.say("during", room=1)
            fake.gateway.set_server_available(True)
    await host.hears("during")
    assert host.texts == ["before", "during"]
    assert fake.gateway.identifies == identifies


# Posting


async def test_a_thread_opens_once_and_only_when_the_bot_answers(fake, host, bot, outgoing):
    said = await fake.say("a very long question " * 10, room=1)
    await until(lambda: host.events)
    assert said.id not in fake.world.rooms
    await asyncio.gather(bot.typing(said.place, True), bot.send(outgoing(said.place)))
    assert fake.typing == [said.place] == [post.place for post in fake.posts]
    assert fake.world.rooms[said.id].name.startswith("a very long question")
    assert (fake.violations, host.warnings) == ([], [])


async def test_without_the_permission_a_mention_belongs_to_the_channel(fake, host, running, room):
    fake.world.permissions &= ~Permission.CREATE_PUBLIC_THREADS
    async with running():
        said = await fake.say("hello", room=1)
        assert (await host.hears("hello")).place == said.place == room


async def test_a_refused_thread_is_answered_in_the_channel(fake, host, bot, room, outgoing):
    said = await fake.say("hello", room=1)
    fake.world.permissions &= ~Permission.CREATE_PUBLIC_THREADS
    await bot.send(outgoing(said.place))
    assert fake.posts[0].place == room
    assert "Missing Permissions" in host.warnings[0]


async def test_the_answers_of_a_deleted_thread_stay_out_of_its_channel(fake, running, outgoing):
    thread = await fake.open_thread(1)
    del fake.world.rooms[thread.thread]
    async with running() as bot:
        with pytest.raises(Undeliverable):
            await bot.send(outgoing(thread))
    assert fake.posts == []


async def test_the_largest_message_fits_and_pings_nobody(fake, bot, room, outgoing):
    text = f"@everyone <@{fake.person_id(1)}> <@&{ROLE}> ".ljust(bot.text_limit, "🙂")
    buttons = tuple(Button(f"{number} " * 60, f"value-{number}") for number in range(10))
    sent = await bot.send(outgoing(room, text, buttons))
    [post] = fake.posts
    assert (post.id, post.text, post.pings, fake.violations) == (sent, text, False, [])
    assert [button.value for button in post.buttons] == [button.value for button in buttons]


@pytest.mark.parametrize(("length", "pings"), [(100, [True]), (2_000, [True, False])])
async def test_a_mention_pings_once_however_long_the_text(fake, bot, room, outgoing, clock, length, pings):
    message = outgoing(room, "@everyone ".ljust(length, "x"), mention=fake.person_id(2))
    sent = await bot.send(message)
    assert await bot.send(message) == sent
    assert [post.pings for post in fake.posts] == pings
    assert "\n".join(post.text for post in fake.posts) == f"<@{fake.person_id(2)}>\n{message.text}"
    clock.skip(minutes=10)
    assert await bot.find_sent(message) == sent


async def test_a_mention_that_is_no_id_is_reported_and_the_text_still_posted(fake, host, bot, room, outgoing):
    await bot.send(outgoing(room, mention="everyone"))
    assert [(post.text, post.pings) for post in fake.posts] == [("Hi", False)]
    assert "Copy ID" in host.warnings[0]


async def test_links_open_a_thread_a_channel_or_a_person(fake, host, bot, room):
    thread, person = await fake.open_thread(1), fake.person_id(1)
    direct = await fake.say("hello")
    await host.hears("hello")
    assert bot.link(thread, person) == f"https://discord.com/channels/{SERVER}/{thread.thread}"
    assert bot.link(room) == f"https://discord.com/channels/{SERVER}/{room.room}"
    assert bot.link(direct.place, person) == f"https://discord.com/users/{person}"
    assert bot.link(direct.place) is None


async def test_tables_are_rewritten(adapter):
    prepared = adapter().prepare("| Name | Age |\n|---|---|\n| Ada | 36 |")
    assert "Ada" in prepared
    assert "|---|" not in prepared


@pytest.mark.parametrize(
    ("fault", "error", "stored"),
    [
        (Fault("outage"), Unavailable, 0),
        (Fault("rate_limit", 35), RateLimited, 0),
        (Fault("forbidden"), Undeliverable, 0),
        (Fault("drop_before"), OutcomeUnknown, 0),
        (Fault("drop_after"), OutcomeUnknown, 1),
        (Fault("hang_after"), OutcomeUnknown, 1),
    ],
)
async def test_each_fault_has_its_error_and_a_second_try_posts_once(
    fake, bot, room, outgoing, fault, error, stored
):
    fake.rest.hang_seconds = 0.05
    fake.faults.append(fault)
    message = outgoing(room)
    with pytest.raises(error) as failure:
        await bot.send(message)
    assert type(failure.value) is error
    assert getattr(failure.value, "retry_after", 1) == fault.retry_after
    assert len(fake.posts) == stored
    assert await bot.find_sent(message) is None
    assert [await bot.send(message)] == [post.id for post in fake.posts]


async def test_giving_up_during_a_global_rate_limit_blocks_no_later_post(fake, bot, room, outgoing, caplog):
    fake.rest.global_limits = True
    fake.faults.append(Fault("rate_limit", 20))
    waiting = asyncio.create_task(bot.send(outgoing(room, "abandoned")))
    await until(lambda: "Global rate limit" in caplog.text)
    waiting.cancel()
    await bot.send(outgoing(room, "later"))
    assert [post.text for post in fake.posts] == ["later"]


@pytest.mark.parametrize("id", ["general", "1"])
async def test_an_unknown_room_or_person_is_undeliverable(bot, outgoing, id):
    with pytest.raises(Undeliverable):
        await bot.send(outgoing(Place(id)))
    with pytest.raises(Undeliverable):
        await bot.direct_place(id)


async def test_history_settles_a_send_once_its_nonce_has_expired(fake, bot, room, outgoing, clock):
    posted, lost = outgoing(room, "posted\n", (Button("Yes", "y"),)), outgoing(room, "lost")
    await fake.say("lost", room=1, mention=False)
    sent = await bot.send(posted)
    clock.skip(minutes=10)
    assert await bot.find_sent(posted) == sent
    assert await bot.find_sent(lost) is None
    assert await bot.find_sent(replace(posted, buttons=(Button("Yes", "other"),))) is None


async def test_the_same_words_just_before_settle_nothing(bot, room, outgoing, clock):
    await bot.send(outgoing(room, "Done."))
    clock.skip(seconds=5)
    message = outgoing(room, "Done.")
    clock.skip(minutes=10)
    with pytest.raises(OutcomeUnknown, match="same words"):
        await bot.find_sent(message)


async def test_hidden_history_settles_nothing(fake, bot, room, outgoing, clock):
    message = outgoing(room)
    await bot.send(message)
    fake.world.permissions &= ~Permission.READ_MESSAGE_HISTORY
    clock.skip(minutes=10)
    with pytest.raises(OutcomeUnknown, match="no history"):
        await bot.find_sent(message)


# The fake's own strictness, on which the tests above rely


@pytest.fixture
async def post(fake):
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {TOKEN}"}) as session:

        async def post(**body):
            url = f"{fake.settings()['api_url']}/channels/{fake.room_id(1)}/messages"
            async with session.post(url, json=body) as response:
                return response.status

        yield post


def row(*ids, label="Go"):
    return [{"type": 1, "components": [{"type": 2, "label": label, "custom_id": id} for id in ids]}]


@pytest.mark.parametrize(
    "body",
    [
        {"content": " "},
        {"content": "x" * 2_001},
        {"content": "x", "nonce": "n" * 26},
        {"components": row(*"abcdef")},
        {"components": row("a", "a")},
        {"components": row("a" * 101)},
        {"components": row("a", label="x" * 81)},
    ],
)
async def test_the_fake_refuses_what_discord_would(fake, post, body):
    assert await post(**body) == 400
    assert (len(fake.violations), fake.posts) == (1, [])


async def test_the_fake_pings_by_default_and_forgets_nonces(fake, post, clock):
    for minutes in (0, 1, 10):
        clock.skip(minutes=minutes)
        await post(content="@here", nonce="n", enforce_nonce=True)
    assert [post.pings for post in fake.posts] == [True, True]
