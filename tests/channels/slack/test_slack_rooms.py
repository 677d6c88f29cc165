"""Who says what to whom in a room."""

import pytest

from botyard.channel import Place, Preview, Remark, Undeliverable
from botyard.testing.server import until
from botyard.testing.slack.workspace import BOT_USER
from botyard_slack.rendering import render, render_preview
from channels.slack.stage import DIRECT, ROOM, heard, outgoing, running


async def test_every_message_arrives_and_says_whom_it_is_for(slack, host, channel):
    ours = Place(ROOM.room, await channel.send(outgoing(place=ROOM)))
    chatter = await slack.say("chatter", room=1, mention=False)
    await slack.say("more", reply_to=chatter, mention=False)
    await slack.write("<@U00000002> see this", ours)
    await slack.write("<!subteam^S1|@ops> see this", ROOM)
    await slack.write(f"<@{BOT_USER}> ask <@U00000002>", ours)
    await slack.write("who is <@U00000002>?", DIRECT)
    events = await heard(slack, host)
    assert [(event.addressed, event.for_others, event.in_thread) for event in events] == [
        (False, False, False),
        (False, False, True),
        (False, True, True),
        (False, True, False),
        (True, False, True),
        (True, False, False),
    ]
    assert events[0].message_id == chatter.id


async def test_a_room_that_needs_no_mention_is_read_after_long_downtime(slack, host):
    rooms = {ROOM.room: {"mention": False}}
    async with running(slack, host, rooms=rooms):
        await slack.say("first", room=1, mention=False)
        await heard(slack, host)
    await slack.say("missed", room=1, mention=False)
    slack.expire_events()
    async with running(slack, host, rooms=rooms):
        await until(lambda: host.events[-1].text == "missed")


async def test_another_bots_reply_is_heard_once_it_is_finished(slack, host, channel):
    peer = {"user": "U00000002", "bot_id": "B2"}
    await slack.write("", ROOM, streaming_state="in_progress", **peer)
    begun = await slack.write("", ROOM, **peer, **render_preview(Preview("preview-1", ROOM, "Half")))
    for content in render_preview(Preview("preview-1", ROOM, "Half an")), render(outgoing("A whole answer")):
        await slack.write("", ROOM, subtype="message_changed", message={"ts": begun.id, **peer, **content})
    await heard(slack, host)
    assert [(event.text, event.sender.is_bot) for event in host.events] == [("A whole answer", True)]


async def test_a_forwarded_message_is_quoted(slack, host, channel):
    await slack.forward(await slack.say("R&D is down", person=2, room=1, mention=False, photo=True), "why?")
    await channel.send(outgoing("All is well"))
    await slack.forward(slack.posts[0])
    original, theirs, ours = await heard(slack, host)
    assert (theirs.text, theirs.quoted) == ("why?", Remark("Person 2", "R&D is down", original.files))
    assert ours.quoted == Remark("", "All is well")


async def test_earlier_gives_the_root_and_the_latest_with_names(slack, channel):
    slack.api.page_size = 2
    thread = await slack.open_thread(1)
    for text in "one", "two", "three":
        await slack.say(text, place=thread, person=2, mention=False)
    await channel.send(outgoing("a < b " * 50 + "end", thread))
    await channel.show(Preview("preview-1", thread, ""))
    asked = await slack.say("sum up", place=thread)
    await slack.say("later", place=thread)
    remarks = [
        Remark("Person 1", "A new topic"),
        Remark("Person 2", "three"),
        Remark("", "a < b " * 50 + "end"),
    ]
    assert await channel.earlier(thread, asked.id, 3) == remarks
    assert len(await channel.earlier(thread, asked.id, 50)) == 5
    assert await channel.earlier(thread, thread.thread, 3) == []

    slack.api.missing_scopes.add("channels:history")
    with pytest.raises(Undeliverable, match="channels:history"):
        await channel.earlier(thread, asked.id, 3)


async def test_an_apps_alert_is_read_from_its_blocks_and_cards(slack, channel):
    words = [{"type": "text", "text": "See "}, {"type": "link", "url": "https://a.test"}]
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Disk full"}},
        {"type": "divider"},
        {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": words}]},
    ]
    cards = [{"title": "db1", "fields": [{"title": "Used", "value": "99%"}]}, {"fallback": "A graph"}]
    app = {"user": None, "bot_id": "B7", "bot_profile": {"name": "Monitor"}}
    alert = await slack.write("Alert", ROOM, blocks=blocks, attachments=cards, **app)
    asked = await slack.say("what now?", reply_to=alert)
    assert await channel.earlier(asked.place, asked.id, 5) == [
        Remark("Monitor", "Disk full\nSee https://a.test\ndb1\nUsed: 99%\nA graph")
    ]


async def test_the_one_mention_pings_even_before_a_full_message(slack, channel):
    text = "x" * channel.text_limit
    await channel.send(outgoing(text, ROOM, mention="U00000002"))
    assert (slack.posts[0].text, slack.posts[0].pings) == (f"<@U00000002>\n{text}", True)


async def test_links_open_a_thread_a_room_or_a_person(channel):
    home = "https://fake.slack.test"
    assert channel.link(Place("C1", "17.000200"), "U1") == f"{home}/archives/C1/p17000200"
    assert channel.link(Place("C1")) == f"{home}/archives/C1"
    assert channel.link(DIRECT, "U1") == f"{home}/team/U1"
    assert channel.link(DIRECT) is None
