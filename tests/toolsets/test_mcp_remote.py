"""A bot with an MCP server that is reached over HTTP."""

import asyncio
import webbrowser
from urllib.request import urlopen

import httpx2
import pytest
from typer.testing import CliRunner

from botyard.cli.mcp import app
from botyard.common.errors import BotyardError
from botyard.runtime.servers import REST
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.toolsets.mcp.oauth import Login
from mcp_servers import bot, toolbox, use
from mcp_servers.remote import RemoteServer


@pytest.fixture
async def remote():
    async with RemoteServer() as server:
        yield server


@pytest.fixture
def guarded(remote):
    remote.tokens = set()
    return remote


async def mcp_command(desk, *arguments):
    ran = await asyncio.to_thread(
        CliRunner().invoke, app, [*arguments, "-C", str(desk.root)], catch_exceptions=False
    )
    return ran.stdout


async def is_back(desk):
    desk.clock.advance(REST.total_seconds())
    return "mcp__s__post" in (await toolbox(desk)).offered


async def test_two_agents_use_one_server_with_their_own_tokens(remote, serve):
    binding = {"id": "s", "credentials": {"authorization": "Bearer billing-token"}}
    agents = {"billing": {"instructions": "Bill.", "toolsets": [binding]}}
    settings = remote.settings(headers={"Authorization": "Bearer desk-token", "X-Team": "blue"})
    desk = await serve(bot(settings, more={"agents": agents, "toolsets": ["system", "s"]}))
    assert (await use(desk, "post")).text == "Posted with [secret]"
    desk.model.queue(Call("switch_to_agent", agent_id="billing", prompt="Yours."), "Here.")
    await desk.say("Money")
    await use(desk, "post")
    assert [(each.getall("Authorization"), each["X-Team"]) for each in remote.calls] == [
        (["Bearer desk-token"], "blue"),
        (["Bearer billing-token"], "blue"),
    ]
    await desk.stop()
    assert remote.sessions == set()


async def test_a_write_follows_a_lost_session_once(remote, serve):
    desk = await serve(bot(remote.settings()))
    await use(desk, "post")
    remote.sessions.clear()
    assert (await use(desk, "post")).text == "Posted with no token"
    assert len(remote.calls) == 2


async def test_a_write_that_a_gateway_loses_is_not_repeated(remote, serve):
    remote.after_call = 504
    result = await use(await serve(bot(remote.settings())), "post")
    assert "(HTTP 504). Outcome unknown" in result.text
    assert len(remote.calls) == 1


@pytest.mark.parametrize(
    ("headers", "grants", "reason"),
    [
        ({"Authorization": "Bearer wrong-token"}, {}, "HTTP 401"),
        ({"X-Key": "two\nlines"}, {}, "the header 'x-key' must be one line"),
        ({}, {"hosts": ["example.org"]}, "cannot be enforced"),
        ({}, {"folder": "."}, "cannot be enforced"),
        ({}, {"ask_first": True}, "cannot be enforced"),
    ],
)
async def test_what_keeps_it_from_loading_is_the_reason(guarded, serve, headers, grants, reason):
    desk = await serve(bot(guarded.settings(headers=headers), **grants))
    assert reason in (await toolbox(desk)).withheld["mcp__s"]


async def test_a_server_that_is_down_is_named_without_its_path(serve):
    async with RemoteServer() as gone:
        desk = await serve(bot({"url": f"{gone.url}/private-path"}))
        assert "HTTP 404" in (await toolbox(desk)).withheld["mcp__s"]
    assert not await is_back(desk)
    reason = (await toolbox(desk)).withheld["mcp__s"]
    assert "the connection to 127.0.0.1 failed" in reason and "private-path" not in reason


async def test_a_login_is_asked_for_sealed_refreshed_and_revoked(guarded, serve, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: urlopen(url).close())
    desk = await serve(bot(guarded.settings()))
    assert "Run: botyard mcp login s" in (await toolbox(desk)).withheld["mcp__s"]

    assert await mcp_command(desk, "login", "s") == "Logged in to s.\n"
    await until(lambda: is_back(desk))
    assert (await use(desk, "post")).text == "Posted with [secret]"
    stored = b"".join(file.read_bytes() for file in (desk.root / ".botyard").glob("botyard.db*"))
    assert not any(token.encode() in stored for token in guarded.tokens | guarded.refresh_tokens)

    await desk.restart()
    guarded.tokens.clear()
    assert not (await use(desk, "post")).is_error
    assert guarded.grants == ["authorization_code", "refresh_token"]

    assert "its tokens are revoked" in await mcp_command(desk, "logout", "s")
    assert await desk.read(lambda tx: tx.credentials.find()) == []
    assert "did not run: it needs a login" in (await use(desk, "post")).text


async def test_a_login_by_hand_outlasts_a_wrong_paste_but_not_a_lost_key(guarded, serve):
    desk = await serve(bot(guarded.settings()))
    login = Login("s", desk.yard.setup().catalog.served["s"].mcp, desk.yard.facilities)

    async def visit(url):
        async with httpx2.AsyncClient() as browser:
            return (await browser.get(url)).headers["location"]

    with pytest.raises(BotyardError, match="The login to s failed"):
        await login.by_hand(lambda url: asyncio.sleep(0, "something else"))
    await login.by_hand(visit)
    assert not (await use(desk, "post")).is_error

    (desk.root / ".botyard/browser.key").write_text("another")
    assert "saved with another key" in (await use(desk, "post")).text
    await login.forget()
    assert await desk.read(lambda tx: tx.credentials.find()) == []


async def test_client_credentials_need_nobody(guarded, serve):
    oauth = {"grant": "client_credentials", "issuer": guarded.url, "client_id": "desk"}
    desk = await serve(bot(guarded.settings(oauth=oauth | {"client_secret": "open-sesame"})))
    assert (await use(desk, "post")).text == "Posted with [secret]"
    assert guarded.grants == ["client_credentials"]
