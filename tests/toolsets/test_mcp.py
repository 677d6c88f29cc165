"""A bot with an MCP server that is a program."""

import json
import logging
import os
import signal
import sys
from base64 import b64encode

import mcp_types
import pytest
from mcp.client import stdio

from botyard.runtime.servers import REST
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.tools import Image
from botyard.toolsets.mcp import connection
from botyard.toolsets.mcp.results import result_of
from harness import OTHER, OWNER
from mcp_servers import MODERN, bot, plain, toolbox, use


async def about(desk):
    return json.loads((await use(desk, "about")).text)


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


async def kill(desk):
    os.kill(pid := (await about(desk))["pid"], signal.SIGKILL)
    await until(lambda: is_gone(pid))


async def test_every_page_of_tools_is_offered_with_the_class_of_its_hints(serve):
    desk = await serve(bot(plain(), more={"posture": "guarded"}))
    tools = {each.tool.name: each.tool for each in (await toolbox(desk)).offered.values()}
    assert [tools[name].permission for name in ("read", "grow", "hang")] == ["read", "write", "delete"]
    assert tools["read"].outside_content

    desk.model.queue(Call("mcp__s__write", path="note", text="hi"), "Done.")
    assert "Approval needed" in (await desk.say("Write", by=OWNER))[0]
    assert not (desk.root / "note").exists()
    await desk.press("Approve", by=OWNER)
    assert (desk.root / "note").read_text() == "hi"


async def test_it_gets_only_the_variables_named_for_it_and_is_offered_nothing(serve, monkeypatch):
    monkeypatch.setenv("SOMEBODY_ELSES", "x")
    settings = plain(env={"A": "own", "B": "own"}, cwd="sub")
    desk = await serve(bot(settings, credentials={"B": "bound"}), {".env": "IN_FILE=x", "sub/x": ""})
    seen = await about(desk)
    basics = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}  # Python adds the last.
    assert {name: seen["env"][name] for name in seen["env"].keys() - basics} == {"A": "own", "B": "bound"}
    assert (seen["cwd"], seen["client"]) == (str(desk.root / "sub"), {})


async def test_after_a_restart_the_second_call_works_and_other_chats_never_notice(serve):
    desk = await serve(bot(plain()))
    await use(desk, "write", path="log", text="1")
    await kill(desk)

    desk.model.queue("Hello.")
    assert await desk.say("Hi", by=OTHER) == ["Hello."]
    assert desk.model.requests[-1].tools == desk.model.requests[0].tools
    assert (await use(desk, "write", path="log", text="2")).text == "Written."
    assert (desk.root / "log").read_text() == "12"


async def test_a_death_during_a_call_repeats_a_read_but_never_a_write(serve):
    desk = await serve(bot(plain()))
    result = await use(desk, "write_and_die", path="written")
    assert result.is_error and "Outcome unknown" in result.text
    assert (await use(desk, "read_and_die", path="read")).text == "Survived."
    assert (desk.root / "written").read_text() == "x"


async def test_a_dead_server_withholds_only_its_own_tools_until_it_is_back(serve, caplog):
    caplog.set_level(logging.INFO, "botyard")
    desk = await serve(bot(plain(env={"API_KEY": "hunter-22"})))
    await kill(desk)
    desk.write("broken", "")

    assert "the call did not run" in (await use(desk, "write", path="log", text="1")).text
    box = await toolbox(desk)
    assert "The key [secret] is wrong" in box.withheld["mcp__s"]
    assert {each.tool.toolset for each in box.offered.values()} == {"misc"}
    assert "mcp__s: The key [secret] is wrong" in caplog.text and "hunter-22" not in caplog.text

    (desk.root / "broken").unlink()
    desk.clock.advance(REST.total_seconds())
    await until(lambda: _offers(desk, "write"))


async def _offers(desk, name):
    return f"mcp__s__{name}" in (await toolbox(desk)).offered


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"command": "no-such-server"}, "it cannot be started: no-such-server: No such file or directory"),
        (plain(disabled=True), "it is disabled"),
        (plain(cwd="nowhere"), "nowhere: No such file or directory"),
    ],
)
async def test_a_server_that_cannot_start_says_why(serve, settings, reason):
    assert reason in (await toolbox(await serve(bot(settings)))).withheld["mcp__s"]


async def test_a_server_that_never_answers_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(connection, "OPEN_S", 0.1)
    desk = await serve(bot({"command": "sh", "args": ["-c", "cat >/dev/null"]}))
    assert "did not answer" in (await toolbox(desk)).withheld["mcp__s"]


async def test_a_server_that_quits_at_an_unknown_request_gets_the_older_handshake(serve):
    assert await _offers(await serve(bot(plain("--strict"))), "read")


@pytest.mark.parametrize("settings", [plain(), {"command": sys.executable, "args": [str(MODERN)]}])
async def test_a_changed_list_is_followed(serve, settings):
    desk = await serve(bot(settings))
    assert (await use(desk, "grow")).text in ("Grown.", "2026-07-28")
    await until(lambda: _offers(desk, "grown"))
    assert (await use(desk, "grown")).text == "Here."


async def test_odd_tools_are_made_to_fit_and_bad_ones_sink_no_others(serve):
    desk = await serve(bot(plain("--odd")))
    box = await toolbox(desk)
    names = [each.tool.name for each in box.offered.values() if each.tool.toolset == "s"]
    assert names[1:3] == ["a_b", "c_d"]
    assert [(await use(desk, name)).text for name in names] == ["a.b", "a_b", "c d", "l" * 70, "l" * 71]
    assert "does not describe an object" in box.withheld["mcp__s__listy"]
    assert "not valid, at $.properties.a.type" in box.withheld["mcp__s__broken"]


async def test_structured_results_errors_and_nonsense_reach_the_model(serve):
    desk = await serve(bot(plain()))
    text = [{"type": "text", "text": "Mild."}]
    both = await use(desk, "answer", result={"content": text, "structuredContent": {"degrees": 18}})
    assert both.text == 'Mild.\n{"degrees": 18}'
    failed = await use(desk, "answer", result={"content": text, "isError": True})
    assert (failed.text, failed.is_error) == ("Mild.", True)
    assert "not valid MCP" in (await use(desk, "answer", result={"content": 5})).text
    assert "Invalid arguments" in (await use(desk, "answer", result="text")).text


def test_each_kind_of_content_is_passed_on_or_named():
    data = b64encode(b"picture").decode()
    blocks = [
        {"type": "text", "text": '{"n":1}'},
        {"type": "image", "data": data, "mimeType": "image/jpeg"},
        {"type": "audio", "data": data, "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "a://b", "text": "Inside"}},
        {"type": "resource_link", "uri": "a://c", "name": "More"},
    ]
    result = result_of(mcp_types.CallToolResult(content=blocks, structured_content={"n": 1}))
    assert result.images == [Image(b"picture", "image/jpeg")]
    assert result.text == '{"n":1}\n[Left out: audio/wav data, which cannot be shown.]\nInside\n[More](a://c)'


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(stdio, "PROCESS_TERMINATION_TIMEOUT", 0.05)


async def test_a_call_times_out_and_the_stuck_server_is_replaced(serve, monkeypatch, impatient):
    desk = await serve(bot(plain(timeout_s=1)))
    assert "Timed out after 1 s. Outcome unknown" in (await use(desk, "hang")).text
    monkeypatch.setattr(connection, "PING_S", 0.05)
    stuck = int((desk.root / "hanging").read_text())
    await use(desk, "about")
    await until(lambda: is_gone(stuck))


async def test_no_process_outlives_a_reload_or_a_stop(serve, impatient):
    desk = await serve(bot(plain("--linger")))
    first = (await about(desk))["pid"]
    desk.configure(bot(plain("--linger", env={"NEW": "1"})))
    second = (await about(desk))["pid"]
    await until(lambda: is_gone(first))
    assert not is_gone(second)
    await desk.stop()
    assert is_gone(second)


async def test_calls_at_once_share_one_new_process(serve):
    desk = await serve(bot(plain()))
    await kill(desk)
    desk.model.queue([Call("mcp__s__about") for _ in range(3)], "Done.")
    await desk.say("Go")
    assert len({json.loads(each.text)["pid"] for each in desk.results}) == 1


async def test_a_turn_from_before_a_reload_cannot_bring_the_old_server_back(serve):
    desk = await serve(bot(plain()))
    first = (await about(desk))["pid"]
    old, scope = desk.yard.setup(), desk.yard.scope()
    desk.configure(bot(plain(env={"NEW": "1"})))
    await until(lambda: is_gone(first))
    assert "has just been changed" in (await old.ready(scope, desk.yard.facilities)).withheld["mcp__s"]
    assert (await about(desk))["pid"] != first
