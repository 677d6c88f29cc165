import pytest

from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER

BILLING = "agents: {billing: {instructions: You handle refunds., description: Refunds}}"
NOT_YOURS = ["Only whoever began this chat, or an owner, can do that here."]


async def test_help_lists_the_commands(serve):
    bot = await serve()
    (text,) = await bot.say("/help")
    assert all(
        f"`/{name}" in text for name in ["help", "new", "stop", "agent", "tools", "tool", "answer", "status"]
    )
    assert bot.model.requests == []


async def test_a_near_miss_is_named_and_a_path_is_ordinary_text(serve):
    bot = await serve()
    assert await bot.say("/stauts") == ["There is no command /stauts. Did you mean 'status'?"]
    for text in ("/tmp is full", "/etc/hosts"):
        assert (await bot.say(text))[0].endswith(text)


async def test_new_forgets_the_history_and_returns_to_the_first_agent(serve):
    bot = await serve(BILLING)
    assert await bot.say("/agent billing") == ["You are now talking to **billing**."]
    await bot.say("one")
    assert "- **billing** (active): Refunds" in (await bot.say("/agent"))[0]
    await bot.say("/NEW")
    await bot.say("two")

    before, after = bot.model.requests
    assert before.instructions.startswith("You handle refunds.")
    assert (after.instructions[:5], len(after.history)) == ("Help.", 1)
    assert len(await bot.read(lambda tx: tx.entries.find())) == 4


async def test_messages_around_new_keep_their_order(serve):
    bot = await serve()
    bot.model.queue("first", "second")
    for text in ("one", "/new", "two"):
        await bot.send(text)
    await bot.settle()
    assert bot.texts() == ["first", "Started a new conversation.", "second"]


@pytest.mark.parametrize("command", ["/new", "/stop", "/agent billing", "/tool uuid_v4"])
async def test_a_shared_chat_belongs_to_whoever_began_it_or_an_owner(serve, command):
    bot = await serve(BILLING)
    await bot.say("hello", room="hall", by=MEMBER)
    assert await bot.say(command, room="hall", by=OTHER) == NOT_YOURS
    assert await bot.say("/status", room="hall", by=OTHER) != NOT_YOURS
    assert await bot.say(command, room="hall", by=MEMBER) != NOT_YOURS
    await bot.say("hello", room="hall", by=MEMBER)
    assert await bot.say(command, room="hall", by=OWNER) != NOT_YOURS


async def test_stop_cancels_the_turn_and_keeps_other_peoples_messages(serve):
    bot = await serve()
    bot.model.queue(Hang(), "for Max")
    await bot.send("slow", room="hall")
    await bot.requests(1)
    await bot.send("mine too", room="hall")
    await bot.send("a question", room="hall", by=OTHER)
    await bot.send("/status", room="hall")
    assert "working, with 2 queued" in (await until(bot.texts))[0]
    assert await bot.say("/stop", room="hall") == ["Stopped.", "for Max"]
    assert await bot.say("/stop", room="hall") == ["There is nothing to stop."]


@pytest.mark.parametrize(
    "typed",
    [
        'calculate expression="6 * 7"',
        "calculate expression=42",
        'misc__calculate {"expression": "6*7"}',
        "calculate {“expression”: “6*7”}",
    ],
)
async def test_a_tool_is_called_by_hand_without_the_model(serve, typed):
    bot = await serve()
    assert await bot.say(f"/tool {typed}") == ["`misc__calculate` returned:\n```\n42\n```"]
    assert bot.model.requests == []
    await bot.say("what was that?")
    assert "called a tool by hand" in bot.model.requests[0].history[0].text


async def test_a_mistake_in_a_call_by_hand_is_explained(serve):
    bot = await serve()
    assert "expression: Field required" in (await bot.say("/tool calculate"))[0]
    assert "Did you mean 'calculate'?" in (await bot.say("/tool calculat"))[0]
    assert "key=value" in (await bot.say("/tool calculate 6*7"))[0]


async def test_a_yielding_tool_works_by_hand(serve):
    bot = await serve(BILLING)
    bot.model.queue(Call("work__task_complete", result="refunded"))
    (reply,) = await bot.say("/tool invoke_agent agent_id=billing prompt=Refund")
    assert "refunded" in reply
    assert len(bot.model.requests) == 1


async def test_status_shows_who_you_are_and_what_was_used(serve):
    bot = await serve()
    await bot.say("hello")
    (text,) = await bot.say("/status")
    assert "`mem:mia`, member" in text
    assert "1 model requests, 110 tokens" in text


async def test_the_model_learns_that_a_request_was_stopped(serve):
    bot = await serve()
    bot.model.queue(Hang())
    await bot.send("delete everything")
    await bot.requests(1)
    await bot.say("/stop")
    await bot.say("hello")
    assert "stopped the work" in bot.model.requests[-1].history[1].text


async def test_text_after_new_is_the_first_message(serve):
    bot = await serve()
    await bot.say("old")
    await bot.say("/new what is six times seven?")
    assert [message.text[-6:] for message in bot.model.requests[-1].history] == ["seven?"]
