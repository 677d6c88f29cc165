"""Who has the tools of a session, and what the file tools do."""

from dataclasses import replace

import pytest

from botyard import tool
from botyard.common.words import Surface
from botyard.policy.toolbox import toolbox_for
from botyard.policy.verdicts import verdicts
from botyard.testing.script import Call
from botyard.tools import Listing
from working import folder, texts, use, work

EVERY_SESSIONS = {f"workspace__{name}" for name in ("ls", "read", "write", "edit", "glob", "grep", "exec")}
PARKING = {
    f"workspace_ext__{name}" for name in ("sleep", "watch_files", "subscribe_to_trigger", "invoke_graph")
}


def of_a_session(tools):
    return {name for name in tools if name.startswith(("workspace__", "workspace_ext__"))}


async def test_one_agent_has_all_of_workspace_ext_in_a_session_and_none_on_a_chat(serve):
    bot = await serve("""
        toolsets: [system, workspace, workspace_ext]
        discover: "*"
        triggers: [{id: built, webhook: {secret: a-long-enough-token-1234}}]
        graphs: {ask: {nodes: {only: {question: "Well?"}}}}
    """)
    bot.model.queue(
        Call("workspace_ext__sleep", seconds=1),
        Call("call_tool", toolset_id="workspace_ext", tool_name="sleep", arguments={"seconds": 1}),
        Call("call_tool", toolset_id="workspace", tool_name="ls", arguments={}),
        "No.",
    )
    assert await bot.say("Try.", by="olga") == ["No."]
    assert all(seen.results[0].is_error for seen in bot.model.requests[1:])
    assert not any(of_a_session(seen.tools) for seen in bot.model.requests)

    await work(bot)
    assert of_a_session(bot.model.requests[-1].tools) == PARKING | EVERY_SESSIONS


@pytest.mark.parametrize(
    ("bot_yaml", "offered"),
    [
        ("toolsets: []", EVERY_SESSIONS),
        ("allowed_tools: [calculate]", EVERY_SESSIONS),
        ("toolsets: [{id: workspace, tools: [ls, read]}]", {"workspace__ls", "workspace__read"}),
        ("permissions: {exec: deny}", EVERY_SESSIONS - {"workspace__exec"}),
        ("posture: read_only", {f"workspace__{name}" for name in ("ls", "read", "glob", "grep")}),
        ("workspaces: {templates: {default: {git: init}}}", EVERY_SESSIONS | {"workspace__git"}),
    ],
)
async def test_what_a_session_is_offered(serve, bot_yaml, offered):
    bot = await serve(bot_yaml)
    await work(bot)
    assert of_a_session(bot.model.requests[-1].tools) == offered


async def test_a_conversations_fence_applies(serve):
    yard = (await serve()).yard
    fenced = replace(yard.scope(surface=Surface.SESSION), fence=("workspace__ls",))
    assert of_a_session(yard.setup().toolbox(fenced).offered) == {"workspace__ls"}


async def test_a_child_works_in_its_sessions_folder(serve):
    bot = await serve("agents: {writer: {instructions: Write., toolsets: []}}")
    results = await texts(
        bot,
        Call("invoke_agent", agent_id="writer", prompt="Write."),
        use("write", path="poem.md", content="Roses"),
        Call("task_complete", result="Written"),
        use("read", path="poem.md"),
    )
    assert results[-1] == "Roses"


async def test_the_file_tools(serve):
    bot = await serve("workspaces: {templates: {default: {files: {src/a.py: x = 1, node_modules/b.py: ''}}}}")
    saved, edited, top, under, deep, shallow, asked_for, missing = await texts(
        bot,
        use("write", path="/workspace/src/deep/c.py", content="é"),
        use("edit", path="src/a.py", old="1", new="22"),
        use("ls"),
        use("ls", path="src/"),
        use("glob", pattern="**/*.py"),
        use("glob", pattern="./src/*.py"),
        use("glob", pattern="node_modules/*"),
        use("read", path="nothing"),
    )
    assert (saved, edited) == ("Saved src/deep/c.py.", "Edited src/a.py.")
    assert (top, under) == ("node_modules/\nsrc/", "src/a.py (6 bytes)\nsrc/deep/")
    assert (deep, shallow, asked_for) == ("src/a.py\nsrc/deep/c.py", "src/a.py", "node_modules/b.py")
    assert missing == "There is no file /nothing. ls shows what there is."
    assert (await folder(bot) / "src/a.py").read_text() == "x = 22"


async def test_read_file_still_means_the_tool_of_files(serve):
    bot = await serve(
        "toolsets: all\nallowed_tools: [read_file, workspaces__write_file]\npermissions: {write_file: deny}"
    )
    assert list(bot.yard.setup().toolbox(bot.yard.scope()).offered) == ["files__read_file"]


@pytest.mark.parametrize(("more", "verdict"), [("", "allow"), ("workspaces: {}", "ask")])
async def test_a_servers_exec_keeps_its_name_until_the_file_speaks_of_workspaces(serve, more, verdict):
    bot = await serve(
        "toolsets: [box]\npermissions: {exec: allow}\ncatalog: {box: {mcp: {command: 'false'}}}\n" + more
    )
    served = replace(tool(lambda: "", name="exec", description="Run."), toolset="box", prefix="mcp__")
    scope = bot.yard.scope()
    toolbox = toolbox_for(scope, bot.yard.setup().catalog, lambda mount: Listing([served]))
    assert verdicts(toolbox.offered["mcp__box__exec"].tool, scope) == [verdict]


async def test_globs_and_paths_as_a_shell_has_them(serve):
    bot = await serve("workspaces: {templates: {default: {files: {a/b.py: x, c.md: x, tmp/d.txt: x}}}}")
    braces, too_many, outside, inside = await texts(
        bot,
        use("glob", pattern="**/*.{py,md}"),
        use("glob", pattern="{a,b}" * 100),
        use("write", path="/tmp/run.py", content="x"),
        use("ls", path="/workspace/tmp"),
    )
    assert (braces, inside) == ("a/b.py\nc.md", "tmp/d.txt (1 bytes)")
    assert "at most 50" in too_many
    assert "outside the workspace" in outside
