"""What the owner of one bot may change in it. Any field not named here is for the yard's owners."""

import re
from collections.abc import Collection, Iterator

from botyard.common.errors import BotyardError
from botyard.definitions.agents import Binding
from botyard.definitions.bots import BotSpec
from botyard.definitions.grants import Grants
from botyard.policy.binding import Binder
from botyard.resources.values import Leaf
from botyard.tools import Catalog

_OPEN = {
    "": "instructions description timezone owners approvals guests schedules triggers subscriptions "
    "graphs members categories allowed_tools discover handoffs operations posture permissions limits",
    "model.": "name context_window max_tokens temperature timeout_s vision",
    "toolsets.": "id tools aliases priority workspace",
    "policies.": "approval judge timeout_s",
    "channels.": "allow allow_bots pairing",
    "workspaces.providers.": "description keep_for",
    "workspaces.templates.": "description provider files",
}
_OPEN_FIELDS = tuple(f"{holder}{key}." for holder, keys in _OPEN.items() for key in keys.split())
_EVERY_TOOL = "*"
_BUILT_IN_WITH_HOSTS = ("web", "bot")


def only_the_yards_owners(what: str) -> BotyardError:
    return BotyardError(f"Only the yard's owners may {what}. Nothing was changed.")


def check_fields(before: Collection[Leaf], after: Collection[Leaf]) -> None:
    """Taking a setting away counts too: without its `hosts` or `base_url`, a secret would go elsewhere."""
    everything = {*before, *after}
    for leaf in sorted(set(before) ^ set(after), key=lambda leaf: leaf.path):
        added, field = leaf in after, re.sub(r"^(agents\.)?(policies\.(?=model))?", "", leaf.field)
        if added and "${" in leaf.text.replace("$${", ""):
            raise only_the_yards_owners("write a ${NAME} reference")
        if field == "toolsets.hosts" and _is_plain_binding(leaf, everything):
            if added and leaf.text and not leaf.text.startswith("*"):
                raise only_the_yards_owners(
                    f"name a host exactly, which admits a private one. You may write *.{leaf.text}"
                )
        elif field == "toolsets.ask_first" and _is_plain_binding(leaf, everything):
            continue  # On a server it decides whether there is a sandbox, and whether that has a network.
        elif (field, leaf.text) == ("workspaces.templates.git", "init"):
            continue
        elif added and field == "model.name" and leaf.text.startswith("local:"):
            raise only_the_yards_owners("choose a model that runs on this machine")
        elif not f"{field}.".startswith(_OPEN_FIELDS) and (field, leaf.text) != ("toolsets", ""):
            raise only_the_yards_owners(f"change '{field}'")


def check_reach(before: BotSpec, after: BotSpec, catalog: Catalog) -> None:
    """A bot's owner could add any other catalog tool by approving `request_tool`."""
    had = set(_ways(before, catalog))
    for toolset, tool, grants in _ways(after, catalog):
        if had.isdisjoint([(toolset, tool, grants), (toolset, _EVERY_TOOL, grants)]):
            for each in catalog.entries.keys() & {toolset, *catalog.parts(toolset)}:
                rule = catalog.entries[each].add
                if "never" in (rule.default, *rule.tools.values()):
                    raise only_the_yards_owners(f"give a bot '{each}', as the catalog says `add: never`")


def _is_plain_binding(grant: Leaf, everything: Collection[Leaf]) -> bool:
    """Whether the binding with this grant is of a built-in toolset, and holds no secret."""
    binding = grant.path[: -1 if grant.path[-1] in Grants.model_fields else -2]
    own = [leaf for leaf in everything if leaf.path[: len(binding)] == binding]
    built_in = any(leaf.path == (*binding, "id") and leaf.text in _BUILT_IN_WITH_HOSTS for leaf in own)
    return built_in and not any(leaf.is_secret for leaf in own)


def _ways(bot: BotSpec, catalog: Catalog) -> Iterator[tuple[str, str, str]]:
    """Each toolset that an agent reaches, with which of its tools and under what grants."""
    for agent in bot.roster.values():
        bindings = [*(agent.toolsets or ()), *(Binding(id=each) for each in agent.discover)]
        if agent.toolsets is None:
            bindings += [each.binding for each in Binder(bot.id, agent, catalog).bound()]
            servers = ((catalog.server_of(name), name) for name in agent.allowed_tools or ())
            bindings += [Binding(id=server, tools=[name]) for server, name in servers if server]
        for binding in bindings:
            grants = binding.model_dump_json(include=set(Grants.model_fields))
            yield from ((binding.id, tool, grants) for tool in binding.tools or [_EVERY_TOOL])
