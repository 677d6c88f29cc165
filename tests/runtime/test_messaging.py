import asyncio
import re

import pytest

from botyard.testing.script import Call
from botyard.testing.server import until
from harness import OTHER, OWNER, WHOAMI

DESK = """
instructions: desk
toolsets: [system, bot]
contacts: [scout, panel]
groups: {panel: [desk, scout, critic]}
"""
OTHERS = {
    "bots/scout.yaml": "{instructions: scout, description: Finds things, toolsets: bot, contacts: desk}",
    "bots/critic.yaml": "{instructions: critic, toolsets: []}",
}


@pytest.fixture
async def bot(serve):
    return await serve(DESK, OTHERS)


def message(to, text="Look it up", **more):
    return Call("bot__message_bot", to=to, text=text, **more)


def who(seen):
    return seen.instructions.split()[0]


def heard_by(bot, name):
    return [seen for seen in bot.model.requests if who(seen) == name]


async def test_with_wait_the_reply_is_the_result_and_the_receiver_remembers_this_conversation_only(bot):
    for text, person in (("first", OWNER), ("second", OWNER), ("third", OTHER)):
        bot.model.queue(message("scout", text, wait=True), f"re {text}", "ok")
        assert await bot.say("go", by=person) == ["ok"]
        assert bot.results[0].text == f"re {text}"
    assert [len(seen.history) for seen in heard_by(bot, "scout")] == [1, 3, 1]
    assert heard_by(bot, "scout")[0].prompt.startswith("[From desk, an agent, on behalf of Olga")
    assert "- scout: Finds things" in bot.model.requests[0].instructions


async def test_without_wait_the_reply_arrives_later_as_an_input(bot):
    def script(seen):
        if who(seen) == "scout":
            return "found"
        return message("scout") if len(seen.history) == 1 else f"desk saw: {seen.last.text[-5:]}"

    bot.model.script = script
    assert await bot.say("go") == ["desk saw: sage.", "desk saw: found"]
    assert bot.model.requests[-1].prompt.startswith("[From scout")


async def test_a_reply_that_comes_after_the_time_out_arrives_once(bot):
    release = asyncio.Event()

    async def script(seen):
        if who(seen) == "scout":
            await release.wait()
            return "found"
        return message("scout", wait=True, timeout_s=5) if len(seen.history) == 1 else seen.last.text[-40:]

    bot.model.script = script
    await bot.send("go")
    await bot.requests(2)
    bot.clock.advance(5)
    await bot.yard.tick()
    await until(bot.texts)
    assert bot.results[0].text.startswith("No reply came in 5s")
    await bot.restart(down_for=3)
    release.set()
    await bot.settle()
    await bot.advance(3600)
    assert [text.endswith("found") for text in bot.texts()] == [False, True]


async def test_a_wait_cycle_is_refused(bot):
    bot.model.queue(message("scout", wait=True), message("desk", wait=True), "answered anyway", "ok")
    assert await bot.say("go") == ["ok"]
    assert "would be a cycle" in heard_by(bot, "scout")[1].results[0].text


async def test_only_contacts_can_be_addressed(bot):
    bot.model.queue(message("critic"))
    await bot.say("go")
    assert bot.results[0].text == "'critic' is not one of your contacts. Choose from: panel, scout."


def always_reply(seen):
    if who(seen) == "scout":
        return "and you?"
    return "NO_REPLY" if seen.last.kind == "return" else message("scout")


async def test_the_budget_ends_two_bots_that_always_reply(bot):
    bot.model.script = always_reply
    (told,) = await bot.say("go")
    assert "budget of bot messages" in told
    assert len(heard_by(bot, "scout")) == 8


async def test_stop_ends_them_too(bot):
    async def script(seen):
        if len(heard_by(bot, "scout")) == 3 and who(seen) == "scout":
            await bot.send("/stop")
        return always_reply(seen)

    bot.model.script = script
    assert await bot.say("go") == ["Stopped."]
    assert len(heard_by(bot, "scout")) == 3


async def test_owning_the_sender_is_not_owning_the_receiver(serve):
    files = {
        "kit.py": WHOAMI,
        "bots/mine.yaml": """
            instructions: mine
            owners: mem:max
            toolsets: bot
            contacts: desk
            channels: {mem: {account: b}}
        """,
    }
    bot = await serve("toolsets: kit\nposture: trusted\ncatalog: {kit: {python: kit.py}}", files)
    await until(lambda: "b" in bot.hosts)
    bot.model.queue(message("desk", wait=True), Call("kit__poke"))
    await bot.say("go", by=OTHER, account="b")
    assert bot.model.requests[2].results[0].text == "mem:max member"


async def discuss(bot, opening, answers):
    """Returns who spoke, and the minutes."""

    def script(seen):
        if who(seen) != "desk":
            return answers[who(seen)]
        return "ok" if seen.results else message("panel", opening, wait=True)

    bot.model.script = script
    await bot.say("go")
    return [who(seen) for seen in bot.model.requests[1:-1]], bot.results[0].text


async def test_in_a_group_everybody_else_speaks_in_turn_and_may_pass(bot):
    speakers, minutes = await discuss(bot, "Ideas?", {"scout": "Try tea", "critic": "NO_REPLY"})
    assert (speakers, minutes) == (["scout", "critic"], "scout: Try tea")
    assert "desk: Ideas?\n\nscout: Try tea" in heard_by(bot, "critic")[0].prompt


async def test_mentions_pick_who_speaks_and_rounds_are_capped(bot):
    answers = {"critic": "@scout, prove it", "scout": "@Critic: no, you. Or write to me@scout"}
    speakers, minutes = await discuss(bot, "@critic, thoughts?", answers)
    assert speakers == ["critic", "scout", "critic"]
    assert minutes.endswith("(The discussion was cut off at its limit.)")
    assert re.findall(r"^(\w+):", heard_by(bot, "critic")[1].prompt, re.MULTILINE) == ["scout"]


async def test_the_receiver_cannot_see_the_senders_files(serve):
    bot = await serve(
        "toolsets: [bot, files]\ncontacts: scout", {"bots/scout.yaml": "{instructions: S, toolsets: files}"}
    )
    writing = Call("files__write_file", path="/pay.md", content="123")
    bot.model.queue(writing, message("scout", wait=True), Call("files__read_file", path="/pay.md"))
    await bot.say("go")
    assert "There is no file" in bot.model.requests[3].results[0].text
