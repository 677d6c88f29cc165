"""Nothing in a workflow has more than its caller."""

import json

import pytest

from botyard.common.marking import QUOTED
from botyard.common.words import OPERATOR
from botyard.runtime.graphs.inline import FORMAT
from botyard.runtime.sessions import start_session
from botyard.runtime.sessions.cancelling import cancel
from botyard.testing.script import Call
from graphing import BOT, FILES, calls, is_child, script, with_graphs, workflow
from mcp_servers import plain

ASK_OTHER = "main: {nodes: {a: {agent: other, prompt: Work}}}"


def inline(yaml, **inputs):
    return Call("work__invoke_workflow", yaml=yaml, input=inputs)


@pytest.mark.parametrize(
    ("caller", "other", "tool", "kept"),
    [
        ("toolsets: [work]", "toolsets: kit", "kit__shout", False),
        ("toolsets: [work, kit]", "toolsets: kit", "kit__stamp", True),
        ("toolsets: [work, kit]", "toolsets: kit, permissions: {stamp: allow}", "kit__stamp", False),
        ("toolsets: [work, kit]", "toolsets: kit, posture: trusted", "kit__stamp", False),
        ("toolsets: [work, kit]\nposture: trusted", "toolsets: kit, posture: careful", "kit__stamp", True),
        ("toolsets: [work, kit]", "toolsets: {id: kit, credentials: {KEY: other-key}}", "kit__shout", False),
        ("toolsets: [work, {id: web, hosts: a.test}]", "toolsets: web", "web__web_fetch", False),
        ("toolsets: [work, {id: web, ask_first: true}]", "toolsets: web", "web__web_fetch", False),
        ("toolsets: [work, web]", "toolsets: {id: web, hosts: 127.0.0.1}", "web__web_fetch", False),
        ("toolsets: [work, web]", "toolsets: {id: web, hosts: '*.a.test'}", "web__web_fetch", True),
        ("toolsets: [work, files]", "toolsets: {id: files, folder: .}", "files__read_file", False),
        ("toolsets: [work, system]", "toolsets: misc", "misc__hash", True),
        ("toolsets: [work, system]\npermissions: {call_tool: ask}", "toolsets: misc", "misc__hash", False),
        ("toolsets: [work, bot]", "toolsets: bot", "bot__schedule", False),
        ("toolsets: [work, workspaces]", "toolsets: workspaces", "workspaces__start_session", False),
    ],
)
async def test_an_agent_node_keeps_a_tool_only_if_the_caller_could_do_as_much(
    serve, caller, other, tool, kept
):
    file = (
        f"{caller}\ncatalog: {{kit: {{python: kit.py}}}}\nagents: {{other: {{instructions: other, {other}}}}}"
    )
    bot = await serve(with_graphs(ASK_OTHER, file), FILES)
    bot.model.script = script(workflow())
    assert await bot.say("go") == ["<Work>"]
    assert (tool in bot.model.requests[1].tools) is kept


async def test_no_route_leads_out_of_a_fenced_node(serve):
    file = """
    toolsets: [work, system, search]
    catalog: {kit: {python: kit.py, add: allow}}
    agents:
      other: {instructions: other, toolsets: [system, search], discover: kit}
      third: {instructions: third, toolsets: kit}
    """
    bot = await serve(with_graphs(ASK_OTHER, file), FILES)
    bot.model.queue(
        workflow(),
        [
            Call("system__call_tool", toolset_id="kit", tool_name="shout", arguments={"text": "a"}),
            Call("search__request_tool", tool_id="kit__shout", reason="Need it"),
            Call("system__invoke_agent", agent_id="third", prompt="Shout"),
        ],
        Call("kit__shout", text="b"),
        "could not",
        "done",
        "ok",
    )
    assert await bot.say("go") == ["ok"]
    assert bot.model.requests[2].tools == ["work__task_complete"]
    assert [result.is_error for result in bot.model.requests[4].results] == [True, True, False]
    assert calls(bot.root) == []


NAPPING = """
main:
  nodes:
    nap: {tool: sleep, with: {seconds: 60}}
    a: {agent: other, prompt: Work}
"""
WITH_SESSIONS = """
toolsets: [work, workspace_ext]
catalog: {kit: {python: kit.py}}
agents: {other: {instructions: other, toolsets: [kit, workspace_ext]}}
"""


async def start_a_session(bot):
    session = await bot.yard.store.write(
        lambda tx: start_session(tx, bot.yard.setup(), "desk", "desk", "Go", OPERATOR, reports_to=None)
    )
    await bot.settle()
    return session


async def test_on_a_chat_no_node_reaches_a_workspace_tool(serve):
    bot = await serve(with_graphs(NAPPING, WITH_SESSIONS), FILES)
    bot.model.script = script(workflow())
    assert "suppressed on a chat" in (await bot.say("go"))[0]
    assert "workspace_ext__invoke_graph" not in bot.model.requests[0].tools


async def test_invoke_graph_shares_the_workspace_and_its_agents_have_their_own_tools(serve):
    bot = await serve(with_graphs(NAPPING, WITH_SESSIONS), FILES)
    bot.model.queue(Call("workspace_ext__invoke_graph", id="main"), "worked", "finished")
    session = await start_a_session(bot)
    assert len(bot.model.requests) == 1
    await bot.advance(60)
    assert "kit__shout" in bot.model.requests[1].tools
    assert bot.results[0].text == "worked"
    children = await bot.read(lambda tx: tx.conversations.find(kind="child"))
    assert [each.workspace_id for each in children] == [session.workspace_id] * 2


async def test_cancelling_a_session_cancels_its_graph(serve):
    bot = await serve(with_graphs(NAPPING, WITH_SESSIONS), FILES)
    bot.model.queue(Call("workspace_ext__invoke_graph", id="main"))
    session = await start_a_session(bot)
    await bot.yard.store.write(lambda tx: cancel(tx, tx.conversations.get(session.id)))
    await bot.advance(3600)
    assert len(bot.model.requests) == 1
    assert await bot.read(lambda tx: tx.waits.count(state="open")) == 0


async def test_a_policy_that_only_the_caller_is_under_keeps_the_tool_from_other_agents(serve):
    file = """
    toolsets: [work, system]
    agents:
      boss: {instructions: boss, toolsets: [work, misc], policies: {hash: required}}
      other: {instructions: other, toolsets: misc}
    """
    bot = await serve(with_graphs(ASK_OTHER, file))
    bot.model.script = script(workflow())
    await bot.say("/agent boss")
    assert await bot.say("go") == ["<Work>"]
    assert {"misc__hash", "misc__calculate"} & {*bot.model.requests[1].tools} == {"misc__calculate"}


async def test_a_servers_tools_reach_both_kinds_of_node(serve):
    graphs = """
    main:
      nodes:
        a: {tool: mcp__s__write, with: {path: note, text: "is {{ 6 * 7 }}"}}
        b: {agent: other, prompt: "{{ a }}"}
    """
    file = f"""
    posture: trusted
    toolsets: [work, s]
    catalog: {{s: {{mcp: {json.dumps(plain())}}}}}
    agents: {{other: {{instructions: other, toolsets: s}}}}
    """
    bot = await serve(with_graphs(graphs, file))
    bot.model.script = script(workflow())
    assert await bot.say("go") == [f"<{QUOTED}\n\n«Written.»>"]
    assert (bot.root / "note").read_text() == "is 42"
    assert "mcp__s__write" in bot.model.requests[1].tools


async def test_an_inline_graph_runs_and_reads_no_variables(serve):
    bot = await serve(BOT, FILES | {".env": "WORD=hidden"})
    bot.model.script = script(
        inline('nodes: {a: {tool: shout, with: {text: "${WORD} {{ x }}"}}}\ninputs: {x: }', x=1)
    )
    assert await bot.say("go") == ["${WORD} 1"]


async def test_the_format_that_a_model_is_shown_is_a_sound_graph(serve):
    bot = await serve("toolsets: [work, web, system]")
    bot.model.script = script(inline(FORMAT, topic="bees"), lambda seen: "[]")
    assert "Is this good? []" in (await bot.say("go"))[0]


async def test_an_inline_graph_with_mistakes_runs_nothing(serve):
    bot = await serve(BOT + "allowed_tools: [invoke_workflow, shout]", FILES)
    first = "nodes:\n  a: {tool: shout, with: {text: a}}\n"
    laughs = "".join(f"  n{n}: {{tool: shout, with: {{text: *t}}}}\n" for n in range(30))
    for yaml, complaint in {
        f"{first}  b: {{tool: stamp}}": "yaml:3: nodes.b.tool: kit__stamp cannot be used here",
        f"{first}  b: {{question: Why?}}": "yaml:3: nodes.b: a question needs ask_user",
        f"{first}  b: {{promt: Hi}}": "yaml:3: nodes.b: unknown key 'promt'. Did you mean 'prompt'?",
        f"{first}  b: {{{{ a }}}}": "yaml:3: a key cannot be a list or a mapping. If it is meant as text",
        f"{first}  b: {'x' * 20_000}": "over the limit of 20,000 characters",
        f"{first}  b: &t {'x' * 1000}\n{laughs}": "over the limit of 20,000 characters",
        "nodes:": "yaml:1: nodes: needs a value",
        "just words": "'nodes' is missing",
    }.items():
        bot.model.script = script(inline(yaml))
        assert complaint in "".join(await bot.say("go"))
    assert calls(bot.root) == []
    assert not any(map(is_child, bot.model.requests))
