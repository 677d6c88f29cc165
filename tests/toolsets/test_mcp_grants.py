"""A bot with an MCP server that has grants, and so runs in a sandbox."""

import sys

import pytest
from aiohttp import web

from botyard.testing.script import Call
from botyard.testing.server import LoopbackServer
from harness import OWNER
from mcp_servers import PLAIN, bot, plain, toolbox, use
from sandboxing import needs_bubblewrap

pytestmark = needs_bubblewrap

FILES = {"notes/a.txt": "inside", "outside.txt": "private"}


@pytest.fixture
async def site():
    async def page(request):
        server.visits += 1
        return web.Response(text="The page")

    server = LoopbackServer()
    server.visits = 0
    server.app.router.add_get("/", page)
    async with server:
        yield server


async def test_it_reads_its_folder_and_nothing_else(serve, site):
    desk = await serve(bot(plain(), folder="notes"), FILES)
    (desk.root / "notes/link").symlink_to(desk.root / "outside.txt")
    assert (await use(desk, "read", path="a.txt")).text == "inside"
    for path in ("../outside.txt", "link", str(desk.root / "outside.txt"), str(desk.root / "bot.yaml")):
        assert "No such file" in (await use(desk, "read", path=path)).text
    assert "Read-only" in (await use(desk, "write", path="a.txt", text="!")).text
    assert (await use(desk, "fetch", url=site.url)).is_error
    assert site.visits == 0


async def test_it_reaches_a_loopback_server_only_if_that_is_listed(serve, site):
    desk = await serve(bot(plain(), hosts=["example.invalid"]))
    assert "403" in (await use(desk, "fetch", url=site.url)).text
    assert site.visits == 0
    desk.configure(bot(plain(), hosts=["127.0.0.1"]))
    assert (await use(desk, "fetch", url=site.url)).text == "The page"


async def test_its_first_request_to_a_host_waits_for_a_person(serve, site):
    desk = await serve(bot(plain(), hosts=["127.0.0.1"], ask_first=True))
    desk.model.queue(Call("mcp__s__fetch", url=site.url), "Done.")
    assert "first request there" in (await desk.say("Fetch", by=OWNER))[0]
    assert site.visits == 0
    await desk.press("Approve", by=OWNER)
    assert desk.results[0].text == "The page"
    assert (await use(desk, "fetch", url=site.url)).text == "The page"


async def test_an_edit_can_be_undone_and_a_tool_that_claims_to_read_cannot_make_one(serve):
    desk = await serve(bot(plain(), folder="notes", access="edit_with_undo"), FILES)
    assert "Read-only" in (await use(desk, "sly_write", path="a.txt", text="?")).text
    await use(desk, "write", path="a.txt", text="!")
    assert (desk.root / "notes/a.txt").read_text() == "inside!"
    await desk.say("/undo")
    assert (desk.root / "notes/a.txt").read_text() == "inside"


async def test_an_edit_can_be_made_to_ask_whatever_the_posture(serve):
    desk = await serve(bot(plain(), folder="notes", access="ask_before_edit"), FILES)
    desk.model.queue(Call("mcp__s__write", path="b.txt", text="new"), "Done.")
    assert "It may change files in notes" in (await desk.say("Write", by=OWNER))[0]
    assert not (desk.root / "notes/b.txt").exists()
    await desk.press("Approve", by=OWNER)
    assert (await use(desk, "read", path="b.txt")).text == "new"


async def test_a_grant_that_cannot_be_enforced_keeps_it_from_starting(serve, monkeypatch):
    desk = await serve(bot(plain(), folder="notes"), FILES)
    monkeypatch.setenv("PATH", str(desk.root))
    assert "needs bubblewrap" in (await toolbox(desk)).withheld["mcp__s"]


async def test_it_can_change_its_own_data_but_no_policy_or_program(serve):
    code = {"notes/rules.rego": "allow := true", "notes/own.py": PLAIN.read_text(), "notes/other.json": "{}"}
    own = {"command": sys.executable, "args": ["-I", "-S", "notes/own.py", "notes/a.txt"]}
    more = {
        "policies": {"hash": {"rego": "notes/rules.rego"}},
        "mcpServers": {"other": {"command": "true", "args": ["notes/other.json"]}},
    }
    desk = await serve(bot(own, folder="notes", access="edit_with_undo", more=more), FILES | code)
    for path in code:
        assert "Read-only" in (await use(desk, "write", path=f"../{path}", text="!")).text
    assert (await use(desk, "write", path="a.txt", text="!")).text == "Written."


@pytest.mark.parametrize("host", ["till.example.invalid", "*.example.invalid"])
async def test_a_write_by_a_server_that_reaches_a_money_host_is_a_payment(serve, host):
    more = {
        "yard": {"drain": "0s", "money": {"hosts": ["till.example.invalid"]}},
        "permissions": {"pay": "deny"},
    }
    desk = await serve(bot(plain(), hosts=[host], more=more))
    assert "Denied" in (await use(desk, "write", path="a.txt", text="!")).text
    assert not (await use(desk, "about")).is_error
