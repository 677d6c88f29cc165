"""On every channel: each message is answered once, whatever the platform does."""

from datetime import timedelta

from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.contract.stage import texts
from botyard.testing.host import RecordingHost
from botyard.testing.platform import Fault


async def test_a_rate_limit_is_waited_out_and_the_answer_sent_once(stage, chat, fake):
    began = stage.clock.now()
    fake.faults.append(Fault("rate_limit", retry_after=300))
    assert texts(await chat.say("hello")) == ["re hello"]
    assert stage.clock.now() - began >= timedelta(seconds=300)


async def test_answers_outlast_an_outage_in_order_and_unmarked(stage, chat, fake):
    fake.faults.extend([Fault("outage")] * 3)
    await fake.say("one")
    await fake.say("two")
    await fake.wait_for_posts(2)
    await stage.settle()
    assert texts(fake.posts) == ["re one", "re two"]
    assert stage.heard == ["one", "two"]


async def test_a_refused_answer_is_reported_and_does_not_block_the_next(chat, fake, caplog):
    fake.faults.append(Fault("forbidden"))
    await fake.say("one")
    assert texts(await chat.say("two")) == ["re two"]
    assert f"desk on {fake.channel}, room {chat.said.place.room}: a message cannot be" in caplog.text


async def test_a_cut_connection_loses_no_answer_and_leaves_no_unmarked_duplicate(transport, chat, fake):
    fake.faults.append(Fault("drop_after"))
    stored = texts(await chat.say("one"))
    fake.faults.append(Fault("drop_before"))
    not_stored = texts(await chat.say("two", room=1))

    if transport.sends_exactly_once:
        assert (stored, not_stored) == (["re one"], ["re two"])
    else:
        assert (stored, not_stored) == (["re one", f"{REPEAT_MARK}re one"], [f"{REPEAT_MARK}re two"])


async def test_a_message_delivered_again_is_one_turn_also_after_a_restart(stage, chat, fake):
    await chat.say("one", room=1)
    first = chat.said
    await fake.redeliver(first)
    await chat.say("two", place=first.place)

    await stage.stop()
    await stage.start()
    await fake.redeliver(first)
    await chat.say("three", place=first.place)
    assert texts(fake.posts) == ["re one", "re two", "re three"]
    assert stage.heard == ["one", "two", "three"]


async def test_what_is_written_while_the_bot_is_down_is_answered_when_it_is_back(stage, chat, fake):
    await stage.stop()
    direct, mention = await fake.say("one"), await fake.say("two", room=1)
    await stage.start()
    await fake.wait_for_posts(2)
    await stage.settle()
    answers = sorted((post.text, post.place) for post in fake.posts)
    assert answers == [("re one", direct.place), ("re two", mention.place)]


async def test_an_adapter_can_be_closed_without_having_run(stage, chat, fake):
    """As `botyard doctor` does, and a node that has only stood by."""
    settings = stage.yard.setup().default.channels[fake.channel]
    spare = type(stage.adapter(fake))(settings, RecordingHost())
    await spare.close()
    assert texts(await chat.say("hello")) == ["re hello"]
