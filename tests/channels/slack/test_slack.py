"""What is particular to Slack: the real SDK against the fake, over Socket Mode and signed HTTP."""

import asyncio
import json
import subprocess
import sys
import time

import pytest

from botyard.channel import (
    Button,
    Misconfigured,
    OutcomeUnknown,
    Place,
    RateLimited,
    Unavailable,
    Undeliverable,
    WebhookRequest,
)
from botyard.testing.clock import ManualClock
from botyard.testing.host import RecordingHost
from botyard.testing.platform import Fault
from botyard.testing.server import LoopbackServer, until
from botyard.testing.slack.courier import Envelope, signed_headers
from botyard.testing.slack.workspace import BOT, BOT_TOKEN, BOT_USER, OTHER_TEAM, TEAM
from botyard_slack import people, transports
from botyard_slack.adapter import SlackChannel
from botyard_slack.markup import readable
from botyard_slack.rendering import without_pings
from botyard_slack.settings import SlackSettings
from channels.slack.stage import CHOICES, DIRECT, ROOM, heard, outgoing, running

both_modes = pytest.mark.parametrize("slack", ["socket", "http"], indirect=True)
http_mode = pytest.mark.parametrize("slack", ["http"], indirect=True)


def texts(host):
    return list(dict.fromkeys(event.text for event in host.events))


# Settings and start-up


def test_the_plugin_loads_without_the_sdk():
    code = "import sys, botyard_slack; sys.exit(any(name.startswith('slack_') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_empty_or_lone_token_leaves_the_channel_off_and_says_why():
    assert SlackSettings(bot_token="", app_token="").why_off() == "its bot_token is empty"
    assert SlackSettings(bot_token="x", signing_secret="y").why_off() is None
    lone = SlackSettings(bot_token="x", app_token="")
    assert lone.why_off() == "it needs an app_token for Socket Mode, or a signing_secret for HTTP"


@pytest.mark.parametrize(
    ("changes", "fix"),
    [
        ({"bot_token": "xoxb-mistyped"}, "invalid_auth.*Set bot_token"),
        ({"app_token": "xapp-mistyped"}, "invalid_auth.*Set app_token"),
        ({"app_token": BOT_TOKEN}, "not_allowed_token_type.*Set app_token"),
        ({"api_url": "no address"}, "api_url must be"),
    ],
)
async def test_a_bad_setting_stops_the_channel_with_the_fix(slack, host, changes, fix):
    with pytest.raises(Misconfigured, match=fix) as failure:
        async with running(slack, host, **changes):
            pass
    assert "mistyped" not in str(failure.value)


async def test_a_second_socket_is_reported(slack, channel):
    other = RecordingHost()
    async with running(slack, other):
        assert "2 sockets" in other.warnings[0]


async def test_a_refreshed_socket_goes_on_hearing(slack, host, channel):
    old = slack.courier.sockets[0]
    await slack.refresh_socket()
    await until(lambda: slack.courier.sockets and old not in slack.courier.sockets)
    await slack.say("still there?")
    assert [event.text for event in await heard(slack, host)] == ["still there?"]


async def test_a_socket_that_stays_lost_ends_the_run(slack, host, monkeypatch):
    channel = SlackChannel(SlackSettings(**slack.settings()), host)
    run = asyncio.create_task(channel.run())
    await until(lambda: host.identity)
    monkeypatch.setattr(transports, "LONGEST_DISCONNECT", 1)
    slack.api.held["apps.connections.open"] = asyncio.Event()
    await slack.courier.sockets[0].close()
    with pytest.raises(Unavailable, match="was lost"):
        await run
    await channel.close()


# Receiving


@both_modes
async def test_a_direct_chat_is_unthreaded_until_the_person_threads_it(slack, host, channel):
    first = await slack.say("a < b & c")
    await slack.say("aside", place=Place(DIRECT.room, first.id))
    plain, aside = await heard(slack, host)
    assert (plain.key, plain.place) == (f"{TEAM}:{DIRECT.room}:{first.id}", DIRECT)
    assert plain.text == "a < b & c"
    assert plain.direct and plain.addressed
    assert (plain.sender.name, plain.sender.groups) == ("Person 1", (f"workspace:{TEAM}",))
    assert aside.place == Place(DIRECT.room, first.id)
    assert slack.api.calls.count("users.info") == 1


@both_modes
@pytest.mark.parametrize("order", ["message_first", "mention_first", "at_once"])
async def test_both_copies_of_a_mention_read_alike(slack, host, channel, order):
    slack.mention_order = order
    said = await slack.say("/help", room=1)
    [event] = await heard(slack, host)
    assert host.events == [event, event]
    assert (event.text, event.place) == ("/help", Place(ROOM.room, said.id))
    assert event.addressed and not event.direct


async def test_only_a_mention_or_a_thread_under_our_post_is_addressed(slack, host, channel):
    thread = await slack.open_thread(1)
    await slack.say("chatter", place=thread, mention=False)
    await channel.send(outgoing(place=ROOM))
    reply = await slack.say("about that", reply_to=slack.posts[0], mention=False)
    chatter, answer = await heard(slack, host)
    assert (chatter.place, chatter.addressed, chatter.reply_to) == (thread, False, None)
    assert (answer.place, answer.addressed, answer.reply_to) == (reply.place, True, slack.posts[0].id)


@both_modes
async def test_noise_is_acknowledged_and_other_bots_are_flagged(slack, host, channel):
    await channel.send(outgoing())
    await slack.write("our own", DIRECT, user=None, subtype="bot_message", bot_id=BOT)
    await slack.write("joined", ROOM, subtype="channel_join")
    await slack.write("edited", ROOM, subtype="message_changed")
    await slack.write("", ROOM, type="reaction_added")
    await slack.say("beep", person=2, from_bot=True)
    await slack.write("built", ROOM, user=None, subtype="bot_message", bot_id="B7", username="CI")
    senders = [event.sender for event in await heard(slack, host)]
    assert [(s.id, s.name, s.is_bot) for s in senders] == [
        ("U00000002", "Person 2", True),
        ("B7", "CI", True),
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@UBOT>: ask <@U1> or <@U2>", "ask @Ada or @U2"),
        ("please <@UBOT|bot> look", "please look"),
        ("<!here> in <#C1|general>, <!subteam^S1|@ops>", "@here in #general, @ops"),
        ("<https://a.test/?x=1&amp;y=2>", "https://a.test/?x=1&y=2"),
        ("<https://a.test|the docs>", "the docs (https://a.test)"),
        ("<http://a.test|a.test> <mailto:me@a.test|me@a.test>", "a.test me@a.test"),
        ("&lt;@UBOT&gt; &amp;lt; &copy;", "<@UBOT> &lt; &copy;"),
    ],
)
def test_markup_becomes_readable(markup, text):
    assert readable(markup, {"U1": "Ada"}, "UBOT") == text


async def test_mentioned_people_are_named(slack, host, channel):
    await slack.write(f"<@{BOT_USER}> thank <@{slack.person_id(2)}>", ROOM)
    assert (await heard(slack, host))[0].text == "thank @Person 2"


@pytest.mark.parametrize(
    ("fields", "missing", "groups"),
    [
        ({}, {"users:read"}, (f"workspace:{OTHER_TEAM}",)),
        ({"user_team": None}, set(), (f"workspace:{OTHER_TEAM}",)),
        ({"user_team": None}, {"users:read"}, ()),
    ],
)
async def test_an_outsider_never_counts_as_our_workspace(slack, host, channel, fields, missing, groups):
    slack.workspace.outsiders.add(2)
    slack.api.missing_scopes = missing
    await slack.write("hello", ROOM, person=2, **fields)
    assert (await heard(slack, host))[0].sender.groups == groups


async def test_without_the_users_scope_ids_stand_in_for_names(slack, host, channel):
    slack.api.missing_scopes.add("users:read")
    for person in 1, 2:
        await slack.say("hi", person=person)
        sender = (await heard(slack, host))[-1].sender
        assert (sender.name, sender.groups) == (slack.person_id(person), (f"workspace:{TEAM}",))
    [warning] = host.warnings
    assert "users:read" in warning
    assert slack.api.calls.count("users.info") == 1


async def test_a_stalled_look_up_neither_blocks_nor_reorders(slack, host, channel, monkeypatch):
    await slack.say("known", room=1, mention=False)
    await heard(slack, host)
    monkeypatch.setattr(people, "PATIENCE", 0.1)
    slack.api.held["users.info"] = asyncio.Event()
    await slack.say("slow", person=2, room=1)
    await slack.say("quick", room=1)
    await heard(slack, host)
    assert texts(host) == ["known", "slow", "quick"]


@pytest.mark.parametrize("failures", [0, 2])
async def test_messages_that_come_during_a_commit_share_the_next(slack, host, channel, failures):
    burst = [f"message {number}" for number in range(30)]
    await slack.say("hello")
    await heard(slack, host)
    host.failing_commits = failures
    async with host.disk:
        await slack.say(burst[0])
        await until(lambda: host.commits == 2)
        for text in burst[1:]:
            last = await slack.say(text)
        await slack.say("elsewhere", person=2)
        await until(lambda: slack.api.calls.count("users.info") == 2)
    await until(lambda: last.id in host.saved.values())
    taken = [text for text in texts(host) if text != "elsewhere"]
    if failures:  # Those in a failed commit were fetched from history, perhaps after newer ones.
        assert sorted(taken) == sorted(["hello", *burst])
        assert len(slack.courier.acknowledged) <= len(burst)
    else:
        assert taken == ["hello", *burst]
        assert host.commits < 10


@both_modes
async def test_a_failed_commit_is_not_acknowledged_and_its_retry_is_taken(slack, host, channel):
    slack.courier.ack_timeout = 60 if slack.events_url else 0.1
    slack.api.errors["auth.test"] = "fatal_error"
    host.failing_commits = 1
    await slack.say("important")
    assert [event.text for event in await heard(slack, host)] == ["important"]
    assert slack.courier.acknowledged[0].tries > 1
    assert slack.api.calls.count("auth.test") == 1


@both_modes
async def test_a_press_or_command_whose_commit_fails_is_not_acknowledged(slack, host, channel):
    await channel.send(outgoing(buttons=CHOICES))
    host.failing_commits = 2
    await slack.press(slack.posts[0], "Prod")
    await until(lambda: host.commits == 1)
    await slack.slash("/botyard new")
    await until(lambda: host.commits == 2)
    await slack.say("last")
    assert [event.text for event in await heard(slack, host)] == ["last"]
    assert {envelope.kind for envelope in slack.courier.acknowledged} == {"events_api"}


@both_modes
async def test_a_press_keeps_its_key_when_redelivered(slack, host, channel):
    thread = await slack.open_thread(1)
    await channel.send(outgoing(place=thread, buttons=CHOICES))
    await slack.press(slack.posts[0], "Prod", person=2)
    press = await until(lambda: [each for each in slack.courier.acknowledged if each.kind == "interactive"])
    slack.courier.add(Envelope("interactive", press[0].payload))
    await slack.press(slack.posts[0], "Prod", person=2)
    await until(lambda: len(host.events) == 3)
    first, repeat, second = host.events
    assert first.key == repeat.key != second.key
    assert (first.button, first.text, first.place, first.sender.name) == ("a:2", "Prod", thread, "Person 2")


async def test_a_press_on_a_post_that_has_become_a_root_stays_in_its_chat(slack, host, channel):
    await channel.send(outgoing(buttons=CHOICES))
    await slack.say("hm", reply_to=slack.posts[0])
    await slack.press(slack.posts[0], "Prod")
    await until(lambda: len(host.events) == 2)
    assert host.events[1].place == DIRECT


@both_modes
async def test_the_slash_command_carries_ours(slack, host, channel):
    await slack.slash("/botyard agent R&D")
    await slack.slash("/anything /new", room=1)
    await slack.slash("/botyard")
    await until(lambda: len(slack.courier.acknowledged) == 3)
    assert [(event.text, event.place, event.direct) for event in await heard(slack, host)] == [
        ("/agent R&D", DIRECT, True),
        ("/new", ROOM, False),
        ("/help", DIRECT, True),
    ]


@http_mode
async def test_http_takes_only_fresh_signed_payloads(slack, host, channel):
    event = {"type": "message", "channel": DIRECT.room, "user": "U00000001", "ts": "1.000000", "text": "hi"}
    body, now = json.dumps({"type": "event_callback", "event": event}).encode(), int(time.time())
    for headers in {}, signed_headers(body, now, "another secret"), signed_headers(body, now - 600):
        assert (await host.webhook(WebhookRequest(headers, body))).status == 401
    for broken in b"\xff", b"{", b"payload=[]", b'{"authorizations": 1}':
        assert (await host.webhook(WebhookRequest({}, broken))).status == 400
    assert host.events == []

    body = b'{"type": "url_verification", "challenge": "abc"}'
    answer = await host.webhook(WebhookRequest(signed_headers(body, now), body))
    assert (json.loads(answer.body), answer.content_type) == ({"challenge": "abc"}, "application/json")


# Downtime


async def test_what_a_killed_process_left_unacknowledged_comes_again(slack, host):
    code = """
import asyncio, json, sys
from botyard.testing.host import RecordingHost
from botyard_slack.adapter import SlackChannel, SlackSettings

class Stuck(RecordingHost):
    async def receive(self, event):
        print(event.text, flush=True)
        await asyncio.Event().wait()

asyncio.run(SlackChannel(SlackSettings(**json.loads(sys.argv[1])), Stuck()).run())
"""
    await slack.say("before")
    bot = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, json.dumps(slack.settings()), stdout=subprocess.PIPE
    )
    try:
        assert await bot.stdout.readline() == b"before\n"
    finally:
        bot.kill()
        await bot.wait()
    await slack.say("while down", room=1)
    async with running(slack, host):
        assert [event.text for event in await heard(slack, host)] == ["before", "while down"]


async def test_a_press_while_the_bot_is_down_is_lost(slack, host):
    async with running(slack, host) as channel:
        await channel.send(outgoing(buttons=CHOICES))
    await until(lambda: not slack.courier.sockets)
    await slack.press(slack.posts[0], "Prod")
    async with running(slack, host):
        await slack.say("later")
        assert [event.text for event in await heard(slack, host)] == ["later"]


async def miss(slack, room, *messages):
    """Messages of which the bot is never told, because Slack has given up on their events."""
    said = [await slack.write(markup, room) for markup in messages]
    slack.expire_events()
    return said[-1]


@both_modes
async def test_known_places_are_read_after_long_downtime(slack, host):
    slack.api.page_size = 2
    async with running(slack, host):
        await slack.say("hello")
        thread = (await slack.say("topic", room=1)).place
        await heard(slack, host)
    await miss(slack, DIRECT, "d1", "d2", "d3")
    await miss(slack, thread, "t1", "t2", "t3")
    await miss(slack, (await miss(slack, ROOM, f"<@{BOT_USER}> r1")).place, "r2")
    host.events.clear()
    async with running(slack, host):
        await until(lambda: len(host.events) == 8)
    in_order = sorted(host.events, key=lambda event: event.text[0])
    assert [event.text for event in in_order] == ["d1", "d2", "d3", "r1", "r2", "t1", "t2", "t3"]
    assert [event.place for event in in_order if event.text in ("d1", "t1")] == [DIRECT, thread]
    assert {event.sender.groups for event in host.events} == {(f"workspace:{TEAM}",)}


@both_modes
async def test_a_live_message_does_not_hide_an_unfilled_gap(slack, host):
    async with running(slack, host):
        await slack.say("hello")
        await heard(slack, host)
    await miss(slack, DIRECT, "missed")
    slack.api.held["conversations.history"] = asyncio.Event()
    async with running(slack, host):
        live = await slack.say("live")
        await heard(slack, host)
    slack.api.held.pop("conversations.history").set()
    async with running(slack, host):
        await until(lambda: list(host.saved.values()) == [live.id])
    assert texts(host) == ["hello", "live", "missed"]


async def test_a_failed_commit_is_fetched_even_if_slack_never_retries(slack, host, channel):
    await slack.say("hello")
    await heard(slack, host)
    host.failing_commits = 1
    await slack.say("dropped")
    await until(lambda: "dropped" in texts(host))
    assert len(slack.courier.acknowledged) == 1


@pytest.mark.parametrize("error", ["ratelimited", "fatal_error"])
async def test_reading_a_gap_waits_and_tries_again(slack, host, error):
    host.clock = ManualClock()
    host.saved[f"heard:{DIRECT.room}/"] = slack.workspace.next_ts()
    await miss(slack, DIRECT, "missed")
    slack.api.errors["conversations.history"] = error
    async with running(slack, host):
        await until(lambda: host.clock.sleepers)
        assert host.events == []
        host.clock.advance(1)
        assert await until(lambda: texts(host)) == ["missed"]


async def test_a_place_that_cannot_be_read_is_reported_and_skipped(slack, host):
    host.saved = {f"heard:{room}/": slack.workspace.next_ts() for room in (DIRECT.room, ROOM.room)}
    await miss(slack, DIRECT, "missed")
    slack.api.missing_scopes.add("channels:history")
    async with running(slack, host):
        assert await until(lambda: texts(host)) == ["missed"]
    assert "channels:history" in host.warnings[0]


# Sending


async def test_a_post_has_markdown_buttons_and_a_short_preview(slack, channel):
    text = "**Deploy** where? " + "🙂" * 5_991
    assert channel.measure(text) == channel.text_limit
    ts = await channel.send(outgoing(text, buttons=(*CHOICES, Button("long " * 30, "a:3"))))
    [post] = slack.posts
    assert (post.id, post.place, post.text, post.buttons[:2]) == (ts, DIRECT, text, CHOICES)
    assert len(slack.workspace.messages[DIRECT.room][ts]["text"]) == 200

    with pytest.raises(Undeliverable, match="msg_too_long"):
        await channel.send(outgoing(text + "!"))
    assert "12,000" in slack.violations.pop()


async def test_model_text_cannot_ping(slack, channel):
    text = "<!here> <!channel|all> <@U00000002> <!subteam^S1> `<!everyone>`"
    await channel.send(outgoing(text))
    [post] = slack.posts
    assert not post.pings
    assert post.text.replace("\N{ZERO WIDTH SPACE}", "") == text
    assert channel.measure(text) == len(post.text)

    await channel._api.client.chat_postMessage(channel=ROOM.room, markdown_text=text)
    assert slack.posts[1].pings


def test_code_and_links_are_left_alone():
    text = "`a < b && c` <!DOCTYPE html> <!-- x --> [a](https://a.test/@here?x=1&y=2) me@here.test"
    assert without_pings(text) == text


@pytest.mark.parametrize(
    ("kind", "error", "stored"),
    [
        ("rate_limit", RateLimited, False),
        ("outage", Unavailable, False),
        ("forbidden", Undeliverable, False),
        ("drop_before", OutcomeUnknown, False),
        ("drop_after", OutcomeUnknown, True),
    ],
)
async def test_a_fault_is_one_try_and_a_clear_error(slack, channel, kind, error, stored):
    slack.faults.append(Fault(kind, retry_after=35))
    with pytest.raises(error) as failure:
        await channel.send(outgoing())
    assert slack.api.calls.count("chat.postMessage") == 1
    assert len(slack.posts) == stored
    assert await channel.find_sent(outgoing()) == (slack.posts[0].id if stored else None)
    assert error is not RateLimited or failure.value.retry_after == 35


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("fatal_error", OutcomeUnknown, "fatal_error"),
        ("token_revoked", Misconfigured, "Set bot_token"),
        ("missing_scope", Misconfigured, "reinstall"),
        ("not_in_channel", Undeliverable, "invite the bot"),
    ],
)
async def test_error_codes_are_sorted(slack, channel, code, error, words):
    slack.api.errors["chat.postMessage"] = code
    with pytest.raises(error, match=words):
        await channel.send(outgoing())


async def test_a_post_that_never_connected_is_safe_to_repeat(slack, channel):
    async with LoopbackServer() as gone:
        channel._api.client.base_url = f"{gone.url}/api/"
    with pytest.raises(Unavailable, match="cannot be reached"):
        await channel.send(outgoing())


@pytest.mark.parametrize("threaded", [False, True])
async def test_a_post_that_hung_is_found_pages_deep(slack, channel, threaded):
    slack.api.page_size = 2
    place = await slack.open_thread(1) if threaded else ROOM
    await miss(slack, place, "one", "two", "three")
    slack.faults.append(Fault("hang_after"))
    sending = asyncio.create_task(channel.send(outgoing(place=place)))
    [post] = await slack.wait_for_posts(1)
    sending.cancel()
    await miss(slack, place, "four", "five", "six")
    assert await channel.find_sent(outgoing(place=place)) == post.id
    assert await channel.find_sent(outgoing(place=place, key="key-2")) is None


async def test_a_search_that_cannot_tell_says_so(slack, channel):
    slack.api.missing_scopes.add("channels:history")
    with pytest.raises(OutcomeUnknown, match="channels:history"):
        await channel.find_sent(outgoing(place=ROOM))

    del slack.workspace.messages[DIRECT.room][await channel.send(outgoing())]["metadata"]
    with pytest.raises(OutcomeUnknown, match="no metadata"):
        await channel.find_sent(outgoing())


async def test_typing_shows_in_threads_until_slack_says_that_it_is_off(slack, channel):
    thread = await slack.open_thread(1)
    await channel.typing(DIRECT, True)
    await channel.typing(thread, True)
    await channel.typing(thread, False)
    slack.api.errors["agents.sessions.setStatus"] = "feature_disabled"
    await channel.typing(thread, True)
    await channel.typing(thread, True)
    assert slack.typing == [thread]
    assert slack.api.calls.count("agents.sessions.setStatus") == 3


async def test_a_direct_chat_can_be_begun(slack, channel):
    assert await channel.direct_place(slack.person_id(1)) == DIRECT
    with pytest.raises(Undeliverable, match="user_not_found"):
        await channel.direct_place("nobody")
