import pytest

from botyard.channel import Button, OutcomeUnknown, Place, Preview, RateLimited, Sender, Undeliverable
from botyard.testing.platform import PHOTO, Fault
from channels.telegram.helpers import adapter, direct, heard, outgoing


def preview(place, text, status="", handle=None, key="turn-1"):
    return Preview(key, place, text, status, handle=handle)


def texts(posts):
    return [post.text for post in posts]


@pytest.fixture
def room(telegram):
    return Place(telegram.room_id(1))


async def test_a_private_chat_gets_drafts(telegram, channel):
    here = direct(telegram)
    for text, status in [("", ""), ("", "Asking @ada *now*"), ("It is **war", "Searching")]:
        assert await channel.show(preview(here, text, status)) is None
    await channel.show(preview(here, "[a](http://localhost/b)", key="turn-2"))
    assert texts(telegram.history) == [
        "",
        "Asking @\u2060ada *now*",
        "It is war\n\nSearching",
        "a (http://localhost/b)",
    ]
    *same, other = (post.id for post in telegram.history)
    assert len(set(same)) == 1 and other not in same
    assert not telegram.posts and not any(post.pings for post in telegram.history)


async def test_the_stop_button_is_a_stop_command(telegram, host, channel):
    here = direct(telegram)
    await channel.show(preview(here, "Once upon"))
    await telegram.press_stop(here)
    assert "stopped_message_generation" in telegram.delivery.unconfirmed[0]
    (stop,) = await heard(telegram, host)
    assert (stop.text, stop.place, stop.sender) == ("/stop", here, Sender(here.room, "Person 1"))
    assert stop.direct and stop.addressed


async def test_a_group_gets_one_message_that_becomes_the_answer(telegram, host, channel):
    topic, answer = await telegram.open_thread(1), Button("Yes", "y")
    handle = await channel.show(preview(topic, "not before the handle is stored"))
    for text, status in [("", "Searching"), ("It is", ""), ("It is **", "")]:
        assert await channel.show(preview(topic, text, status, handle)) == handle
    async with host.running(adapter(telegram, host)) as restarted:
        for _ in range(2):
            assert await restarted.finish(handle, outgoing(topic, "It is **warm**.", answer)) == handle
    assert texts(telegram.history) == ["…", "Searching", "It is", "It is warm."]
    (post,) = telegram.posts
    assert (post.id, post.place, post.text, post.buttons) == (handle, topic, "It is warm.", (answer,))
    assert not telegram.violations


async def test_where_drafts_are_refused_a_message_is_edited_more_slowly(telegram, channel, room):
    here = direct(telegram)
    telegram.edit_faults.append(Fault("rate_limit"))
    with pytest.raises(RateLimited):
        await channel.show(preview(here, "Half"))
    assert (channel.preview_pace(here), channel.preview_pace(room)) == (1, 4)
    telegram.takes_drafts = False
    handle = await channel.show(preview(here, "Half"))
    await channel.show(preview(here, "Half an answer", handle=handle))
    assert texts(telegram.history) == ["…", "Half an answer"]
    assert channel.preview_pace(here) == 2


async def test_finishing_after_trouble_leaves_one_whole_answer(telegram, channel, room):
    handle, answer = await channel.show(preview(room, "")), outgoing(room, "See [this](http://localhost/a)")
    for fault, error in [(Fault("rate_limit", 35), RateLimited), (Fault("drop_after"), OutcomeUnknown)]:
        telegram.edit_faults.append(fault)
        with pytest.raises(error):
            await channel.finish(handle, answer)
    for _ in range(2):
        await channel.finish(handle, answer)
    assert texts(telegram.posts) == ["See this (http://localhost/a)"]


async def test_what_a_preview_cannot_become(telegram, channel, room):
    handle = await channel.show(preview(room, ""))
    for more in ({"file": PHOTO}, {"mention": telegram.person_id(2)}):
        with pytest.raises(Undeliverable):
            await channel.finish(handle, outgoing(room, "Done", **more))
    for _ in range(2):
        await channel.withdraw(room, handle)
    assert not telegram.posts
    with pytest.raises(Undeliverable, match="not found"):
        await channel.finish(handle, outgoing(room, "Done"))


async def test_a_preview_does_not_follow_its_group_to_a_new_id(telegram, channel, room):
    handle, moved = await channel.show(preview(room, "")), Place(telegram.room_id(2))
    telegram.migrate(1, 2)
    with pytest.raises(Undeliverable, match="supergroup"):
        await channel.finish(handle, outgoing(moved, "Done"))
    await channel.withdraw(moved, handle)
    assert await channel.show(preview(moved, "", handle=handle)) == telegram.posts[-1].id != handle


async def test_a_status_gives_way_to_a_full_message(telegram, channel):
    await channel.show(preview(direct(telegram), "x" * 4090, "Searching"))
    assert texts(telegram.history) == ["x" * 4090]


async def test_half_written_markdown_shows_no_marks(telegram, channel):
    whole = "# Hi\n\nA **b *c* d** ~~e~~ `f` _g_\n- ***h***\n\n```py\nx = 1\n```"
    for end in range(len(whole) + 1):
        await channel.show(preview(direct(telegram), whole[:end]))
    assert [text for text in texts(telegram.history) if set(text) & set("#*~`_")] == []
    assert not telegram.violations
    for half, shown in [("See [it](https://a.b", "See it"), ("2 * 3 is a_b", "2 * 3 is a_b"), ("`*a", "*a")]:
        await channel.show(preview(direct(telegram), half))
        assert telegram.history[-1].text == shown
