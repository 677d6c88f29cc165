"""Replies in progress: streams, edits and the stop button."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from botyard.channel import OutcomeUnknown, Place, Preview, RateLimited, Unavailable, Undeliverable, Upload
from botyard.testing.clock import ManualClock
from botyard.testing.platform import Fault, Post
from botyard.testing.slack.workspace import TEAM
from channels.slack.stage import CHOICES, DIRECT, heard, outgoing, running

READER = "U00000001"


@pytest.fixture
async def thread(slack):
    return await slack.open_thread(1)


@pytest.fixture(params=["stream", "edits"])
def place(request, thread):
    return thread if request.param == "stream" else DIRECT


async def begin(channel, place, status=""):
    preview = Preview("preview-1", place, "", status, READER)
    return replace(preview, handle=await channel.show(preview))


async def grow(channel, preview, *texts):
    for text in texts:
        assert await channel.show(replace(preview, text=text, status="")) == preview.handle


def shown(slack):
    return [post.text for post in slack.history]


async def test_a_preview_grows_and_becomes_the_exact_message(slack, channel, place):
    preview = await begin(channel, place)
    await grow(channel, preview, "Let me", "Let me look.", "Let me look.")
    await channel.show(replace(preview, text="Let me look.", status="Searching the web"))
    assert shown(slack) == ["Thinking…", "Let me", "Let me look.", "Let me look.\nSearching the web"]
    assert ("chat.update" in slack.api.calls) == (place == DIRECT)

    final = outgoing("Found **it**.", place, CHOICES)
    assert await channel.find_sent(final) is None
    assert await channel.find_sent(replace(final, key=preview.key)) is None
    for _ in range(2):
        assert await channel.finish(preview.handle, final) == preview.handle
        assert slack.posts == [Post(preview.handle, place, final.text, CHOICES)]
    assert await channel.find_sent(final) == preview.handle


async def test_a_preview_is_finished_or_withdrawn_after_a_restart(slack, host, place):
    async with running(slack, host) as channel:
        kept, dropped = await begin(channel, place), await begin(channel, place)
        await grow(channel, kept, "Half an")
    async with running(slack, host) as channel:
        await channel.finish(kept.handle, outgoing("A whole answer", place))
        await channel.withdraw(place, dropped.handle)
        await channel.withdraw(place, dropped.handle)
        with pytest.raises(Undeliverable, match="message_not_found"):
            await channel.finish(dropped.handle, outgoing(place=place))
    assert [post.text for post in slack.posts] == ["A whole answer"]


@pytest.mark.parametrize("more", [{"mention": READER}, {"file": Upload("a.txt", "text/plain", b"a")}])
async def test_what_an_edit_cannot_do_is_left_to_send(channel, thread, more):
    preview = await begin(channel, thread)
    with pytest.raises(Undeliverable):
        await channel.finish(preview.handle, outgoing(place=thread, **more))


@pytest.mark.parametrize(("expires", "text"), [(True, "One two"), (False, "Another start")])
async def test_a_stream_that_cannot_go_on_is_edited(slack, channel, thread, expires, text):
    preview = await begin(channel, thread)
    await grow(channel, preview, "One")
    if expires:
        slack.expire_streams()
    await grow(channel, preview, text, text + "!")
    assert shown(slack) == ["Thinking…", "One", text, text + "!"]
    assert len(slack.posts) == 1


@pytest.mark.parametrize(
    ("code", "tries"), [("feature_disabled", 1), ("ratelimited", 1), ("channel_type_not_supported", 2)]
)
async def test_a_refused_stream_is_an_edited_message(slack, host, thread, code, tries):
    host.clock = ManualClock()
    slack.api.errors["chat.startStream"] = code
    async with running(slack, host) as channel:
        await grow(channel, await begin(channel, thread), "One")
        await begin(channel, thread)
    assert [post.text for post in slack.posts] == ["One", "Thinking…"]
    assert slack.api.calls.count("chat.startStream") == tries


@pytest.mark.parametrize("kind", ["rate_limit", "outage", "drop_before", "drop_after"])
async def test_a_fault_neither_loses_nor_repeats_words(slack, channel, place, kind):
    preview = await begin(channel, place)
    slack.edit_faults.append(Fault(kind))
    with pytest.raises(RateLimited if kind == "rate_limit" else Unavailable):
        await grow(channel, preview, "One")
    await grow(channel, preview, "One two")
    assert [post.text for post in slack.posts] == ["One two"]

    slack.edit_faults.append(Fault(kind))
    with pytest.raises(Unavailable):
        await channel.finish(preview.handle, outgoing("One two three", place))
    await channel.finish(preview.handle, outgoing("One two three", place))
    assert [post.text for post in slack.posts] == ["One two three"]


async def test_a_first_state_whose_answer_was_lost_is_found(slack, channel, place):
    lost, since = Preview("lost", place, "", reader=READER), datetime.now(UTC)
    slack.faults.append(Fault("drop_after"))
    with pytest.raises(OutcomeUnknown):
        await channel.show(lost)
    live = await begin(channel, place)
    assert await channel.find_shown(Preview("untried", place, ""), since) is None
    await channel.withdraw(place, await channel.find_shown(Preview("lost", place, ""), since))
    assert [post.id for post in slack.posts] == [live.handle]


async def test_no_ping_forms_across_chunks(slack, channel, place):
    text = "<!here> <@U00000002> @channel <!subteam^S1> me@here.test."
    preview = await begin(channel, place, status="Reading <!everyone>")
    await grow(channel, preview, *(text[:end] for end in range(1, len(text) + 1)))
    assert not any(post.pings for post in slack.history)
    assert slack.posts[0].text.replace("\N{ZERO WIDTH SPACE}", "") == text


async def test_the_fake_sees_a_ping_that_is_split_between_chunks(slack, channel, thread):
    client, recipient = channel._api.client, {"recipient_user_id": READER, "recipient_team_id": TEAM}
    started = await client.chat_startStream(
        channel=thread.room, thread_ts=thread.thread, markdown_text="<!he", **recipient
    )
    await client.chat_appendStream(channel=thread.room, ts=started["ts"], markdown_text="re>")
    assert [post.pings for post in slack.history] == [False, True]


@pytest.mark.parametrize("threaded", [False, True])
async def test_busy_rooms_share_the_workspaces_allowance(slack, host, threaded):
    host.clock = slack.api.clock = ManualClock()
    places = [await slack.open_thread(room) if threaded else Place(slack.room_id(room)) for room in (1, 2, 3)]
    async with running(slack, host) as channel:
        alone = channel.preview_pace(places[0])
        previews = [await begin(channel, place) for place in places]
        for length in range(1, 36):
            host.clock.advance(channel.preview_pace(places[0]))
            for preview in previews:
                await grow(channel, preview, "x" * length)
        with pytest.raises(RateLimited):
            await grow(channel, previews[0], *("x" * length for length in range(36, 70)))
        host.clock.advance(60)
        assert channel.preview_pace(places[0]) == alone


async def test_both_reports_of_the_stop_button_are_one_stop(slack, host, channel, thread):
    preview = await begin(channel, thread)
    await slack.press_stop(thread)
    await grow(channel, preview, "Too late")
    [stop] = await heard(slack, host)
    assert host.events == [stop, stop]
    assert (stop.text, stop.place, stop.sender.id, stop.addressed) == ("/stop", thread, READER, True)
    await channel.withdraw(thread, preview.handle)
    assert slack.posts == []


async def test_the_stop_button_works_without_a_stream(slack, host, channel, thread):
    slack.api.missing_scopes.add("users:read")
    await slack.press_stop(thread, person=2)
    await slack.press_stop(thread, person=2)
    stops = [(stop.text, stop.sender.id, stop.sender.groups) for stop in await heard(slack, host)]
    assert stops == [("/stop", "U00000002", (f"workspace:{TEAM}",))] * 2
