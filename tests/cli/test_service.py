import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE
from datetime import datetime, timedelta

import pytest
from mcp import Client, StdioServerParameters

from botyard.testing.server import until
from processes import PATIENCE_S

SCRIPTS = "members: ['api:ci', 'api:cd']"


async def test_tool_list_and_call_speak_json(botyard):
    botyard.write_bot(SCRIPTS)
    listed = await botyard("tool", "list", "--principal", "api:ci", "--expose", "hash,timer_list")
    assert [list(each) for each in json.loads(listed.out)] == [["id", "description", "input_schema"]] * 2

    call = ("tool", "call", "task_create", "--principal", "api:ci")
    made = await botyard(*call, "--args", "-", stdin='{"title": "Ship"}')
    assert (made.status, json.loads(made.out)["result"]["title"]) == (0, "Ship")
    for rest, field in [
        (["--args", '{"title": ["swordfish"]}'], "title"),
        (['{"title": "swordfish"}'], None),
    ]:
        failed = await botyard(*call, *rest)
        error = json.loads(failed.out)["error"]
        assert (failed.status, error["code"], error["field"]) == (1, "invalid_arguments", field)
        assert "swordfish" not in failed.out + failed.err


@pytest.mark.parametrize(
    ("words", "field"),
    [
        ("tool call hash --args swordfish", "principal"),
        ("tool list --principal local --swordfish", None),
        ("events watch --principal", None),
    ],
)
async def test_a_mistake_in_the_options_is_json_too(botyard, words, field):
    failed = await botyard(*words.split())
    error = json.loads(failed.out)["error"]
    assert (failed.status, error["code"], error["field"]) == (1, "invalid_arguments", field)
    assert "swordfish" not in failed.out + failed.err


async def test_the_official_client_lists_and_calls_tools_until_access_is_taken_away(botyard):
    botyard.write_bot(SCRIPTS)
    await botyard("tool", "call", "task_create", "--principal", "api:cd", "--args", '{"title": "Theirs"}')
    arguments = ["-m", "botyard", "-C", str(botyard.root), "serve", "--principal", "api:ci"]
    async with Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    ) as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert hints["tasks__task_list"].read_only_hint and hints["tasks__timer_cancel"].destructive_hint
        assert (
            not hints["tasks__task_create"].read_only_hint
            and not hints["tasks__task_create"].destructive_hint
        )

        await client.call_tool("tasks__task_create", {"title": "Ours"})
        listed = await client.call_tool("tasks__task_list", {})
        assert [each["title"] for each in listed.structured_content["result"]["tasks"]] == ["Ours"]
        failed = await client.call_tool("tasks__task_list", {"principal": "api:cd"})
        assert failed.is_error and json.loads(failed.content[0].text)["error"]["code"] == "invalid_arguments"

        botyard.write_bot(f"{SCRIPTS}\npermissions: {{task_create: deny}}")
        assert "tasks__task_create" not in [tool.name for tool in (await client.list_tools()).tools]
        botyard.write_bot()
        refused = await client.call_tool("tasks__task_list", {})
        assert refused.structured_content["error"]["code"] == "unknown_principal"


async def test_events_watch_prints_another_processs_change_and_ends_with_its_pipe(botyard):
    botyard.write_bot()
    reading, writing = os.pipe()
    command = (sys.executable, "-m", "botyard", "events", "watch", "--principal", "local")
    watch = await asyncio.create_subprocess_exec(*command, cwd=botyard.root, stdout=writing, stderr=PIPE)
    os.close(writing)
    try:
        async with asyncio.timeout(PATIENCE_S):
            with os.fdopen(reading) as lines:
                assert json.loads(await asyncio.to_thread(lines.readline))["type"] == "ready"
                await botyard(
                    "tool", "call", "task_create", "--principal", "local", "--args", '{"title": "A"}'
                )
                while json.loads(await asyncio.to_thread(lines.readline))["type"] != "task.created":
                    pass
            assert (await watch.stderr.read(), await watch.wait()) == (b"", 0)
    finally:
        if watch.returncode is None:
            watch.kill()


async def test_ctrl_c_ends_events_watch_quietly(botyard):
    botyard.write_bot()
    watch = botyard.start("events", "watch", "--principal", "local")
    await until(lambda: "ready" in watch._out.read_text(), PATIENCE_S)
    watch.signal(signal.SIGINT)
    ended = await watch.ended()
    assert (ended.returncode, ended.stderr) == (0, "")


async def test_a_token_is_shown_once_and_can_be_revoked_by_itself(botyard):
    botyard.write_bot(SCRIPTS)
    create = ("token", "create", "--principal", "api:ci", "--expose")
    assert "choose from chat, events" in (await botyard(*create, "chats")).err
    secret = (await botyard(*create, "chat,tasks")).out.strip()
    listed = (await botyard("token", "list", "--json")).out
    (token,) = json.loads(listed)
    assert token["expose"] == ["chat", "tasks"] and secret not in listed
    assert token["id"] in (await botyard("token", "revoke", secret)).out
    assert "no such token" in (await botyard("token", "revoke", token["id"])).err


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--principal", "api:nobody"], "has no access to desk"),
        (["--principal", "api:ci", "--bot", "dusk"], "Did you mean 'desk'"),
        (["--principal", "api:ci", "--expires", "0s"], "longer than zero"),
        (["--principal", "api:ci", "--expose", ""], "choose from"),
    ],
)
async def test_a_mistake_makes_no_token(botyard, options, complaint):
    botyard.write_bot(SCRIPTS)
    refused = await botyard("token", "create", *options)
    assert refused.status and not refused.out and complaint in refused.err


async def test_a_token_has_a_lifetime_and_can_be_revoked_while_the_file_is_broken(botyard):
    botyard.write_bot(SCRIPTS)
    made = await botyard("token", "create", "--principal", "api:ci", "--expires", "2h", "--json")
    token = json.loads(made.out)
    created, expires = (datetime.fromisoformat(token[key]) for key in ("created", "expires"))
    assert expires - created == timedelta(hours=2)
    botyard.write_bot("memebrs: []")
    assert "was for api:ci" in (await botyard("token", "revoke", token["id"])).out
