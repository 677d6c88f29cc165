"""The MCP project's own reference server, through a bot. scripts/ensure-mcp-server installs it."""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from botyard.testing.server import reserved_port
from mcp_servers import bot, toolbox, use

PACKAGES = Path(__file__).parents[2] / ".cache/mcp-server/node_modules"
EVERYTHING = PACKAGES / "@modelcontextprotocol/server-everything/dist/index.js"

pytestmark = pytest.mark.skipif(not EVERYTHING.exists(), reason="Run scripts/ensure-mcp-server")


@asynccontextmanager
async def listening(port):
    process = await asyncio.create_subprocess_exec(
        *("node", EVERYTHING, "streamableHttp"),
        env={"PATH": os.environ["PATH"], "PORT": str(port)},
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        await process.stderr.readuntil(b"listening")
        yield
    finally:
        process.kill()
        await process.wait()


async def exercise(desk):
    assert "5" in (await use(desk, "get-sum", a=2, b=3)).text
    weather = await use(desk, "get-structured-content", location="Chicago")
    assert json.loads(weather.text).keys() == {"temperature", "conditions", "humidity"}
    assert [each.media_type for each in (await use(desk, "get-tiny-image")).images] == ["image/png"]
    box = await toolbox(desk)
    assert box.offered["mcp__s__echo"].tool.permission == "read"
    assert [each for each in box.withheld if each.startswith("mcp__")] == []


async def test_over_stdio_from_a_pasted_block(serve):
    block = {"s": {"command": "node", "args": [str(EVERYTHING), "stdio"]}}
    await exercise(await serve(json.dumps({"toolsets": ["s"], "mcpServers": block})))


@pytest.fixture
def port():
    with reserved_port() as reserved:
        yield reserved


async def test_over_http_and_across_a_restart(serve, port):
    desk = await serve(bot({"url": f"http://127.0.0.1:{port}/mcp"}))
    async with listening(port):
        await exercise(desk)
    async with listening(port):
        assert "Started" in (await use(desk, "toggle-simulated-logging")).text
        await desk.stop()
