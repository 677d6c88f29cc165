"""Mistakes that show only when one part of a yard's files is held against another."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from botyard.common.durations import spell_duration
from botyard.common.names import suggest
from botyard.definitions.botfile import BotFile
from botyard.definitions.catalog import RESERVED_TOOLSETS
from botyard.definitions.files import DEFAULT_NAMES
from botyard.definitions.problems import Problem

_ANY_TIME = datetime(2030, 1, 1, tzinfo=UTC)


def check_yard(files: list[BotFile], bots: Mapping[str, BotFile]) -> Iterator[Problem]:
    toolsets: dict[str, BotFile] = {}
    for file in files:
        yield from _check_identity(file, bots)
        yield from _check_agents(file)
        yield from _check_catalog(file, toolsets)
        yield from _check_schedules(file)
        yield from _check_contacts(file, bots)
        for key in {"yard", "groups"} & set(() if file.name in DEFAULT_NAMES else file.written()):
            yield file.problem((key,), "the yard's settings belong in bot.yaml. Move them there.")


def _check_identity(file: BotFile, bots: Mapping[str, BotFile]) -> Iterator[Problem]:
    if (first := bots[file.spec.id]) is not file and not file.lost("id"):
        yield file.problem(("id",), f"'{file.spec.id}' is already the id of {first.name}. Choose another.")
    if file.spec.renamed_from and (old := bots.get(file.spec.renamed_from)):
        message = f"'{old.spec.id}' is still the id of {old.name}. Only a bot that is gone can be taken over."
        yield file.problem(("renamed_from",), message)


def _check_agents(file: BotFile) -> Iterator[Problem]:
    bot = file.spec
    if bot.id in bot.agents:
        yield file.problem(("agents", bot.id), "this is the bot's own id. Give the agent another.")
    if file.lost("id") or file.lost("agents"):
        return
    known = {bot.id, *file.written("agents")}
    for at, agent in [((), bot), *((("agents", name), agent) for name, agent in bot.agents.items())]:
        for index, target in enumerate(agent.handoffs or []):
            if target not in known:
                message = f"unknown agent '{target}'. {suggest(target, known)}"
                yield file.problem((*at, "handoffs", index), message)
    for channel, settings in bot.channels.items():
        for room, each in settings.room_entries.items():
            if each.agent and each.agent not in known:
                message = f"unknown agent '{each.agent}'. {suggest(each.agent, known)}"
                yield file.problem(("channels", channel, "rooms", room, "agent"), message)


def _check_schedules(file: BotFile) -> Iterator[Problem]:
    bot, seen = file.spec, set()
    agents = {bot.id, *file.written("agents")}
    for index, schedule in enumerate(bot.schedules):
        at = ("schedules", index)
        if schedule.id.lower() in seen:
            yield file.problem((*at, "id"), f"another schedule is already called '{schedule.id}'.")
        seen.add(schedule.id.lower())
        if schedule.agent and schedule.agent not in agents:
            yield file.problem(
                (*at, "agent"), f"unknown agent '{schedule.agent}'. {suggest(schedule.agent, agents)}"
            )
        gap = schedule.timing(bot.zone, _ANY_TIME).shortest_gap()
        if gap and gap < bot.limits.min_interval:
            least = spell_duration(bot.limits.min_interval)
            yield file.problem(at, f"it fires more often than limits.min_interval, which is {least}.")
        if schedule.text and (schedule.agent or schedule.permissions):
            yield file.problem(at, "'agent' and 'permissions' have no effect with 'text'.", warning=True)


def _check_contacts(file: BotFile, bots: Mapping[str, BotFile]) -> Iterator[Problem]:
    bot = file.spec
    groups = {name for each in bots.values() for name in each.written("groups")}
    outside = {*file.written("a2a", "agents")}
    for index, contact in enumerate(bot.contacts):
        members = next(
            (each.spec.groups[contact].members for each in bots.values() if contact in each.spec.groups), None
        )
        if contact == bot.id or members == [bot.id]:
            yield file.problem(("contacts", index), "a bot cannot message only itself.")
        elif contact not in (known := {*bots, *groups, *outside}):
            yield file.problem(
                ("contacts", index), f"unknown bot or group '{contact}'. {suggest(contact, known)}"
            )
    for name in bot.a2a.agents:
        at = ("a2a", "agents", name)
        if name in {*bots, *groups}:
            yield file.problem(at, "a bot or group has this id. Give the outside agent another.")
        elif name not in bot.contacts:
            yield file.problem(at, "this has no effect, as `contacts` does not name it.", warning=True)
    if bot.a2a.skills and not bot.a2a.publish:
        yield file.problem(("a2a", "skills"), "this has no effect without `publish: true`.", warning=True)
    for name, group in bot.groups.items():
        if name in bots:
            yield file.problem(("groups", name), "a bot has this id. Give the group another.")
        for index, member in enumerate(group.members):
            if member not in bots:
                yield file.problem(
                    ("groups", name, "members", index), f"unknown bot '{member}'. {suggest(member, bots)}"
                )


def _check_catalog(file: BotFile, seen: dict[str, BotFile]) -> Iterator[Problem]:
    for name in file.written("catalog"):
        at = ("catalog", name)
        if name in RESERVED_TOOLSETS:
            yield file.problem(at, f"'{name}' is reserved for built-in tools. Choose another id.")
        elif "__" in name:
            yield file.problem(at, "a toolset's id cannot contain '__', which comes before a tool's name.")
        elif (first := seen.setdefault(name, file)) is not file:
            yield file.problem(at, f"{first.name} has this toolset too, for the whole yard. Keep one.")
