"""Finding tools, cards and pages of the manual."""

import json

import pytest

from botyard.testing.script import Call
from harness import MEMBER, STRANGER
from many_tools import kit

FILES = kit(fillers=0) | {
    "bots/scout.yaml": "instructions: Look.\ndescription: Researches competitors\nexamples: Sell anvils",
    "bots/spy.yaml": "instructions: Hide.\ndescription: Researches competitors in secret",
}
TEAM = """
toolsets: [system, bot, search]
contacts: scout
catalog: {kit: {python: kit.py, description: Office chores}}
agents:
  billing:
    instructions: The vault code is 1234.
    description: Money questions
    examples: [I was charged twice]
    operations: {audit: {prompt: Open the vault., description: Check the ledger}}
"""


async def answer(bot, tool, by=MEMBER, **arguments):
    bot.model.queue(Call(f"search__{tool}", **arguments))
    await bot.say("look", by=by)
    return bot.results[-1].text


async def ids(bot, tool, query, **more):
    text = await answer(bot, tool, query=query, **more)
    return [] if text.startswith("Nothing matches") else [each["id"] for each in json.loads(text)]


@pytest.mark.parametrize(
    ("yaml", "status", "how"),
    [
        ("toolsets: [search, kit]", "callable", "Call kit__forecast."),
        ("toolsets: [search, system]\ndiscover: '*'", "callable", "toolset_id kit and tool_name forecast"),
        ("toolsets: search", "requestable", "request_tool with tool_id kit__forecast"),
    ],
)
async def test_a_tool_found_says_how_to_use_it(serve, yaml, status, how):
    bot = await serve(f"{yaml}\ncatalog: {{kit: {{python: kit.py}}}}", FILES)
    (hit,) = json.loads(await answer(bot, "search_tools", query="weather"))
    assert (hit["id"], hit["status"], hit["parameters"]["type"]) == ("kit__forecast", status, "object")
    assert how in hit["how"]


async def test_what_is_denied_suppressed_or_never_added_is_not_found(serve):
    catalog = "catalog: {kit: {python: kit.py, add: {tools: {forecast: never}}}}"
    bot = await serve(f"toolsets: [search, workspace_ext]\npermissions: {{refund: deny}}\n{catalog}", FILES)
    for name in ("kit__refund", "kit__forecast", "workspace_ext__sleep"):
        assert name not in await ids(bot, "search_tools", name)
        assert "There is no card" in await answer(bot, "registry_lookup", id=name)
    assert await ids(bot, "registry_search", "invoice weather sleep") == []
    (card,) = json.loads(await answer(bot, "registry_lookup", id="kit"))
    assert [each["id"] for each in card["tools"]] == ["kit__send_mail", "kit__translate"]


async def test_cards_are_found_by_description_example_operation_or_tool(serve):
    bot = await serve(TEAM, FILES)
    assert await ids(bot, "registry_search", "competitors") == ["scout"]
    assert await ids(bot, "registry_search", "charged") == ["billing"]
    assert await ids(bot, "registry_search", "weather") == ["kit"]
    assert sorted(await ids(bot, "search_agents", "ledger anvils chores")) == ["billing", "scout"]


async def test_a_card_says_how_to_call_an_agent_and_keeps_its_prompts_private(serve):
    bot = await serve(TEAM, FILES)
    text = await answer(bot, "registry_lookup", id="billing")
    assert "vault" not in text
    (card,) = json.loads(text)
    assert (card["operations"], card["examples"]) == ({"audit": "Check the ledger"}, ["I was charged twice"])
    assert "operation" in card["use"][0]["parameters"]["properties"]
    assert [(each["id"], each["arguments"]) for each in card["use"]] == [
        ("system__invoke_agent", {"agent_id": "billing"}),
        ("system__switch_to_agent", {"agent_id": "billing"}),
    ]
    assert "billing" in await answer(bot, "registry_lookup", id="biling")


async def test_a_guest_finds_no_bot_that_they_may_not_message(serve):
    bot = await serve(TEAM + "channels: {mem: {allow: ['*']}}", FILES)
    assert await ids(bot, "registry_search", "competitors", by=STRANGER) == []


async def test_a_big_toolsets_card_leaves_the_parameters_to_each_tools_own(serve):
    bot = await serve(TEAM, FILES | kit(fillers=200))
    (card,) = json.loads(await answer(bot, "registry_lookup", id="kit"))
    assert card["tools"]["kit__forecast"] == "Tell the weather in a city"
    assert "parameters" in json.loads(await answer(bot, "registry_lookup", id="kit__forecast"))[0]


async def test_the_manual_answers_with_its_page_and_heading(serve):
    bot = await serve("toolsets: search")
    assert "[search.md: Settings]" in await answer(bot, "search_ai_docs", query="similarity floor setting")


async def test_with_the_index_off_only_the_registry_is_left(serve):
    bot = await serve(TEAM + "yard: {search: {enabled: false}}", FILES)
    assert await ids(bot, "registry_search", "charged") == ["billing"]
    assert not [name for name in bot.model.requests[0].tools if name.startswith("search__search_")]
    assert "switched off" in bot.yard.setup().toolbox(bot.yard.scope()).withheld["search__search_tools"]
