"""Files, quotes and the earlier part of a thread on Discord."""

from dataclasses import replace

import pytest

from botyard.channel import Place, Preview, Remark, TooLarge, Undeliverable, Upload
from botyard.testing.discord.world import BOT, Permission
from botyard.testing.platform import Fault
from botyard.testing.server import until

NOTES = Upload("my notes.txt", "text/plain", b"Buy milk")
VOICE = Upload("voice-message.ogg", "audio/ogg", b"OggS")


async def test_files_are_fetched_after_a_restart_when_their_links_have_expired(fake, host, running, clock):
    sticker = {"sticker_items": [{"id": "1", "name": "wave", "format_type": 1}]}
    async with running():
        await fake.say("look", room=1, files=[NOTES, VOICE], fields=sticker)
        event = await host.hears("look")
    assert [(file.name, file.media_type, file.size, file.is_voice) for file in event.files] == [
        ("my_notes.txt", "text/plain", 8, False),
        ("voice-message.ogg", "audio/ogg", 4, True),
    ]
    assert event.attachments == ("sticker wave",)
    clock.skip(days=2)
    async with running() as bot:
        assert [await bot.download(file, 8) for file in event.files] == [NOTES.content, VOICE.content]


async def test_a_file_that_is_too_large_or_gone_is_refused(fake, host, bot):
    said = await fake.say("look", files=[NOTES])
    [file] = (await host.hears("look")).files
    with pytest.raises(TooLarge):
        await bot.download(file, 7)
    room, message = fake.world.locate(said.id)
    fake.gateway.change_message(room, message | {"attachments": []})
    with pytest.raises(Undeliverable, match="removed"):
        await bot.download(file, 100)
    fake.gateway.delete_message(room, room.find(said.id))
    with pytest.raises(Undeliverable, match="Unknown Message"):
        await bot.download(file, 100)


async def test_a_file_is_posted_once_and_told_from_another_in_history(fake, bot, room, outgoing, clock):
    message, lost = outgoing(room, "", file=NOTES), outgoing(room, "", file=replace(NOTES, name="b.txt"))
    fake.faults.append(Fault("rate_limit", 0))
    sent = await bot.send(message)
    assert await bot.send(message) == sent
    assert [(post.text, post.file) for post in fake.posts] == [("", NOTES)]
    clock.skip(minutes=10)
    assert (await bot.find_sent(message), await bot.find_sent(lost)) == (sent, None)


async def test_a_refused_file_says_why(fake, bot, room, outgoing):
    largest = Upload("two\nlines.bin", "", bytes(bot.upload_limit))
    await bot.send(outgoing(room, file=largest))
    with pytest.raises(TooLarge):
        await bot.send(outgoing(room, file=replace(largest, content=largest.content + b"!")))
    fake.world.permissions &= ~Permission.ATTACH_FILES
    with pytest.raises(Undeliverable, match="Attach Files"):
        await bot.send(outgoing(room, file=NOTES))


async def test_a_reply_and_a_forward_quote_words_and_files(fake, host, bot, room, outgoing):
    original = await fake.say("the list", room=1, person=2, mention=False, files=[NOTES])
    said = await fake.say("what is this?", reply_to=original)
    reply = await host.hears("what is this?")
    await fake.forward(original)
    forward = await host.hears("")
    assert (reply.place, reply.for_others) == (said.place, False)
    for event, speaker in (reply, "Person 2"), (forward, "Someone (forwarded)"):
        assert (event.quoted.speaker, event.quoted.text, event.files) == (speaker, "the list", ())
        assert await bot.download(event.quoted.files[0], 100) == NOTES.content

    await bot.send(outgoing(room))
    await fake.say("why?", reply_to=fake.posts[0], mention=False)
    assert (await host.hears("why?")).quoted == Remark("", "Hi")


async def test_a_bare_mention_survives_a_failed_commit(fake, host, bot):
    await fake.say("first", room=1)
    await host.hears("first")
    host.failing_commits = 1
    await fake.say("", room=1)
    assert (await host.hears("")).addressed


async def test_follow_ups_say_whether_they_are_for_others(fake, host, bot):
    thread = await fake.open_thread(1)
    here = {"place": thread, "mention": False}
    first = await fake.say("plain", **here)
    await fake.say("adding to my own", reply_to=first, **here)
    await fake.say("answering", person=2, reply_to=first, fields={"mentions": []}, **here)
    await fake.say(f"ask <@{fake.person_id(2)}>", **here)
    await fake.say("@here lunch", **here)
    await fake.say(f"<@{BOT}> and <@{fake.person_id(2)}>", **here)
    await until(lambda: len(host.events) == 6)
    assert [event.for_others for event in host.events] == [False, False, True, True, True, False]
    assert [event.addressed for event in host.events] == [False] * 5 + [True]
    assert all(event.in_thread and event.message_id == event.key for event in host.events)


async def test_earlier_gives_the_starter_and_the_latest_without_previews(fake, host, bot, room, outgoing):
    alert = {"embeds": [{"type": "rich", "title": "Disk full", "fields": [{"name": "Host", "value": "db1"}]}]}
    starter = await fake.say("", room=1, person=3, mention=False, files=[NOTES], fields=alert)
    thread = Place(room.room, starter.id)
    for number in range(120):
        await fake.say(f"remark {number}", place=thread, person=2, mention=False)
    await bot.send(outgoing(thread))
    await bot.show(Preview("p-1", thread, "", "Thinking…"))
    said = await fake.say("sum up", place=thread)
    await fake.say("later", place=thread)
    await host.hears("later")

    first, *latest = await bot.earlier(thread, said.id, 3)
    assert (first.speaker, first.text) == ("Person 3", "Disk full\nHost: db1")
    assert await bot.download(first.files[0], 100) == NOTES.content
    assert latest == [Remark("Person 2", "remark 119"), Remark("", "Hi")]
    assert await bot.earlier(thread, said.id, 1) == [first]
    assert await bot.earlier(thread, starter.id, 3) == []


@pytest.mark.parametrize(("intent", "texts"), [(True, ["the post", "@Botyard hi"]), (False, ["@Botyard hi"])])
async def test_emptied_messages_are_neither_quoted_nor_recalled(fake, host, running, intent, texts):
    fake.world.message_content = intent
    post = await fake.open_forum_post()
    async with running() as bot:
        first = await fake.say("the post", place=post, mention=False)
        await fake.say("hi", place=post)
        await fake.say("well?", reply_to=first)
        event = await host.hears("well?")
        assert [remark.text for remark in await bot.earlier(post, event.message_id, 10)] == texts
    assert bool(event.quoted) == intent
