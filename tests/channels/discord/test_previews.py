"""Replies that grow in place on Discord."""

from dataclasses import replace

import pytest

from botyard.channel import Button, OutcomeUnknown, Preview, RateLimited, Unavailable, Undeliverable, Upload
from botyard.testing.discord.world import Permission
from botyard.testing.platform import Fault
from botyard.testing.server import until


async def begin(bot, place):
    preview = Preview("p-1", place, "", "Thinking…")
    return replace(preview, handle=await bot.show(preview))


async def test_a_preview_grows_and_after_a_restart_becomes_the_answer(fake, host, running, outgoing):
    async with running() as bot:
        said = await fake.say("hello", room=1)
        await host.hears("hello")
        preview = await begin(bot, said.place)
        assert await bot.show(replace(preview, text="@everyone", status="Running *.py")) == preview.handle
        await bot.show(replace(preview, text="@everyone, it", status=""))
        assert [button.label for button in fake.posts[0].buttons] == ["Stop"]
    answer = outgoing(said.place, "@everyone, it works", (Button("Good", "a:1"),))
    async with running() as bot:
        ids = {await bot.finish(preview.handle, answer) for _ in range(2)}
        await fake.say("thanks", place=said.place)
        await host.hears("thanks")
    [post] = fake.posts
    assert ({post.id}, post.place, post.text, post.buttons) == (ids, said.place, answer.text, answer.buttons)
    shown = ["-# Thinking…", "@everyone\n-# Running \\*.py", "@everyone, it"]
    assert [state.text for state in fake.history[:3]] == shown
    assert not any(state.pings for state in fake.history)
    assert host.texts == ["hello", "thanks"]


async def test_an_empty_or_full_preview_fits_and_its_status_stays_out_of_code(fake, bot, room):
    preview = await begin(bot, room)
    await bot.show(replace(preview, status=""))
    await bot.show(replace(preview, text="```\n".ljust(bot.text_limit, "x"), status="Reading"))
    assert fake.posts[0].text.endswith("x…```\n-# Reading")
    assert fake.violations == []


async def test_a_first_state_whose_answer_was_lost_is_not_posted_twice(fake, bot, room, outgoing):
    fake.faults.append(Fault("drop_after"))
    with pytest.raises(OutcomeUnknown):
        await begin(bot, room)
    await bot.finish((await begin(bot, room)).handle, outgoing(room))
    assert [(post.text, post.buttons) for post in fake.posts] == [("Hi", ())]


async def test_a_preview_whose_handle_was_lost_is_told_from_a_newer_one(fake, bot, room, clock):
    since, lost = clock.now(), Preview("p-0", room, "")
    assert await bot.find_shown(lost, since) is None
    handle = await bot.show(lost)
    await begin(bot, room)
    assert await bot.find_shown(lost, since) == handle
    assert await bot.find_shown(replace(lost, key="p-2"), since) is None


@pytest.mark.parametrize(
    ("fault", "error"), [(Fault("rate_limit", 35), RateLimited), (Fault("drop_after"), Unavailable)]
)
async def test_a_failed_finish_is_simply_tried_again(fake, bot, room, outgoing, fault, error):
    preview = await begin(bot, room)
    fake.edit_faults.append(fault)
    with pytest.raises(error):
        await bot.finish(preview.handle, outgoing(room))
    await bot.finish(preview.handle, outgoing(room))
    assert [post.text for post in fake.posts] == ["Hi"]


async def test_what_an_edit_cannot_do_is_left_to_send(fake, bot, outgoing):
    thread = await fake.open_thread(1)
    preview = await begin(bot, thread)
    for more in {"mention": fake.person_id(1)}, {"file": Upload("a.txt", "text/plain", b"a")}:
        with pytest.raises(Undeliverable):
            await bot.finish(preview.handle, outgoing(thread, **more))
    fake.world.rooms[thread.thread].archived = True
    with pytest.raises(Undeliverable, match="archived"):
        await bot.finish(preview.handle, outgoing(thread))
    for _ in range(2):
        await bot.withdraw(thread, preview.handle)
    with pytest.raises(Undeliverable, match="Unknown Message"):
        await bot.finish(preview.handle, outgoing(thread))
    assert fake.posts == []


@pytest.mark.parametrize("where", ["direct", "thread", "refused thread"])
async def test_the_stop_button_says_stop_in_the_chat_of_its_preview(fake, host, bot, where):
    said = await fake.say("hello", room=None if where == "direct" else 1)
    await host.hears("hello")
    if where == "refused thread":
        fake.world.permissions &= ~Permission.CREATE_PUBLIC_THREADS
    await begin(bot, said.place)
    await fake.press_stop(fake.posts[0].place)
    stop = await host.hears("/stop")
    assert (stop.place, stop.button, stop.addressed) == (said.place, None, True)
    await until(lambda: fake.interactions.answered[stop.key])


async def test_a_preview_is_never_taken_for_a_lost_send(bot, room, outgoing, clock):
    lost = outgoing(room, "Done.")
    preview = await begin(bot, room)
    clock.skip(minutes=10)
    assert await bot.find_sent(replace(lost, text="-# Thinking…")) is None
    await bot.finish(preview.handle, outgoing(room, "Done."))
    assert await bot.find_sent(lost) is None
