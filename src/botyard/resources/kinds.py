"""The kinds of resource. One that a bot file can hold needs only an entry here."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions import Definitions
from botyard.definitions.pasted import BLOCKS
from botyard.store import Transaction
from botyard.store.shelf import named_credentials

Keys: TypeAlias = tuple[str, ...]

USE_THE_SHELL = (
    "A secret typed into a chat stays in its history, so change any that was. "
    "The operator can store one with `botyard credential set NAME`, and ${NAME} then stands for it."
)


@dataclass(frozen=True)
class Place:
    """A mapping or list of resources in a bot file."""

    path: str
    """Its keys, with `*` for any name. Empty for the bot itself."""
    naming: str = "NAME"
    """A resource's name. Each word in capitals stands for a `*`, and the last for its own key or id."""

    @property
    def keys(self) -> Keys:
        return tuple(self.path.split(".")) if self.path else ()

    def name(self, at: Keys, own: str) -> str:
        parts = iter([*(key for key, wanted in zip(at, self.keys, strict=True) if wanted == "*"), own])
        return re.sub("[A-Z]+", lambda _: next(parts), self.naming)

    def locate(self, name: str) -> tuple[Keys, str] | None:
        if not (match := re.fullmatch(re.sub("[A-Z]+", lambda _: r"(\S+?)", self.naming), name)):
            return None
        parts = iter(match.groups())
        return tuple(next(parts) if key == "*" else key for key in self.keys), next(parts)


@dataclass(frozen=True)
class Kind:
    name: str
    places: tuple[Place, ...] = ()
    """A new one goes in the first whose naming it fits."""
    yard_wide: bool = False
    """It belongs to no bot, and only the yard's owners manage it."""
    versioned: bool = False
    replaces_default: bool = False
    """An agent that lists none has some by default, which a first one would silently take away."""
    users: Callable[[Definitions, str], Iterable[str]] = lambda definitions, name: ()
    """What keeps one from being deleted."""

    def locate(self, name: str) -> tuple[Keys, str]:
        """The keys that lead to a resource of this name, and its own."""
        for place in self.places:
            if (found := place.locate(name)) and not self.is_place((*found[0], found[1])):
                return found
        forms = " or ".join(dict.fromkeys(place.naming for place in self.places))
        raise BotyardError(f"'{name}' cannot name a {self.name}. Write {forms}, with no spaces.")

    def is_place(self, at: Keys) -> bool:
        return any(place.keys == at for place in self.places)


@dataclass(frozen=True, kw_only=True)
class Kept(Kind):
    """A kind that no file holds, and that cannot be written here."""

    rows: Callable[[Transaction, str], dict[str, dict[str, Any]]]
    """A bot's, by name."""
    why_not: str
    remove: Callable[[Transaction, str], None] | None = None


def _agents_with(definitions: Definitions, toolset: str) -> Iterable[str]:
    for bot_id, file in definitions.bots.items():
        for agent_id, agent in file.spec.roster.items():
            if toolset in (*(binding.id for binding in agent.toolsets or ()), *agent.discover):
                yield bot_id if agent_id == bot_id else f"{bot_id}'s agent {agent_id}"


def _credentials(tx: Transaction, _: str) -> dict[str, dict[str, Any]]:
    return {
        each.name: {"updated": each.updated_at.replace(microsecond=0)}
        for each in named_credentials(tx.credentials)
    }


def _sessions(tx: Transaction, bot: str) -> dict[str, dict[str, Any]]:
    """Without their results, which have an audience."""
    sessions = sorted(tx.conversations.find(kind="session", bot=bot), key=lambda each: each.created_at)
    return {
        each.id: {"agent": each.agent, "status": each.status, "started": each.created_at} for each in sessions
    }


def _of_agents(key: str) -> tuple[Place, ...]:
    return Place(f"agents.*.{key}", "AGENT/NAME"), Place(key)


BOT = Kind("bot", (Place(""),))
CATEGORY = Kind("category", (Place("categories"),))
KINDS = {
    kind.name: kind
    for kind in (
        BOT,
        Kind("agent", (Place("agents"),)),
        Kind("binding", _of_agents("toolsets"), replaces_default=True),
        Kind("policy", _of_agents("policies")),
        Kind("channel", (Place("channels"),)),
        Kind("schedule", (Place("schedules"),)),
        Kind("machine", (Place("machines"),)),
        Kind("trigger", (Place("triggers"),)),
        Kind("subscription", (Place("subscriptions"),)),
        Kind(
            "principal", (Place("owners", "owner/PRINCIPAL"), Place("channels.*.allow", "member/CHANNEL:ID"))
        ),
        CATEGORY,
        Kind("graph", (Place("graphs"),)),
        Kind("provider", (Place("workspaces.providers"),)),
        Kind("template", (Place("workspaces.templates"),)),
        Kind(
            "toolset",
            tuple(map(Place, ("catalog", *BLOCKS, f"catalog.{BLOCKS[0]}"))),
            yard_wide=True,
            versioned=True,
            users=_agents_with,
        ),
        Kept(
            "credential",
            yard_wide=True,
            rows=_credentials,
            why_not=USE_THE_SHELL,
            remove=lambda tx, name: tx.credentials.delete(name=name),
        ),
        Kept("session", rows=_sessions, why_not="`botyard session` starts and cancels sessions."),
    )
}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise BotyardError(f"There is no kind '{name}'. {suggest(name, KINDS)}")
    return KINDS[name]
