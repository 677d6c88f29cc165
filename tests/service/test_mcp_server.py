"""The official client and the MCP server, in one process."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from mcp import Client
from mcp.shared.memory import create_client_server_memory_streams
from mcp_types import ToolListChangedNotification

from botyard.service.mcp import ToolServer
from botyard.testing.server import until
from calling import MAX, MIA, OLGA, Caller

NO_HASH = "permissions: {hash: deny}"


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("botyard.service.mcp.LOOK_AGAIN_S", 0.02)


@asynccontextmanager
async def transport(bot, principal):
    async with create_client_server_memory_streams() as (ours, theirs):
        serving = asyncio.create_task(ToolServer(Caller(bot, principal).service).run(*theirs))
        try:
            yield ours
        finally:
            serving.cancel()


async def test_a_listening_client_hears_that_the_tools_have_changed(serve):
    bot = await serve()
    async with Client(transport(bot, MIA)) as client, client.listen(tools_list_changed=True) as changes:
        bot.configure(NO_HASH)
        await anext(changes)
        assert "misc__hash" not in [tool.name for tool in (await client.list_tools()).tools]


async def test_an_older_client_is_told_without_asking(serve):
    bot, heard = await serve(), []

    async def hear(message):
        heard.append(type(message))

    async with Client(transport(bot, MIA), mode="legacy", message_handler=hear) as client:
        assert client.server_capabilities.tools.list_changed
        await client.list_tools()
        bot.configure(NO_HASH)
        await until(lambda: heard)
    assert heard == [ToolListChangedNotification]


@pytest.mark.parametrize("other", [MAX, OLGA])
async def test_nothing_of_one_principals_reaches_another(serve, other):
    bot = await serve()
    bot.model.queue("Good luck.")
    await bot.say("I am job hunting")
    chat = (await Caller(bot, MIA).chats())["mia"]
    async with Client(transport(bot, MIA)) as hers, Client(transport(bot, other)) as theirs:
        await hers.call_tool("task_create", {"title": "Job hunting"})
        await hers.call_tool(
            "memory", {"action": "apply", "operations": [{"op": "add", "text": "Job hunting"}]}
        )
        for tool, arguments, private in [
            ("conversation_list", {}, chat),
            ("message_list", {"conversation": chat}, "hunting"),
            ("task_list", {}, "hunting"),
            ("memory", {"action": "read"}, "hunting"),
            ("recall", {"query": "job"}, "hunting"),
        ]:
            assert private in str(await hers.call_tool(tool, arguments))
            assert private not in str(await theirs.call_tool(tool, arguments))
