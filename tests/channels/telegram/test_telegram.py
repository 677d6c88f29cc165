import asyncio
import subprocess
import sys
import traceback

import pytest
from aiohttp import web
from pydantic import ValidationError

from botyard.channel import (
    Button,
    Misconfigured,
    OutcomeUnknown,
    Place,
    RateLimited,
    Remark,
    RoomMoved,
    Sender,
    Unavailable,
    Undeliverable,
    WebhookRequest,
    split_markdown,
)
from botyard.testing.clock import ManualClock
from botyard.testing.platform import Fault
from botyard.testing.server import LoopbackServer, until
from botyard.testing.telegram import FakeTelegram
from botyard.testing.telegram.api import BOT, TOKEN
from botyard_telegram import plugin, session
from botyard_telegram.adapter import TelegramChannel
from botyard_telegram.formatting import Rendering
from channels.telegram.helpers import adapter, call, direct, heard, outgoing


def test_the_plugin_and_the_fake_load_without_the_sdk():
    code = "import sys, botyard_telegram, botyard.testing.telegram; sys.exit('aiogram' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_settings():
    assert plugin.settings(token="").why_off() == "its token is empty"
    assert plugin.settings(token=TOKEN).why_off() is None
    assert plugin.settings(token="1:a").secret_token() != plugin.settings(token="1:b").secret_token()
    assert plugin.settings(token="1:a", webhook_secret="chosen").secret_token() == "chosen"
    with pytest.raises(ValidationError, match="whole address"):
        plugin.settings(webhook_url="example.com/hook")
    with pytest.raises(ValidationError, match="A-Z a-z"):
        plugin.settings(webhook_secret="not this!")


async def test_a_direct_message(telegram, host, channel):
    await telegram.say("hello")
    await telegram.say("/start")
    event, start = await heard(telegram, host)
    assert host.identity == "@YardBot"
    assert (event.key, event.text, event.place) == (f"{BOT['id']}:100", "hello", direct(telegram))
    assert event.sender == Sender(telegram.person_id(1), "Person 1")
    assert event.direct and event.addressed and event.sent_at.tzinfo
    assert start.text == "/help"


async def test_what_addresses_the_bot_in_a_group(telegram, host, channel):
    cases = {
        "@YardBot, hello": ("hello", True),
        "😀😀 ask @yardbot now": ("😀😀 ask now", True),
        "@YardBot /new": ("/new", True),
        "/new@YARDBOT please": ("/new please", True),
        "/new": ("/new", True),
        "/new@OtherBot @YardBot": ("/new@OtherBot @YardBot", False),
        "@YardBot2 hello": ("@YardBot2 hello", False),
        "mail me@YardBot or try /new": ("mail me@YardBot or try /new", False),
    }
    for text in cases:
        await telegram.say(text, room=1, mention=False)
    assert [(event.text, event.addressed) for event in await heard(telegram, host)] == list(cases.values())


async def test_mentions_by_name_hidden_links_and_anonymous_senders(telegram, host, channel):
    room = Place(telegram.room_id(1))
    entities = [
        {"type": "text_mention", "offset": 0, "length": 4, "user": BOT},
        {"type": "text_link", "offset": 13, "length": 4, "url": "https://example.com"},
    ]
    placeholder = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    admins = {"id": int(room.room), "type": "supergroup", "title": "Team"}
    text = "Yard 😀 read this"
    telegram.push(
        message=telegram.message(room, placeholder, text=text, entities=entities, sender_chat=admins)
    )
    (event,) = await heard(telegram, host)
    assert (event.text, event.addressed) == ("😀 read [this](https://example.com)", True)
    assert event.sender == Sender(room.room, "Team")


async def test_replies_and_topics(telegram, host, channel):
    room, topic = Place(telegram.room_id(1)), await telegram.open_thread(1)
    ids = [await channel.send(outgoing(place, "Well?")) for place in (room, topic)]
    await channel.typing(topic, True)
    await channel.typing(topic, False)
    for post in telegram.posts:
        await telegram.say("yes", reply_to=post, mention=False)
    await telegram.say("aside", place=topic, mention=False)
    await telegram.say("/new@OtherBot", reply_to=telegram.posts[0], mention=False)
    assert [(event.place, event.addressed, event.reply_to) for event in await heard(telegram, host)] == [
        (room, True, ids[0]),
        (topic, True, ids[1]),
        (topic, False, None),
        (room, False, ids[0]),
    ]
    assert ids == [post.id for post in telegram.posts]
    assert telegram.typing == [topic]


async def test_what_a_reply_quotes(telegram, host, channel):
    room, topic = Place(telegram.room_id(1)), await telegram.open_thread(1)
    await channel.send(outgoing(room, "I **said** so"))
    said = await telegram.say("one two", person=2, room=1, mention=False, photo=True)
    (original,) = await heard(telegram, host)
    await telegram.say("and this?", reply_to=said)
    await telegram.say("did you?", reply_to=telegram.posts[0])
    await telegram.say("no reply", place=topic)
    elsewhere = {"origin": {"type": "hidden_user", "sender_user_name": "Ada"}, "sticker": {"emoji": "👍"}}
    for fields in (
        {"reply_to_message": telegram.messages[said.id], "quote": {"text": "two"}},
        {"external_reply": elsewhere, "quote": {"text": "far away"}},
    ):
        telegram.push(message=telegram.message(room, telegram.user(1), text="this", **fields))
    assert original.files and original.message_id == said.id
    assert [event.quoted for event in await heard(telegram, host)] == [
        Remark("Person 2", "one two", original.files),
        Remark("", "I said so"),
        None,
        Remark("Person 2", "two", original.files),
        Remark("Ada", "far away (sticker 👍)"),
    ]


async def test_what_is_meant_for_others(telegram, host, channel):
    topic = await telegram.open_thread(1)
    said = await telegram.say("an aside", place=topic, mention=False)
    await telegram.say("adding to my own", reply_to=said, mention=False)
    await telegram.say("ask @ada", place=topic)
    await telegram.say("ask @ada")
    assert not any(event.for_others or event.in_thread for event in await heard(telegram, host))
    await telegram.say("I agree", person=2, reply_to=said, mention=False)
    await telegram.say("@ada, look", place=topic, mention=False)
    await telegram.say("/new@OtherBot", place=topic, mention=False)
    assert [event.for_others for event in await heard(telegram, host)] == [True] * 3


async def test_a_mention_pings_its_person_and_nobody_else(telegram, host, channel):
    room, person = Place(telegram.room_id(1)), telegram.person_id(2)
    for text, mention in [
        ("**Help** @ada", person),
        ("[a](http://b/c)", person),
        ("Hi", "9"),
        ("Hi", "@ada"),
    ]:
        await channel.send(outgoing(room, text, mention=mention))
    await channel.send(outgoing(room, "x" * 4096, mention=person))
    assert [(post.text, post.pings) for post in telegram.posts] == [
        ("Person 2\nHelp @\u2060ada", True),
        ("Person 2\na (http://b/c)", True),
        ("9\nHi", True),
        ("Hi", False),
        ("Person 2", True),
        ("x" * 4096, False),
    ]
    assert telegram.messages[telegram.posts[0].id]["entities"] == [
        {"type": "text_link", "offset": 0, "length": 8, "url": f"tg://user?id={person}"},
        {"type": "bold", "offset": 9, "length": 4},
    ]
    (warning,) = host.warnings
    assert "numeric" in warning


async def test_links_to_chats(telegram, host, channel):
    room, person = telegram.room_id(1), telegram.person_id(1)
    assert channel.link(Place(room, "7")) == "https://t.me/c/2000000001/7"
    assert channel.link(Place(room), person) == "https://t.me/c/2000000001/999999999"
    assert channel.link(Place("-1004567")) is None
    assert channel.link(direct(telegram), person) == f"tg://user?id={person}"
    telegram.push(
        message=telegram.message(direct(telegram), telegram.user(1) | {"username": "ada"}, text="Hi")
    )
    await heard(telegram, host)
    assert channel.link(direct(telegram), person) == "https://t.me/ada"


async def test_edits_notices_and_unreadable_updates_block_nothing(telegram, host):
    place, author = direct(telegram), telegram.user(1)
    telegram.push(edited_message=telegram.message(place, author, text="edited"))
    telegram.push(message=telegram.message(place, author, new_chat_title="Renamed"))
    telegram.push(message={"chat": "nonsense"})
    telegram.push(message=telegram.message(place, author, text="kept", forward_origin={"type": "novel"}))
    async with host.running(adapter(telegram, host)):
        assert [event.text for event in await heard(telegram, host)] == ["kept"]
    assert len(host.warnings) == 1


async def test_a_press_is_confirmed_and_answered_only_once_it_is_committed(telegram, host, channel):
    buttons = (Button("Yes", "y" * 64), Button("No", "n"))
    await channel.send(outgoing(await telegram.open_thread(1), "Sure?", *buttons))
    (post,) = telegram.posts
    await heard(telegram, host)
    host.clock, host.failing_commits = ManualClock(), 1
    await telegram.press(post, "Yes", person=2)
    await telegram.say("later")
    await until(lambda: host.clock.sleepers)
    assert telegram.unanswered_presses and len(telegram.delivery.unconfirmed) == 2
    host.clock.advance(1)
    press, later = await heard(telegram, host)
    assert (press.button, press.place, press.sender.id) == ("y" * 64, post.place, telegram.person_id(2))
    assert (post.buttons, later.text, telegram.unanswered_presses) == (buttons, "later", set())


async def test_a_repeat_has_the_same_key(telegram, host, channel):
    said = await telegram.say("one")
    await telegram.say("two")
    first, _ = await heard(telegram, host)
    await telegram.redeliver(said)
    assert await heard(telegram, host) == [first]


async def test_polling_outlasts_trouble(telegram, host):
    host.clock = ManualClock()
    telegram.poll_faults.extend([Fault("outage"), Fault("drop_after"), Fault("rate_limit", 35)])
    await telegram.say("hello")
    async with host.running(adapter(telegram, host)):
        for seconds in (0.5, 1, 35):
            (wake_at,) = (await until(lambda: host.clock.sleepers)).values()
            assert (wake_at - host.clock.now()).total_seconds() == seconds
            host.clock.advance(seconds)
        assert [event.text for event in await heard(telegram, host)] == ["hello"]
    assert len(host.warnings) == 3


async def test_the_poll_of_a_killed_process_is_not_in_the_way(telegram, host):
    code = f"import urllib.request as r; r.build_opener(r.ProxyHandler({{}})).open('{telegram.url}"
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", f"{code}/bot{TOKEN}/getUpdates', b'timeout=50')"
    )
    await until(lambda: telegram.delivery.waiting_poll)
    process.kill()
    await process.wait()
    await telegram.say("while down")
    async with host.running(adapter(telegram, host)):
        await telegram.say("after")
        assert [event.text for event in await heard(telegram, host)] == ["while down", "after"]
    assert not host.warnings


async def test_a_second_poller_is_reported(telegram, host):
    channel = adapter(telegram, host)
    running = asyncio.create_task(channel.run())
    await until(lambda: telegram.delivery.waiting_poll)
    await call(telegram, "getUpdates")
    with pytest.raises(Misconfigured, match="stop the other"):
        await running
    await channel.close()


async def test_a_webhook_in_the_way_is_reported_and_left_alone(telegram, host):
    await call(telegram, "setWebhook", url=f"{telegram.url}/elsewhere")
    with pytest.raises(Misconfigured, match="deleteWebhook"):
        async with host.running(adapter(telegram, host)):
            pass
    assert (await call(telegram, "getUpdates"))["error_code"] == 409


@pytest.mark.parametrize("token", ["7:revoked-token", "pasted wrongly"])
async def test_a_bad_token_names_the_fix_and_not_itself(telegram, host, token):
    with pytest.raises(Misconfigured, match="BotFather") as caught:
        async with host.running(adapter(telegram, host, token=token)):
            pass
    assert token not in "".join(traceback.format_exception(caught.value))


async def test_a_migration_is_heard_from_both_sides_and_on_sending(telegram, host, channel):
    old, new = telegram.room_id(1), telegram.room_id(2)
    telegram.migrate(1, 2)
    assert await heard(telegram, host) == []
    assert host.moves == [(old, new), (old, new)]
    with pytest.raises(RoomMoved) as caught:
        await channel.send(outgoing(Place(old), "Hello"))
    assert caught.value.new_room == new


async def test_privacy_mode_is_warned_of_once_on_joining_a_group(telegram, host):
    telegram.privacy = True
    async with host.running(adapter(telegram, host)):
        await telegram.say("hidden", room=1)
        await telegram.say("/help", room=1)
        assert [event.text for event in await heard(telegram, host)] == ["/help"]
        assert not host.warnings
        for chat, status in [(-1, "administrator"), (-2, "member"), (-3, "member")]:
            telegram.push(
                my_chat_member={"chat": {"id": chat, "type": "group"}, "new_chat_member": {"status": status}}
            )
        await heard(telegram, host)
    (warning,) = host.warnings
    assert "group -2" in warning and "/setprivacy" in warning


async def test_a_webhook_checks_its_secret_and_answers_after_the_commit(telegram, host):
    statuses = []

    async def forward(request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        statuses.append((await host.webhook(WebhookRequest(headers, await request.read()))).status)
        return web.Response(status=statuses[-1])

    listener = LoopbackServer()
    listener.app.router.add_post("/hook", forward)
    host.failing_commits = 2
    await telegram.say("while down")
    async with listener, host.running(adapter(telegram, host, webhook_url=f"{listener.url}/hook")) as channel:
        assert [event.text for event in await heard(telegram, host)] == ["while down"]
        assert statuses == [500, 500, 200]
        for secret, status in [("", 401), ("wrong é", 401), (channel.settings.secret_token(), 400)]:
            request = WebhookRequest({"x-telegram-bot-api-secret-token": secret}, b"not json")
            assert (await host.webhook(request)).status == status


async def test_each_failure_says_whether_anything_was_posted(telegram, channel, monkeypatch):
    for fault, error, stored in [
        (Fault("rate_limit", 35), RateLimited, 0),
        (Fault("outage"), Unavailable, 0),
        (Fault("forbidden"), Undeliverable, 0),
        (Fault("drop_before"), OutcomeUnknown, 0),
        (Fault("drop_after"), OutcomeUnknown, 1),
        (Fault("hang_after"), OutcomeUnknown, 2),
    ]:
        if fault.kind == "hang_after":
            monkeypatch.setattr(session, "ANSWER_SECONDS", 1)
        telegram.faults.append(fault)
        with pytest.raises(error) as caught:
            await channel.send(outgoing(direct(telegram), "**Hello**"))
        assert len(await telegram.wait_for_posts(stored)) == stored
        assert getattr(caught.value, "retry_after", 35) == 35
        assert TOKEN not in "".join(traceback.format_exception(caught.value))


async def test_a_connection_that_was_never_made_posted_nothing(host):
    async with FakeTelegram() as telegram:
        channel = adapter(telegram, host)
    with pytest.raises(Unavailable, match="cannot reach Telegram"):
        await channel.send(outgoing(direct(telegram), "Hello"))
    await channel.close()


async def test_what_can_never_be_posted(telegram, channel):
    for message, problem in [
        (outgoing(Place("12"), "**Hello**"), "chat not found"),
        (outgoing(Place(telegram.room_id(1), "9"), "Hello"), "thread not found"),
        (outgoing(Place(telegram.room_id(1), "news"), "Hello"), "topic id"),
        (outgoing(direct(telegram), "x" * 4097), "too long"),
        (outgoing(direct(telegram), "Hello", Button("Go", "é" * 33)), "BUTTON_DATA_INVALID"),
    ]:
        with pytest.raises(Undeliverable, match=problem):
            await channel.send(message)
    assert len(telegram.violations) == 3
    with pytest.raises(Undeliverable, match="user id"):
        await channel.direct_place(telegram.room_id(1))
    assert await channel.direct_place(telegram.person_id(1)) == direct(telegram)


def test_markdown_becomes_entities():
    rendering = Rendering(
        "# 😀 **Hi**\n\n*a* ~~b~~ `c` [d](https://e.fg) 1 < 2_0 <b>\n\n3. x\n   - y\n4. z\n\n"
        "> q\n> > r\n\n```py\n@cache\n```"
    )
    units = rendering.text.encode("utf-16-le")
    assert rendering.text == "😀 Hi\n\na b c d 1 < 2_0 <b>\n\n3. x\n   • y\n4. z\n\nq\n\nr\n\n@cache"
    assert [
        (e.type, units[2 * e.offset :][: 2 * e.length].decode("utf-16-le"), e.url or e.language)
        for e in rendering.entities
    ] == [
        ("bold", "😀 Hi", None),
        ("italic", "a", None),
        ("strikethrough", "b", None),
        ("code", "c", None),
        ("text_link", "d", "https://e.fg"),
        ("blockquote", "q\n\nr", None),
        ("pre", "@cache", "py"),
    ]


async def test_refused_formatting_is_sent_plain_with_its_links(telegram, channel):
    await channel.send(outgoing(direct(telegram), "**See** [this](http://localhost/a), `@ada`"))
    (post,) = telegram.posts
    assert (post.text, post.pings) == ("See this (http://localhost/a), @\u2060ada", False)


async def test_model_text_pings_nobody(telegram, channel):
    texts = ["@ada", "@**ada**", "&#64;ada", "_@ada_", "`@ada`", "[`@ada`](https://a.bc)", "![@ada]()", "#"]
    texts += ["[Ada](tg://user?id=1)", "<tg://user?id=1>", "ada@example.com", "See https://a.bc/@ada."]
    for text in texts:
        await channel.send(outgoing(direct(telegram), text))
    assert [post.pings for post in telegram.posts] == [False] * len(texts)
    assert telegram.posts[-2].text == "ada@example.com"
    assert telegram.messages[telegram.posts[-1].id]["entities"][0]["url"] == "https://a.bc/@ada"
    await call(telegram, "sendMessage", chat_id=telegram.person_id(1), text="@ada")
    assert telegram.posts[-1].pings


async def test_a_long_reply_fits_once_it_is_split(telegram, channel):
    code = "".join(f"print('😀 {n}')\n" for n in range(600))
    links = " ".join(f"[{n}](https://a.bc)" for n in range(250))
    reply = channel.prepare(f"| a | b |\n|-|-|\n| 1 | 2 |\n\n```py\n{code}```\n\n{links}")
    for part in split_markdown(reply, channel.text_limit, channel.measure):
        await channel.send(outgoing(direct(telegram), part))
    shown = "\n".join(post.text for post in telegram.posts)
    assert shown.startswith("a  b\n-  -\n1  2") and code in shown and not telegram.violations
    assert max(len(message["entities"]) for message in telegram.messages.values()) <= 100


def test_groups_are_paced_more_slowly(host):
    channel = TelegramChannel(plugin.settings(api_url="http://127.0.0.1:1"), host)
    assert (channel.pace(Place("42")), channel.pace(Place("-42"))) == ((5, 5), (20, 60))
