"""Tools that are granted to one conversation."""

import pytest

from botyard.testing.script import Call
from harness import MEMBER, OTHER, OWNER, STRANGER, WHOAMI

FILES = {"kit.py": WHOAMI}


def yard(entry="python: kit.py", more=""):
    return f"toolsets: [system, search]\nposture: trusted\ncatalog: {{kit: {{{entry}}}}}\n{more}"


def request(tool_id="kit__poke"):
    return Call("search__request_tool", tool_id=tool_id, reason="To find out.")


async def test_an_approved_tool_joins_this_chat_only_and_lasts_until_new(serve):
    bot = await serve(yard(), FILES)
    bot.model.queue(request(), Call("kit__poke"))
    await bot.say("poke")
    asked = next(post for post in bot.sent if post.buttons)
    assert [button.label for button in asked.buttons] == ["Approve", "Deny"]
    assert "`kit.py` is trusted code" in asked.text

    await bot.restart()
    await bot.press("Approve", by=OWNER)
    assert bot.results[0].text == "mem:mia member"
    await bot.say("and me?", by=OTHER)
    assert "kit__poke" not in bot.model.requests[-1].tools
    await bot.say("/new hello")
    assert "kit__poke" not in bot.model.requests[-1].tools


async def test_an_allowed_tool_is_added_at_once_and_lapses_when_the_file_forbids_it(serve):
    bot = await serve(yard("python: kit.py, add: allow"), FILES)
    bot.model.queue(request("poke"))
    await bot.say("poke")
    assert "kit__poke" in bot.model.requests[-1].tools
    bot.configure(yard("python: kit.py, add: {default: allow, tools: {poke: never}}"))
    await bot.say("again")
    assert not {"kit__poke", "search__request_tool"} & set(bot.model.requests[-1].tools)


@pytest.mark.parametrize(
    ("entry", "tool_id", "shown"),
    [
        ("tools: [web_fetch], hosts: [docs.example.com]", "web_fetch", "It can contact `docs.example.com`."),
        ("tools: [read_file], folder: notes", "read_file", "It can read the folder `notes` (read only)."),
    ],
)
async def test_a_tool_with_a_folder_or_connections_asks_even_if_allowed(serve, entry, tool_id, shown):
    bot = await serve(yard(f"{entry}, add: allow"), {"notes/a.md": "A"})
    bot.model.queue(request(tool_id))
    assert shown in (await bot.say("look", by=OWNER))[0]


async def test_an_added_tool_has_the_grants_of_the_agents_binding(serve):
    kit = (
        WHOAMI
        + '\n@tool\ndef token(context: ToolContext):\n    "Tell."\n    return context.credentials["WHO"]'
    )
    bot = await serve(
        """
        toolsets: [search, {id: kit, tools: poke, credentials: {WHO: desk}}]
        posture: trusted
        catalog: {kit: {python: kit.py, add: allow, credentials: {WHO: everybody}}}
        """,
        {"kit.py": kit},
    )
    bot.model.queue(request("kit__token"), Call("kit__token"))
    await bot.say("go")
    assert bot.results[0].text == "desk"


@pytest.mark.parametrize(
    ("tool_id", "by", "answer"),
    [
        ("web__web_fetch", MEMBER, "There is no tool 'web__web_fetch'"),
        ("misc__hash", MEMBER, "You have misc__hash already. Use call_tool."),
        ("kit__poke", STRANGER, "There is no tool 'search__request_tool'"),
    ],
)
async def test_nobody_is_asked_about_a_request_that_cannot_be_granted(serve, tool_id, by, answer):
    bot = await serve(yard(more=f"channels: {{mem: {{allow: [{MEMBER}, '*']}}}}"), FILES)
    bot.model.queue(request(tool_id))
    await bot.say("go", by=by)
    assert answer in bot.results[0].text
    assert not any(post.buttons for post in bot.sent)
