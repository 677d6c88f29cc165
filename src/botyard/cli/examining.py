"""Trying what a yard depends on outside its files."""

import asyncio
from collections.abc import AsyncIterator
from typing import TypeAlias, get_args

from botyard.channel import ChannelSettings, Diagnosis
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.words import PermissionClass
from botyard.definitions.a2a import OutsideAgent
from botyard.definitions.agents import AgentSpec
from botyard.definitions.bots import BotSpec
from botyard.definitions.models import ModelSpec
from botyard.models.contract import ModelError, Progress, Request
from botyard.models.messages import Prompt
from botyard.policy.binding import Binder
from botyard.policy.toolbox import Toolbox
from botyard.runtime.errands.running import remote_for
from botyard.runtime.links import close_adapter, make_adapter
from botyard.runtime.machines.diagnosis import diagnose_machine
from botyard.testing.host import RecordingHost
from botyard.toolsets.workspace.trial import try_workspaces
from botyard.yard import Yard
from botyard.yard.files import channel_plugins

PATIENCE_S = 30

Found: TypeAlias = tuple[str, Diagnosis]
"""With what it is about."""


async def examine(yard: Yard) -> AsyncIterator[Found]:
    bots = yard.setup().bots.values()
    for warning in yard.warnings:
        yield "files", Diagnosis(str(warning), "Edit the file. `botyard check` shows the same.")
    specs = [spec for bot in bots for agent in bot.roster.values() for spec in agent.model]
    for spec in (spec for at, spec in enumerate(specs) if spec not in specs[:at]):
        yield await _model(yard, spec)
    for bot in bots:
        for name, settings in bot.channels.items():
            for found in await _channel(name, settings):
                yield f"{bot.id} on {name}", found
        for subject, found in (await _tools(yard, bot)).items():
            yield f"{bot.id}, {subject}", found
        async for tried in try_workspaces(yard.facilities, bot):
            yield tried
        for name, machine in bot.machines.items():
            at = yard.setup().default.yard.http if yard.is_served else None
            yield f"{bot.id}, the machine {name}", await diagnose_machine(machine, at)
        for name, outside in bot.a2a.agents.items():
            yield f"{bot.id}, the outside agent {name}", await _outside_agent(outside)


async def _outside_agent(agent: OutsideAgent) -> Diagnosis:
    try:
        await (await remote_for(agent)).try_out()
    except BotyardError as error:
        return Diagnosis("it cannot be used", str(error), fatal=True)
    return Diagnosis("it answers")


async def _model(yard: Yard, spec: ModelSpec) -> Found:
    """Only a request shows that a key is good for a model. A local one is left alone, as it may download."""
    model = yard.setup().models.get([spec])
    if model.name.startswith("local:"):
        return model.name, Diagnosis("it runs on this machine", model.notice or "")
    try:
        await model.respond(Request("Reply with one word.", [Prompt(text="Hello")]), Progress())
    except ModelError as error:
        return model.name, Diagnosis(str(error).removeprefix("I can't answer: "), error.detail, fatal=True)
    return model.name, Diagnosis("it answers")


async def _channel(name: str, settings: ChannelSettings) -> list[Diagnosis]:
    if why := settings.why_off():
        return [Diagnosis(f"off, because {why}")]
    try:
        adapter = await make_adapter(channel_plugins()[name], settings, RecordingHost())
        try:
            return await asyncio.wait_for(adapter.diagnose(), PATIENCE_S) or [Diagnosis("it has no tests")]
        finally:
            await close_adapter(adapter)
    except TimeoutError:
        return [Diagnosis(f"no answer in {PATIENCE_S} s", "Check the network and `api_url`.", fatal=True)]
    except BotyardError as error:
        return [Diagnosis("it cannot connect", str(error), fatal=True)]


async def _tools(yard: Yard, bot: BotSpec) -> dict[str, Diagnosis]:
    setup, found = yard.setup(), {}
    for agent_id, agent in bot.roster.items():
        toolbox = await setup.ready(yard.scope(bot.id, agent_id), yard.facilities)
        for mount, listing in toolbox.mounts.items():
            if listing.problem:
                found[mount.name] = Diagnosis("it does not start", listing.problem, fatal=True)
            else:
                found.setdefault(mount.name, Diagnosis(f"it lists {len(listing.tools)} tools"))
        for each in Binder(bot.id, agent, setup.catalog).bound():
            if "is not installed" in (reason := toolbox.withheld.get(each.tool.id, "")):
                found[each.tool.id] = Diagnosis("it is withheld", reason)
        for name in _unmatched_names(agent, toolbox):
            found[name] = Diagnosis("no tool has this name", "Correct it. `botyard tools` lists the names.")
        if "bot__browser" in toolbox.reachable:
            found["the browser"] = await _chromium(yard)
    return found


def _unmatched_names(agent: AgentSpec, toolbox: Toolbox) -> set[str]:
    """`botyard check` starts no server, so it cannot tell a misspelt name from that of a server's tool."""
    if not toolbox.mounts or any(listing.problem for listing in toolbox.mounts.values()):
        return set()
    ids = {*toolbox.offered, *toolbox.withheld}
    tools = [each.tool for each in toolbox.reachable.values()]
    known = {*get_args(PermissionClass), *ids, *(each.rpartition("__")[2] for each in ids)}
    known |= {name for tool in tools for name in tool.names}
    written = {
        key.partition(".")[0] for key in (*agent.permissions, *agent.policies, *(agent.allowed_tools or ()))
    }
    for binding in agent.toolsets or ():
        known |= set(binding.aliases.values())
        written |= {*binding.tools, *binding.aliases}
    return written - known


async def _chromium(yard: Yard) -> Diagnosis:
    try:
        chromium = await import_extra("botyard.toolsets.browser.chromium", "browser")
        return Diagnosis(f"Chromium is at {await chromium.find(yard.facilities.env)}")
    except BotyardError as error:
        return Diagnosis("it has no Chromium", str(error), fatal=True)
