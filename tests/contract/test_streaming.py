"""On every channel: a slow reply is shown as it comes, and ends as one complete message."""

from datetime import timedelta

import pytest

from botyard.testing.contract.stage import texts
from botyard.testing.platform import Fault
from botyard.testing.script import Call
from botyard.testing.server import until
from writing import CRAWL, Writer, hurry_previews, slow_tool


@pytest.fixture
def finish_crawl(monkeypatch):
    return slow_tool(monkeypatch).set


@pytest.fixture
async def fake(stage, transport, finish_crawl, monkeypatch):
    hurry_previews(monkeypatch)
    fake = await stage.serve(transport, toolsets=["system", "slow"])
    stage.adapter(fake).preview_pace = lambda place: 0
    return fake


@pytest.fixture
def writer(model):
    return Writer(model)


async def seen(fake, text, place):
    return await until(lambda: [each for each in fake.history if text in each.text and each.place == place])


async def streaming(fake, writer, text, **where):
    place = (await fake.say("Tell a story", **where)).place
    reply = await writer.begin(text)
    await seen(fake, text, place)
    return reply, place


async def left_in(place, stage, fake):
    await stage.settle()
    return [post for post in fake.posts if post.place == place]


async def test_words_and_tools_are_shown_in_order_and_only_the_posts_remain(
    stage, fake, writer, finish_crawl
):
    reply, place = await streaming(fake, writer, "Let me", room=1)
    reply.end(["Let me look.", CRAWL])
    await seen(fake, "Running crawl…", place)
    finish_crawl()
    reply = await writer.begin("I found")
    await seen(fake, "I found", place)
    reply.end(Call("system__ask_user", prompt="Which one?", choices=["staging", "prod"]))

    said, question = await left_in(place, stage, fake)
    assert (said.text, said.buttons, question.text) == ("Let me look.", (), "Which one?")
    assert [button.label for button in question.buttons] == ["staging", "prod"]
    await fake.press(question, "prod")
    (await writer.begin()).end("Done.")
    assert texts(await left_in(place, stage, fake))[2:] == ["Done."]


async def test_a_long_stream_pings_nobody_and_arrives_whole(stage, transport, fake, writer):
    reply, place = await streaming(fake, writer, "Hello")
    reply.write(f"Hello {transport.pings} and all")
    await seen(fake, "and all", place)
    story = "\n\n".join(f"Verse {number}" + " la" * 100 for number in range(transport.limit // 200))
    reply.write(story)
    await seen(fake, "characters so far", place)
    reply.end(story)
    assert "\n\n".join(texts(await left_in(place, stage, fake))) == story
    assert not any(each.pings for each in fake.history)


async def test_the_stop_button_ends_the_turn_and_leaves_no_half_answer(stage, fake, writer):
    for room in None, 1:
        reply, place = await streaming(fake, writer, "Once upon", room=room)
        await fake.press_stop(place)
        await until(reply.answer.cancelled)
        assert texts(await left_in(place, stage, fake)) == ["Stopped."]


async def test_a_429_with_a_35_s_wait_on_the_last_edit_leaves_one_complete_message(stage, fake, writer):
    reply, place = await streaming(fake, writer, "Once upon", room=1)
    stage.adapter(fake).preview_pace = lambda place: None  # So that only the last edit can meet the fault.
    began = stage.clock.now()
    fake.edit_faults.append(Fault("rate_limit", retry_after=35))
    reply.end("Once upon a time.")
    assert texts(await left_in(place, stage, fake)) == ["Once upon a time."]
    assert stage.clock.now() - began >= timedelta(seconds=35)


async def test_so_does_a_last_edit_that_is_cut_off_or_refused(stage, fake, writer):
    for room, kind in enumerate(["drop_before", "drop_after", "outage", "forbidden"], 1):
        stage.adapter(fake).preview_pace = lambda place: 0
        reply, place = await streaming(fake, writer, "Once upon", room=room)
        stage.adapter(fake).preview_pace = lambda place: None
        fake.edit_faults.append(Fault(kind))
        reply.end("Once upon a time.")
        assert texts(await left_in(place, stage, fake)) == ["Once upon a time."], kind
        assert not fake.edit_faults


async def test_the_marker_for_silence_shows_nothing_and_a_real_no_is_shown(stage, fake, writer, finish_crawl):
    stage.model.queue(CRAWL)
    place = (await fake.say("Anything new?", room=1)).place
    await seen(fake, "Running crawl…", place)
    finish_crawl()
    reply = await writer.begin("NO_RE")
    await seen(fake, "Thinking…", place)
    reply.end("NO_REPLY")
    assert await left_in(place, stage, fake) == []
    assert not any("NO" in each.text for each in fake.history)

    reply, place = await streaming(fake, writer, "No", place=place)
    reply.end("No")
    assert texts(await left_in(place, stage, fake)) == ["No"]
