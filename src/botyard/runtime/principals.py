"""From a principal's name to who that is, for a caller whom no channel has vouched for."""

from dataclasses import dataclass, replace

from botyard.common.errors import BotyardError
from botyard.common.words import API, LOCAL, OPERATOR, Actor, Audience, Role
from botyard.runtime.setup import Setup
from botyard.store import Transaction


class UnknownPrincipal(BotyardError):
    """It does not say whether they are unknown, blocked or no longer admitted."""


@dataclass(frozen=True)
class Identity:
    """It holds for one call. Ask again for the next, as access can be taken away."""

    bot: str
    actor: Actor
    role: Role

    @property
    def principal(self) -> str:
        return self.actor.principal


def identify(tx: Transaction, setup: Setup, bot_id: str, principal: str, token_id: str = "") -> Identity:
    """Raises `UnknownPrincipal`. It may read many rows, so call it in `Store.scan`."""
    actor = _actor(tx, setup, bot_id, principal)
    if actor is None or (role := setup.role(tx, actor, bot_id)) is None:
        raise UnknownPrincipal(
            f"That principal has no access to {bot_id}. Use `local`, or CHANNEL:ID for somebody whom the bot "
            "admits. To admit a script, add `api:NAME` to `members` or `owners` in the bot's file."
        )
    return Identity(bot_id, replace(actor, token_id=token_id), role)


def _actor(tx: Transaction, setup: Setup, bot_id: str, principal: str) -> Actor | None:
    """As they are in their direct chat, which is where a direct call acts."""
    channel, _, name = principal.partition(":")
    if principal == LOCAL:
        return OPERATOR
    if channel == "bot":
        return Actor.of_bot(name) if name in setup.bots else None
    unheard = Actor(principal, name)
    if channel == API:
        return unheard
    if heard := tx.conversations.last_heard(principal, home=bot_id, audience=Audience.person(principal)):
        return heard
    # `allow` also holds "*" and groups such as room:C01, which are nobody's id.
    is_an_id = name not in ("", "*") and ":" not in name
    if is_an_id and setup.role(tx, unheard, bot_id) in (Role.OWNER, Role.MEMBER):
        return unheard
    in_a_room = tx.conversations.last_heard(principal, home=bot_id)
    return replace(in_a_room, groups=()) if in_a_room else None  # A room's groups admit only there.
