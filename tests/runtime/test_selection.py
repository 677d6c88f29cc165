"""A model is shown a few of many tools, and the same few for as long as they will do."""

import pytest

from botyard.policy.toolbox import schema_bytes
from botyard.testing.script import Call
from harness import OWNER, STRANGER
from many_tools import USEFUL, YARD, kit, shown

LOAD = "search__load_tools"


def prefix(bot):
    """What a provider caches."""
    return bot.model.requests[-1].instructions, bot.model.requests[-1].tools


async def test_fifteen_tools_are_all_shown_and_nothing_is_stored(serve):
    bot = await serve(YARD, kit(fillers=11))
    await bot.say("weather?")
    assert len(shown(bot)) == 15
    assert LOAD not in bot.model.requests[0].tools
    assert await bot.read(lambda tx: tx.selections.count()) == 0


async def test_the_relevant_are_shown_beside_the_built_in_and_the_rest_only_named(serve):
    bot = await serve(YARD, kit())
    await bot.say("Email me the weather")
    request = bot.model.requests[0]
    assert len(shown(bot)) == 15
    assert {"kit__forecast", "kit__send_mail", "misc__hash", LOAD} <= set(request.tools)
    assert "kit__refund" in request.instructions
    assert "kit__forecast" not in request.instructions
    assert "Refund an invoice" not in request.instructions


async def test_big_schemas_are_deferred_and_one_too_big_to_choose_can_still_be_loaded(serve):
    bot = await serve(YARD, kit({"tome": "Read the tome. " * 600}, fillers=6, padding=300))
    await bot.say("Read the tome")
    tools = bot.yard.setup().toolbox(bot.yard.scope()).offered
    assert 6000 < sum(schema_bytes(tools[f"kit__{name}"]) for name in shown(bot)) <= 8000

    bot.model.queue(Call(LOAD, query="tome"))
    await bot.say("go on")
    await bot.say("Read the tome")
    assert "tome" in shown(bot)


async def test_it_changes_only_for_a_message_that_calls_for_what_it_lacks(serve):
    bot = await serve(YARD, kit())
    bot.model.queue(Call("kit__forecast"))
    await bot.say("What is the weather?")
    before = prefix(bot)
    await bot.restart()
    for text in ("Thanks!", "The second ones?", "And the weather in Bergen?", "Spin a gadget"):
        await bot.say(text)
        assert prefix(bot) == before, text

    await bot.say("Refund my invoice and then spin number 29")
    assert {"refund", "forecast"} <= set(shown(bot))
    assert len(shown(bot)) == 15
    assert shown(bot) == sorted(shown(bot), key=[*(f"gadget_{at}" for at in range(30)), *USEFUL].index)


async def test_each_chat_and_agent_has_its_own_until_new(serve):
    bot = await serve(f"{YARD}agents: {{clerk: {{instructions: File., toolsets: kit}}}}", kit())
    await bot.say("weather")
    await bot.say("hello", by=OWNER)
    assert "forecast" not in shown(bot)
    for command, has_it in (("/agent clerk", False), ("/agent desk", True), ("/new", False)):
        await bot.say(command)
        await bot.say("hello")
        assert ("forecast" in shown(bot)) is has_it, command


async def test_load_tools_brings_in_five_at_most_and_the_oldest_make_room(serve):
    bot = await serve(YARD, kit(fillers=60))
    bot.model.queue(Call("mcp_tool_search", query="spin a gadget"), Call(LOAD, query="spin a gadget"))
    await bot.say("hello")
    await bot.restart()
    await bot.say("thanks")
    assert len(shown(bot)) == 20

    bot.model.queue(
        [Call(LOAD, query=" ".join(f"kit__gadget_{at + n}" for n in range(6))) for at in (30, 40, 50)]
    )
    await bot.say("more")
    assert len(shown(bot)) == 30
    assert "gadget_54" in shown(bot)
    assert "gadget_55" not in shown(bot)


async def test_a_deferred_tool_runs_when_called(serve):
    bot = await serve(YARD, kit())
    bot.model.queue(Call("kit__forecast"))
    await bot.say("hello")
    assert "forecast" not in shown(bot)
    assert bot.results[0].text == "ran"


@pytest.mark.parametrize("rule", ["permissions: {refund: deny}", "posture: read_only"])
async def test_what_policy_denies_is_neither_named_nor_loaded(serve, rule):
    bot = await serve(YARD + rule, kit())
    bot.model.queue([Call(LOAD, query="kit__refund"), Call(LOAD, query="refund an invoice")])
    await bot.say("Refund my invoice")
    assert "refund" not in str([prefix(bot), [each.text for each in bot.results]]).lower()


async def test_it_follows_the_speakers_rights(serve):
    bot = await serve(YARD + "channels: {mem: {allow: ['*']}}", kit())
    await bot.say("Refund my invoice", by=OWNER, room="lobby")
    before = prefix(bot)
    await bot.say("thanks", by=STRANGER, room="lobby")
    assert "refund" not in str(prefix(bot))
    await bot.say("thanks", by=OWNER, room="lobby")
    assert "refund" in shown(bot)
    assert prefix(bot) == before


async def test_it_follows_tools_that_come_and_go(serve):
    bot = await serve(YARD, kit())
    await bot.say("weather")
    bot.write("kit.py", kit({"tide": "Tell when the sea is high."})["kit.py"])
    await bot.say("thanks")
    assert "forecast" not in str(prefix(bot))
    assert "kit__tide" in bot.model.requests[-1].instructions
    await bot.say("Is the sea high?")
    assert "tide" in shown(bot)


async def test_a_granted_tool_is_shown_at_once_even_if_it_is_the_one_too_many(serve):
    catalog = "catalog: {kit: {python: kit.py}, extra: {python: extra.py, add: allow}}"
    bot = await serve(
        f"toolsets: [search, kit]\n{catalog}", kit(fillers=11) | {"extra.py": kit(fillers=0)["kit.py"]}
    )
    bot.model.queue(Call("search__request_tool", tool_id="extra__translate", reason="For French."))
    await bot.say("weather")
    assert {"extra__translate", "kit__forecast", LOAD} <= set(bot.model.requests[-1].tools)


async def test_an_alias_is_what_is_named_and_loaded(serve):
    bot = await serve(
        "toolsets: {id: kit, aliases: {forecast: sky}}\ncatalog: {kit: {python: kit.py}}", kit()
    )
    bot.model.queue(Call(LOAD, query="sky"))
    await bot.say("hello")
    assert ", sky," in bot.model.requests[0].instructions
    assert "sky" in bot.model.requests[1].tools


async def test_a_namesake_of_a_built_in_tool_reveals_no_agents(serve):
    agents = "agents: {clerk: {instructions: File.}}"
    bot = await serve(
        YARD + agents, kit({"invoke_agent": "Not ours.", "message_bot": "Nor this."}, fillers=0)
    )
    await bot.say("hello")
    assert "clerk" not in bot.model.requests[0].instructions
    assert "contacts" not in bot.model.requests[0].instructions
