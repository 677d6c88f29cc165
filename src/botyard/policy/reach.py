"""What tools can read, change and contact, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from botyard.common.words import Role
from botyard.definitions.catalog import CatalogEntry
from botyard.definitions.grants import Grants
from botyard.policy.binding import Bound
from botyard.policy.policies import policies_on
from botyard.policy.toolbox import Toolbox
from botyard.policy.verdicts import verdicts
from botyard.policy.workspaces import commands_reach
from botyard.tools import Catalog, Scope

Verb: TypeAlias = Literal["read", "change", "contact"]

_ACCESS = {
    "read_only": "read only",
    "edit_with_undo": "edits can be undone",
    "ask_before_edit": "each edit asks first",
}


@dataclass(frozen=True)
class Reach:
    """Either part is empty where there is none."""

    thing: str = ""
    """What a tool reads or changes."""
    contact: str = ""


@dataclass(frozen=True)
class Finding:
    agent: str
    can: Verb
    what: str
    tool: str
    condition: str = ""


def findings(scope: Scope, toolbox: Toolbox, catalog: Catalog) -> Iterator[Finding]:
    routes = [
        (each, "" if key in toolbox.offered else "through call_tool")
        for key, each in toolbox.reachable.items()
    ]
    routes += [(each.bound, "once added by request_tool") for each in toolbox.requestable.values()]
    # To an outside agent, it is not contained.
    routes += [
        (replace(bound, tool=replace(bound.tool, contained=False)), route)
        for bound, route in routes
        if bound.tool.id == "bot__message_bot"
    ]
    for bound, route in routes:
        reach = reach_of(bound, scope, catalog)
        for verb, asks in _verbs(bound, scope).items():
            condition = ", ".join(filter(None, [route, "asks first" if asks else ""]))
            if what := reach.contact if verb == "contact" else reach.thing:
                yield Finding(scope.agent_id, verb, what, bound.name, condition)
    for mount in (mount for mount, listing in toolbox.mounts.items() if listing.problem):
        reach = _of_server(mount.toolset, mount.entry, mount.grants)
        whats: dict[Verb, str] = {"read": reach.thing, "change": reach.thing, "contact": reach.contact}
        for verb in (verb for verb, what in whats.items() if what):
            yield Finding(
                scope.agent_id, verb, whats[verb], mount.name, "not running, so its tools are unknown"
            )


def _verbs(bound: Bound, scope: Scope) -> dict[Verb, bool]:
    """What the tool may do at all, and whether every call that does so asks."""
    asks: dict[Verb, bool] = {}
    for action, verdict in zip(bound.tool.classes().items(), verdicts(bound.tool, scope), strict=True):
        required = any(each.kind == "required" for _, each in policies_on(bound.tool, [action], scope))
        verbs: list[Verb] = ["read" if action[1] == "read" else "change", "contact"]
        if verdict != "deny" and not (required and scope.role is Role.GUEST):
            asks |= {verb: asks.get(verb, True) and (required or verdict == "ask") for verb in verbs}
    return asks


def reach_of(bound: Bound, scope: Scope, catalog: Catalog) -> Reach:
    tool, binding = bound.tool, bound.binding
    if entry := catalog.entries.get(tool.toolset):
        if entry.python:
            return Reach(f"anything, as {_code(entry.python)} is trusted code")
        return _of_server(tool.toolset, entry, binding)
    match tool.toolset, tool.name:
        case "web", "web_search":
            return Reach("web search results", f"the search provider {binding.search.provider}")
        case "web", _:
            return Reach(f"what is on {_hosts(binding)}", _hosts(binding))
        case "bot", "browser":
            return Reach(f"what is on {_hosts(binding)}, signed in with the bot's logins", _hosts(binding))
        case "bot", "code":
            return _on_machines(scope, "the coding agent's directories", "what the coding agent may reach")
        case "work", "local_agent":
            return _on_machines(scope, "whatever the declared actions do")
        case "bot", "schedule":
            return Reach("the bot's schedules")
        case "trigger", _:
            return Reach("the bot's triggers and subscriptions")
        case "workspace_ext", "subscribe_to_trigger":
            return Reach("the payloads of the bot's triggers")
        case "bot", "message_bot":
            return _of_contacts(scope, inside=tool.contained)
        case "system", "switch_to_agent":
            return Reach(contact=f"the agents {', '.join(scope.handoff_targets)}")
        case "system", "escalate" if scope.bot.escalate:
            return Reach(contact=f"the people in {_code(scope.bot.escalate.to)}")
        case "workspace_ext", "invoke_graph" if scope.bot.graphs:
            return Reach(contact="the agents in the bot's graphs, which have tools of their own")
        case "system", "invoke_agent":
            return Reach(contact=f"the agents {', '.join(scope.colleagues)}")
        case "system", name if name.startswith(("resource_", "toolset_")):
            return Reach("the definitions of the bots that the speaker owns")
        case "memory", "memory":
            return Reach("the notes of this person or room, and those of the whole bot")
        case "memory", "knowledge":
            folders = ", ".join(_code(each.folder) for each in scope.bot.knowledge.values())
            return Reach(
                f"the bot's knowledge base{f', with what is in {folders}' if folders else ''}",
                "what its web_fetch may" if binding.hosts is None else _hosts(binding),
            )
        case "search", "search_collections":
            return Reach("the bot's knowledge base")
        case "memory", _:
            return Reach("earlier conversations with this person or in this room")
        case "workspaces", "start_session":
            agents = ", ".join(scope.bot.roster)
            return Reach("workspaces, through sessions", f"the agents {agents}, with their session tools")
        case "workspaces", "list_sessions" | "logs" | "cancel_session" | "delete_session":
            return Reach("the speaker's sessions, or for an owner everybody's")
        case "work", "platform_action":
            return Reach(contact="the speaker's own client, which decides what it does")
        case "messages", "message_send":
            return Reach(contact="the people in the chats that the speaker may see")
        case "messages", _:
            return Reach("this room's chats or, in a direct chat, all that the speaker may see")
        case "tasks", _:
            return Reach("the speaker's own tasks and timers")
        case "skills", _:
            return Reach("the bot's skills")
        case "workspace", "exec" | "git":
            return Reach(*commands_reach(scope.bot))
        case "workspace", _:
            return Reach("the files of the session's workspace")
        case "workspaces", name if name.startswith(("provider_", "template_")):
            return Reach("the bot's workspace providers and templates")
        case "workspaces", name if name.endswith(("_file", "_workspace", "_workspaces")):
            return Reach("the workspaces of this person or room")
        case "harness", name:
            hosts = "any git host" if name == "fetch" else ""
            return Reach("the yard's harnesses, which bring bots and code", hosts)
        case "files", _:
            own = "the bot's" if binding.workspace == "bot" else "this conversation's"
            return Reach(_folder(binding) or f"{own} virtual files")
    return Reach()


def _of_server(toolset_id: str, entry: CatalogEntry, grants: Grants) -> Reach:
    if entry.mcp and entry.mcp.url:
        host = _code(urlsplit(entry.mcp.url).hostname or "")
        return Reach(f"what the server at {host} gives access to", host)
    if entry.mcp and not grants.confines:
        return Reach(
            f"anything on this machine, as {toolset_id} runs with no sandbox", "any host, private ones too"
        )
    any_if_allowed = entry.mcp and grants.ask_first and grants.hosts is None
    hosts = _hosts(grants) if grants.hosts or any_if_allowed else ""
    things = [
        _folder(grants),
        hosts and f"what is on {hosts}",
        "its private storage" if entry.storage else "",
    ]
    return Reach(" and ".join(filter(None, things)), hosts)


def _of_contacts(scope: Scope, *, inside: bool) -> Reach:
    contacts, outside = scope.bot.contacts, scope.bot.a2a.agents
    if inside:
        names = ", ".join(each for each in contacts if each not in outside)
        return Reach(contact=names and f"the bots {names}, which have tools of their own")
    names = ", ".join(f"{each} at {_code(outside[each].host)}" for each in contacts if each in outside)
    return Reach(contact=names and f"the outside agents {names}")


def _on_machines(scope: Scope, thing: str, contact: str = "") -> Reach:
    usable = (
        _code(name)
        for name, machine in scope.bot.machines.items()
        if machine.is_on and (scope.role is Role.OWNER or machine.allow)
    )
    if not (names := ", ".join(usable)):
        return Reach()
    whom = "" if scope.role is Role.OWNER else ", only for those in its `allow`"
    return Reach(f"{thing} on the machine {names}{whom}", contact and f"{contact} from {names}{whom}")


def _folder(grants: Grants) -> str:
    return f"the folder {_code(grants.folder)} ({_ACCESS[grants.access]})" if grants.folder else ""


def _hosts(grants: Grants) -> str:
    listed = ["*"] if grants.hosts is None else grants.hosts
    named = ", ".join("any public host" if host == "*" else _code(host) for host in listed) or "no host"
    return f"{named} (each host must first be allowed)" if grants.ask_first else named


def _code(text: str) -> str:
    return f"`{text}`"


def as_markdown(agent: str, found: list[Finding]) -> str:
    lines = [f"**{agent}**"]
    for verb in ("read", "change", "contact"):
        tools: dict[str, dict[str, list[str]]] = {}
        for each in (each for each in found if each.can == verb):
            tools.setdefault(each.what, {}).setdefault(each.condition, []).append(_code(each.tool))
        lines += ["", f"It can {verb}{':' if tools else ' nothing outside the conversation.'}"]
        for what, by_condition in tools.items():
            ways = (
                f"{', '.join(names)} ({when})".removesuffix(" ()") for when, names in by_condition.items()
            )
            lines.append(f"- {what}: {'; '.join(ways)}")
    return "\n".join(lines)
