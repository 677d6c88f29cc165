"""One principal cannot see another's conversations, memory, tasks or events."""

import pytest

from botyard.channel import Incoming, Place, Sender
from botyard.service.errors import ServiceError
from botyard.testing.script import Call
from calling import MAX, MIA, OLGA, Caller
from harness import OTHER, OWNER, STRANGER


@pytest.fixture
async def bot(serve):
    bot = await serve("toolsets: [messages, tasks]\npermissions: {send: allow}")
    bot.start_cursor = await Caller(bot, MIA).cursor()
    bot.model.queue("Good luck.", "Noon.", "Yes.")
    await bot.say("I am job hunting")
    await bot.say("Lunch?", room="hall")
    await bot.say("Ship it?", room="annex", by=OTHER)
    mia = Caller(bot, MIA)
    await mia("memory", action="apply", operations=[{"op": "add", "text": "Is job hunting"}])
    await mia("task_create", title="Job hunting")
    await mia("timer_set", text="Job hunting", after="1d")
    return bot


@pytest.mark.parametrize(
    ("principal", "rooms"), [(MAX, {"@max", "annex"}), (OLGA, {"@olga", "hall", "annex"}), ("local", None)]
)
async def test_nobody_else_sees_what_is_private_not_even_an_owner(bot, principal, rooms):
    mia, other = Caller(bot, MIA), Caller(bot, principal)
    hers = await mia.chats()
    assert set(hers) == {"mia", "hall"}
    assert set(await other.chats()) == (rooms or {"chat", "hall", "annex"})

    (task,), (timer,) = (await mia("task_list"))["tasks"], (await mia("timer_list"))["timers"]
    for tool, arguments in {
        "message_list": {"conversation": hers["mia"]},
        "message_send": {"conversation": hers["mia"], "text": "Hi"},
        "task_update": {"id": task["id"], "status": "done"},
        "timer_cancel": {"id": timer["id"]},
    }.items():
        assert (await other.error(tool, **arguments)).code == "not_found"
    for tool, arguments in {
        "memory": {"action": "read"},
        "recall": {"query": "job"},
        "recall_history": {},
        "task_list": {},
        "timer_list": {},
    }.items():
        assert "hunting" in str(await mia(tool, **arguments))
        assert "hunting" not in str(await other(tool, **arguments))

    events = await other.events(bot.start_cursor)
    assert {each["conversation"] for each in events} - {None} == set((await other.chats()).values())
    assert not [each for each in events if each["type"].startswith("task.")]
    async with other.follow(conversation=hers["mia"]) as lines:
        with pytest.raises(ServiceError, match="no conversation"):
            await anext(lines)


async def test_a_tool_called_in_a_room_brings_nothing_private_into_it(bot):
    private = (await Caller(bot, MIA).chats())["mia"]
    calls = [Call("conversation_list"), Call("message_list", conversation=private)]
    bot.model.queue([*calls, Call("task_list"), Call("timer_list")], "Done.")
    await bot.say("Look around", room="hall")
    listed, read, *_ = bot.results
    assert '"hall"' in listed.text and private not in listed.text and read.is_error
    assert "hunting" not in str(bot.results)


async def test_a_bot_that_is_messaged_shows_none_of_its_own_chats(serve):
    scout = "instructions: Look.\ntoolsets: [messages]"
    bot = await serve("toolsets: [bot]\ncontacts: [scout]", {"bots/scout.yaml": scout})
    assert await Caller(bot, OLGA, "scout").chats()
    bot.model.queue(
        Call("message_bot", to="scout", text="Look", wait=True), Call("conversation_list"), "No.", "No."
    )
    await bot.say("Ask the scout", by=OWNER)
    assert '"conversations":[]' in bot.model.requests[2].results[0].text


async def test_a_private_thread_is_seen_only_by_those_in_it(bot):
    bot.model.queue("Quiet.")
    event = Incoming("k", Place("hall", "t1"), Sender(OTHER, "Max"), "Psst", secluded=True)
    await bot.hosts[""].receive(event)
    await bot.settle()
    for principal, sees in {MAX: True, MIA: False, OLGA: False}.items():
        chats = (await Caller(bot, principal)("conversation_list"))["conversations"]
        assert any(each["thread"] == "t1" for each in chats) == sees


async def test_events_hold_no_text_code_or_other_persons_id(bot):
    await bot.say("Let me in", by=STRANGER)
    code = (await bot.read(lambda tx: tx.pairings.first())).id
    for principal in (MIA, OLGA):
        events = await Caller(bot, principal).events(bot.start_cursor)
        assert ("pairing.requested" in str(events)) == (principal == OLGA)
        assert not [each for each in (code, "mem:", "hunting", "Lunch") if each in str(events)]
