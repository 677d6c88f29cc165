"""Using the `knowledge` tool through a bot."""

import json

from botyard.testing.script import Call
from harness import MEMBER, OTHER

HANDBOOK = {"knowledge": {"handbook": "docs"}}


def settings(**more):
    usual = {"toolsets": ["system", "memory", "files"], "channels": {"mem": {"allow": [MEMBER, OTHER, "*"]}}}
    return json.dumps(usual | more)


def call(action, **arguments):
    return Call("memory__knowledge", action=action, **arguments)


async def run(bot, *calls, **where):
    """The text of the last call's result."""
    bot.model.queue(*calls, "Done.")
    await bot.say("Go", **where)
    return bot.results[-1].text


async def use(bot, action, *, by=MEMBER, room=None, **arguments):
    return await run(bot, call(action, **arguments), by=by, room=room)


async def ask(bot, query, **more):
    return await use(bot, "query", query=query, **more)


async def stored(bot):
    return await bot.read(lambda tx: tx.passages.find())
