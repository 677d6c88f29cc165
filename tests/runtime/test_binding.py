"""An agent has the tools that its file grants, by whatever route it tries."""

import json

import pytest

from botyard.testing.script import Call
from harness import STRANGER

SLEEP = "workspace_ext__sleep"
PRESET = [
    "web__web_search",
    "web__web_fetch",
    "bot__schedule",
    "memory__memory",
    "search__registry_search",
    "search__registry_lookup",
]
HELPER = "agents: {helper: {instructions: Assist., toolsets: [system, workspace_ext], discover: '*'}}"
NOTES = '''
from botyard import Toolset

toolset = Toolset()

@toolset.tool(permission="read")
def peek():
    """Peek."""
    return "peeked"

@toolset.tool
def scribble():
    """Scribble."""
    return "scribbled"
'''


def through(toolset_id, tool_name, /, **arguments):
    return Call("system__call_tool", toolset_id=toolset_id, tool_name=tool_name, arguments=arguments)


@pytest.mark.parametrize(
    ("yaml", "offered"),
    [
        ("toolsets: null", ["system__ask_user", *PRESET]),
        (
            f"toolsets: null\n{HELPER}",
            ["system__ask_user", "system__switch_to_agent", "system__invoke_agent", *PRESET],
        ),
        ("toolsets: []", []),
        ("toolsets: null\nallowed_tools: [hash, misc__uuid_v4]", ["misc__uuid_v4", "misc__hash"]),
        ("toolsets: {id: misc, tools: hash}", ["misc__hash"]),
        ("allowed_tools: [ask_user]", ["system__ask_user"]),
        ("allowed_tools: []", []),
        (f"allowed_tools: [run_agent]\n{HELPER}", ["system__invoke_agent"]),
        ("toolsets: workspace_ext", []),
        ("toolsets: kit\ncatalog: {kit: {tools: [hash, sleep]}}", ["misc__hash"]),
        ("toolsets: {id: misc, tools: [hash, calculate]}\npermissions: {calculate: deny}", ["misc__hash"]),
        ("toolsets: notes\nposture: read_only\ncatalog: {notes: {python: notes.py}}", ["notes__peek"]),
    ],
)
async def test_what_is_offered(serve, yaml, offered):
    bot = await serve(yaml, {"notes.py": NOTES})
    await bot.say("hello")
    assert bot.model.requests[0].tools == offered


async def test_all_is_every_built_in_tool_and_none_from_the_catalog(serve):
    bot = await serve("toolsets: all\ncatalog: {notes: {python: notes.py}}", {"notes.py": NOTES})
    await bot.say("hello")
    toolsets = {name.partition("__")[0] for name in bot.model.requests[0].tools}
    assert {"system", "misc"} <= toolsets
    assert not {"notes", "workspace_ext"} & toolsets
    assert "work__task_complete" not in bot.model.requests[0].tools


async def test_call_tool_reaches_what_is_discoverable_but_a_direct_call_does_not(serve):
    bot = await serve("toolsets: system\ncatalog: {notes: {python: notes.py}}", {"notes.py": NOTES})
    listing = Call("system__list_toolset_tools", toolset_id="misc")
    calls = [
        listing,
        through("misc", "calculate", expression="6*7"),
        through("misc", "calculate", expression="1/0"),
    ]
    bot.model.queue([*calls, Call("misc__calculate", expression="1"), through("notes", "peek")])
    await bot.say("go")

    listed, answer, failure, direct, undiscoverable = bot.results
    assert (
        "expression"
        in {each["name"]: each for each in json.loads(listed.text)}["calculate"]["parameters"]["required"]
    )
    assert (answer.text, answer.is_error) == ("42", False)
    assert (failure.text, failure.is_error) == ("Cannot work that out: division by zero", True)
    assert "There is no tool" in direct.text
    assert "There is no toolset 'notes'" in undiscoverable.text
    assert "call_tool reaches: misc." in bot.model.requests[0].instructions


@pytest.mark.parametrize(
    "restriction", ["allowed_tools: [call_tool, peek]", "posture: read_only", "permissions: {write: deny}"]
)
async def test_the_fence_and_the_policy_hold_through_call_tool(serve, restriction):
    yaml = f"toolsets: system\ndiscover: '*'\ncatalog: {{notes: {{python: notes.py}}}}\n{restriction}"
    bot = await serve(yaml, {"notes.py": NOTES})
    nested = through("system", "call_tool", toolset_id="notes", tool_name="scribble")
    bot.model.queue([through("notes", "peek"), through("notes", "scribble"), nested])
    await bot.say("go")
    assert [result.is_error for result in bot.results] == [False, True, True]


async def test_a_chat_cannot_reach_a_session_tool_by_any_route(serve):
    bot = await serve(
        "toolsets: [system, workspace_ext, kit]\ndiscover: '*'\ncatalog: {kit: {tools: sleep}}\n" + HELPER
    )
    attempts = [
        Call(SLEEP, seconds=1),
        Call("sleep", seconds=1),
        through("workspace_ext", "sleep", seconds=1),
        through("kit", "sleep", seconds=1),
        Call("system__list_toolset_tools", toolset_id="workspace_ext"),
    ]
    bot.model.queue(
        attempts, Call("system__invoke_agent", agent_id="helper", prompt="Sleep"), attempts, "no", "no"
    )
    await bot.say("go")

    requests = bot.model.requests
    assert [result.is_error for seen in (requests[1], requests[3]) for result in seen.results] == [True] * 10
    assert not any(SLEEP in seen.tools or "workspace_ext" in seen.instructions for seen in requests)
    assert "sleep" not in (await bot.say("/tools"))[0]
    assert "There is no tool" in (await bot.say("/tool sleep seconds=1"))[0]
    assert await bot.read(lambda tx: tx.waits.find(kind="sleep")) == []


async def test_a_guest_reads_and_is_denied_the_rest_unless_granted(serve):
    yaml = "toolsets: notes\nposture: trusted\ncatalog: {notes: {python: notes.py}}\n"
    yaml += "channels: {mem: {allow: '*'}}"
    bot = await serve(yaml, {"notes.py": NOTES})
    bot.model.queue(Call("notes__scribble"), "no")
    await bot.say("go", by=STRANGER)
    assert bot.model.requests[0].tools == ["notes__peek"]
    assert bot.results[0].is_error
    assert await bot.say("/tool peek", by=STRANGER) == ["Guests cannot use /tool."]

    bot.configure(f"{yaml}\nguests: {{permissions: {{scribble: allow}}, commands: tool}}")
    assert "scribbled" in (await bot.say("/tool scribble", by=STRANGER))[0]


async def test_a_child_has_no_more_rights_than_the_guest_who_began_it(serve):
    yaml = """
    posture: trusted
    catalog: {notes: {python: notes.py}}
    channels: {mem: {allow: '*'}}
    agents: {clerk: {instructions: Write., toolsets: notes}}
    """
    bot = await serve(yaml, {"notes.py": NOTES})
    bot.model.queue(Call("system__invoke_agent", agent_id="clerk", prompt="Scribble"))
    await bot.say("go", by=STRANGER)
    assert bot.model.requests[1].tools == ["notes__peek", "work__task_complete"]


async def test_handoffs_limit_where_an_agent_may_switch(serve):
    bot = await serve("handoffs: a\nagents: {a: {instructions: A}, b: {instructions: B}}")
    bot.model.queue(Call("system__switch_to_agent", agent_id="b", prompt="yours"))
    await bot.say("go")
    assert bot.results[0].text == "'b' is not an agent that you can use. Choose from: a."
