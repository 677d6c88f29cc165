"""WebAssembly components in the text format, and a bot that has one as its toolset `kit`."""

import json
from pathlib import Path

from botyard.testing.script import Call
from harness import OWNER

PURE, RELAY, SYSTEM = (
    Path(__file__).with_name(f"{name}.wat").read_text() for name in ("pure", "relay", "system")
)


def with_kit(wasm=None, bot=None, **entry):
    """The text of bot.yaml."""
    wasm = {"file": "kit.wat", **wasm} if wasm and "image" not in wasm else wasm or "kit.wat"
    settings = {"posture": "trusted", "toolsets": ["kit"], "catalog": {"kit": {"wasm": wasm, **entry}}}
    return json.dumps(settings | (bot or {}))


def kit(name, /, **arguments):
    return Call(f"kit__{name}", **arguments)


async def results(bot, *calls):
    """The text of each, with a mark in front of an error."""
    bot.model.queue(list(calls), "ok")
    await bot.say("go", by=OWNER)
    return [f"{'! ' if each.is_error else ''}{each.text}" for each in bot.results[-len(calls) :]]


async def toolbox(bot):
    return await bot.yard.setup().ready(bot.yard.scope(), bot.yard.facilities)
