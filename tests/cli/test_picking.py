"""Tools picked at the shell, and what `botyard reach` prints."""

import json

import pytest

from botyard.testing.script import Call


async def test_a_chat_keeps_a_picked_folder_until_new(botyard):
    botyard.write_bot("toolsets: []")
    (botyard.root / "notes").mkdir()
    (botyard.root / "notes/plan.md").write_text("Ship on Friday.")
    botyard.model.queue(Call("files__read_file", path="plan.md"))
    await botyard("chat", "--tool", "calculate", "--folder", "notes", "-m", "What is the plan?")
    seen = botyard.model.requests[-1]
    assert "Ship on Friday." in seen.results[0].text
    assert ("misc__calculate" in seen.tools, "files__write_file" in seen.tools) == (True, False)

    later = await botyard("chat", stdin="/new\nHello\n")
    assert "this chat also has: misc__calculate, files in " in later.err
    assert botyard.model.requests[-1].tools == []


async def test_a_session_takes_picks_too(botyard):
    botyard.write_bot("toolsets: []\nposture: trusted")
    (botyard.root / "out").mkdir()
    botyard.model.queue(
        Call("files__write_file", path="a.txt", content="A"), Call("task_complete", result="Done")
    )
    ran = await botyard(
        "session", "start", "desk", "Write", "--wait", "--folder", "out", "--access", "edit_with_undo"
    )
    assert (ran.out, (botyard.root / "out/a.txt").read_text()) == ("Done\n", "A")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--tool sleep", "desk cannot have workspace_ext__sleep: suppressed on a chat"),
        ("--tool calculate --ask-first", "--ask-first is for a tool that reaches hosts"),
    ],
)
async def test_a_pick_that_would_do_nothing_is_refused(botyard, flags, complaint):
    botyard.write_bot()
    ran = await botyard("chat", *flags.split(), "-m", "Hello")
    assert (ran.status, complaint in ran.err, botyard.model.requests) == (1, True, [])


async def test_reach_as_json_follows_the_role(botyard):
    botyard.write_bot("toolsets: {id: web, tools: http_request, hosts: api.example.com}")
    rows = json.loads((await botyard("reach", "desk", "--role", "guest", "--json")).out)
    assert [(row["can"], row["what"]) for row in rows] == [
        ("read", "what is on api.example.com"),
        ("contact", "api.example.com"),
    ]
