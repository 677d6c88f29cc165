"""Checks what a bot file says about triggers against the rest of the yard."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from botyard.common.durations import spell_duration
from botyard.common.names import suggest
from botyard.common.timing import Timing
from botyard.definitions import BotFile, Definitions, Problem
from botyard.definitions.tree import Location
from botyard.definitions.triggers import Action, TriggerSpec
from botyard.tools import Catalog

SHORTEST_SECRET = 16
_ANY_TIME = datetime(2030, 1, 1, tzinfo=UTC)
_OF_AN_ACTION = ("to", "thread_key", "overlap", "agent", "permissions")


def actions_in(file: BotFile) -> Iterator[tuple[Location, Action]]:
    for key in ("triggers", "subscriptions"):
        yield from (((key, index), each) for index, each in enumerate(getattr(file.spec, key)))


def check_triggers(file: BotFile, definitions: Definitions, catalog: Catalog) -> Iterator[Problem]:
    bot, seen = file.spec, set()
    for at, action in actions_in(file):
        if action.id.lower() in seen:
            yield file.problem((*at, "id"), f"a trigger or subscription is already called '{action.id}'.")
        seen.add(action.id.lower())
        yield from _check_names(file, at, action)
        yield from _check_inputs(file, at, action)
        yield from _check_effects(file, at, action)
    for index, trigger in enumerate(bot.triggers):
        yield from _check_cause(file, ("triggers", index), trigger)
    known = [each.id for each in bot.triggers]
    for index, subscription in enumerate(bot.subscriptions):
        if subscription.trigger not in known and file.is_whole("triggers"):
            message = f"there is no trigger '{subscription.trigger}'. {suggest(subscription.trigger, known)}"
            yield file.problem(("subscriptions", index, "trigger"), message)


def _check_names(file: BotFile, at: Location, action: Action) -> Iterator[Problem]:
    bot = file.spec
    choices = {
        "agent": {bot.id, *file.written("agents")},
        "graph": {*file.written("graphs")},
        "template": {*bot.workspaces.all_templates},
    }
    for key, known in choices.items():
        if (name := getattr(action, key)) and name not in known:
            yield file.problem((*at, key), f"unknown {key} '{name}'. {suggest(name, known)}")
    if action.to and (channel := action.to.partition(":")[0]) not in file.written("channels"):
        yield file.problem((*at, "to"), f"this bot has no {channel} channel to post in.")


def _check_inputs(file: BotFile, at: Location, action: Action) -> Iterator[Problem]:
    graph = file.spec.graphs.get(action.graph or "")
    if graph is None or action.inputs is None:
        return
    for name in sorted(action.inputs.keys() - graph.inputs.keys()):
        message = f"{action.graph} has no input '{name}'. {suggest(name, graph.inputs)}"
        yield file.problem((*at, "inputs", name), message)
    for name, wanted in graph.inputs.items():
        if wanted.required and name not in action.inputs:
            yield file.problem((*at, "inputs"), f"{action.graph} needs the input '{name}'.")


def _check_effects(file: BotFile, at: Location, action: Action) -> Iterator[Problem]:
    idle: dict[str, str] = {}
    if action.does is None:
        idle = dict.fromkeys(_OF_AN_ACTION, "the trigger has no action of its own")
    elif action.text:
        idle = dict.fromkeys(("agent", "permissions"), "a text is posted with no model")
    if action.does and (not action.to or "/" in action.to or ":@" in action.to):
        idle["thread_key"] = "threads are opened only in a room. Write to: CHANNEL:ROOM"
    for key, why in idle.items():
        if getattr(action, key) and not any(file.lost(*at, each) for each in file.written(*at)):
            yield file.problem((*at, key), f"this has no effect, because {why}.", warning=True)


def _check_cause(file: BotFile, at: Location, trigger: TriggerSpec) -> Iterator[Problem]:
    least = file.spec.limits.min_interval
    gap = trigger.cron and Timing("cron", trigger.cron, ZoneInfo("UTC"), _ANY_TIME).shortest_gap()
    if gap and gap < least:
        yield file.problem(
            at, f"it fires more often than limits.min_interval, which is {spell_duration(least)}."
        )
    at = (*at, "webhook", "secret")
    if trigger.webhook is None or not trigger.enabled or file.lost(*at):
        return
    if not trigger.webhook.is_on:
        yield file.problem(at, "this webhook is off, because its secret is empty.", warning=True)
    elif len(trigger.webhook.secret.get_secret_value()) < SHORTEST_SECRET:
        message = f"a secret of under {SHORTEST_SECRET} characters can be guessed. Try: openssl rand -hex 32"
        yield file.problem(at, message, warning=True)
