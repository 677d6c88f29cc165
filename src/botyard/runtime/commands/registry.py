"""How in-chat commands are declared, recognised and permitted."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeAlias

from botyard.channel import MenuItem
from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import Actor, Origin, Role
from botyard.definitions.bots import BotSpec
from botyard.runtime.inbox import enqueue
from botyard.runtime.outbox import post
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Conversation, Input
from botyard.tools import Scope


@dataclass(frozen=True)
class Speaker:
    """An admitted person in a chat, inside one transaction."""

    tx: Transaction
    setup: Setup
    chat: Conversation
    actor: Actor
    role: Role
    budget_id: str
    turn: Input | None = None
    """For a command that waited for its turn, its input."""

    @property
    def bot(self) -> BotSpec:
        return self.setup.bots[self.chat.bot]

    @property
    def scope(self) -> Scope:
        return self.setup.scope_in(self.chat, self.role)

    def tell(self, text: str) -> None:
        post(self.tx, self.chat.address, text, self.budget_id)

    @contextmanager
    def told_of_refusals(self) -> Iterator[None]:
        try:
            with self.tx.savepoint():
                yield
        except BotyardError as refusal:
            self.tell(str(refusal))

    @property
    def controls_chat(self) -> bool:
        return (
            self.chat.direct
            or self.chat.started_by in (None, self.actor.principal)
            or self.role is Role.OWNER
        )

    def check_controls_chat(self) -> None:
        if not self.controls_chat:
            raise BotyardError("Only whoever began this chat, or an owner, can do that here.")


Handler: TypeAlias = Callable[[Speaker, str], str | None]


@dataclass(frozen=True)
class Command:
    usage: str
    summary: str
    handler: Handler
    in_turn: bool
    """It takes its place among the chat's messages, and does not overtake them."""
    least_role: Role
    shows_tools: bool
    """It waits for its turn if that is what it takes to have the servers started."""

    def permits(self, speaker: Speaker) -> bool:
        granted = {name.lstrip("/") for name in speaker.bot.guests.commands}
        role = (
            Role.MEMBER if speaker.role is Role.GUEST and self.usage.split()[0] in granted else speaker.role
        )
        return self.least_role in (Role.GUEST, role) or role is Role.OWNER


@dataclass(frozen=True)
class Typed:
    name: str
    arguments: str


COMMANDS: dict[str, Command] = {}
_ALIASES = {"start": "help"}  # Some platforms send /start when a person opens the chat.


def command(
    usage: str, *, in_turn: bool = False, least_role: Role = Role.GUEST, shows_tools: bool = False
) -> Callable[[Handler], Handler]:
    """Declare a command. Its docstring is its line in /help, and what it returns is the reply."""

    def declare(handler: Handler) -> Handler:
        COMMANDS[usage.split()[0]] = Command(
            usage, handler.__doc__ or "", handler, in_turn, least_role, shows_tools
        )
        return handler

    return declare


def menu() -> list[MenuItem]:
    return [MenuItem(name, each.summary, each.usage.partition(" ")[2]) for name, each in COMMANDS.items()]


def parse(text: str) -> Typed | None:
    """None for ordinary text, which may well begin with a slash: "/tmp is full"."""
    match = re.fullmatch(r"/(\w+)(?:\s+(.*))?", text.strip(), re.DOTALL)
    if match is None:
        return None
    name, arguments = match[1].lower(), match[2] or ""
    name = _ALIASES.get(name, name)
    return Typed(name, arguments) if not arguments or get_close_matches(name, COMMANDS, cutoff=0.75) else None


def receive(speaker: Speaker, typed: Typed) -> None:
    known = COMMANDS.get(typed.name)
    if known and (known.in_turn or (known.shows_tools and not speaker.setup.is_ready(speaker.scope))):
        enqueue(
            speaker.tx,
            speaker.chat,
            Origin.PERSON,
            speaker.actor,
            speaker.budget_id,
            typed.arguments,
            command=typed.name,
        )
    else:
        _run(speaker, typed)


def run_in_turn(step: Step) -> None:
    tx, taken = step.tx, step.input
    role = step.setup.role(tx, taken.actor, step.conversation.bot) or Role.GUEST
    speaker = Speaker(tx, step.setup, step.conversation, taken.actor, role, taken.budget_id, taken)
    _run(speaker, Typed(taken.command or "", taken.text))
    if not tx.calls.first(conversation_id=step.conversation.id, state="pending"):
        step.end_turn()


def _run(speaker: Speaker, typed: Typed) -> None:
    with speaker.told_of_refusals():
        if typed.name not in COMMANDS:
            raise BotyardError(f"There is no command /{typed.name}. {suggest(typed.name, COMMANDS)}")
        if not COMMANDS[typed.name].permits(speaker):
            raise BotyardError(f"{speaker.role.title()}s cannot use /{typed.name}.")
        if reply := COMMANDS[typed.name].handler(speaker, typed.arguments):
            speaker.tell(reply)
