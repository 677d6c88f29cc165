"""MCP servers for the tests, and what runs them."""

import json
import sys
from pathlib import Path

from botyard.testing.script import Call

PLAIN = Path(__file__).with_name("plain.py")
MODERN = Path(__file__).with_name("modern.py")


def plain(*flags, **more):
    """The `mcp:` settings for plain.py."""
    return {"command": sys.executable, "args": ["-I", "-S", str(PLAIN), *flags], **more}


def bot(mcp, *, more=None, **grants):
    """A bot that may use the server `s` unasked."""
    catalog = {"s": {"mcp": mcp, **grants}}
    return json.dumps({"posture": "trusted", "toolsets": ["misc", "s"], "catalog": catalog} | (more or {}))


async def use(desk, name, /, by="mia", **arguments):
    """Have the bot call a tool of the server `s`, and return the result."""
    desk.model.queue(Call(f"mcp__s__{name}", **arguments), "Done.")
    assert await desk.say("Go", by=by) == ["Done."]
    return desk.results[0]


async def toolbox(desk):
    return await desk.yard.setup().ready(desk.yard.scope(), desk.yard.facilities)
