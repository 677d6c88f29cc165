"""Whether a principal may manage a target at all. `rights` has which fields they may change."""

from dataclasses import dataclass
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL
from botyard.policy.roles import owns
from botyard.resources.kinds import BOT, Kept, Kind, kind_named
from botyard.resources.rights import only_the_yards_owners
from botyard.resources.secrecy import refuse_literals
from botyard.resources.values import as_written, of_one, shape_at
from botyard.resources.view import Checked


@dataclass(frozen=True)
class Target:
    """Who asks, and about what."""

    principal: str
    bot: str
    kind: str
    name: str = ""


@dataclass(frozen=True)
class Access:
    """A target that its principal may manage."""

    loaded: Checked
    kind: Kind
    bot: str | None
    """None for a kind that the whole yard shares."""
    owns_yard: bool


def access_to(target: Target, loaded: Checked) -> Access:
    """Give it the files as they are now, so that removing an owner takes effect at once."""
    kind = kind_named(target.kind)
    bot = (target.name or target.bot) if kind is BOT else target.bot
    own, owns_yard = loaded.definitions.bots.get(bot), owns_the_yard(target.principal, loaded)
    if not owns_yard and kind.yard_wide:
        raise only_the_yards_owners(f"manage a {kind.name}")
    if not owns_yard and not (own and owns(target.principal, own.spec, ())):
        raise only_the_yards_owners("manage a bot that is not their own")
    return Access(loaded, kind, None if kind.yard_wide else bot, owns_yard)


def access_to_write(target: Target, loaded: Checked, fields: dict[str, Any] | None) -> Access:
    access = access_to(target, loaded)
    if isinstance(kind := access.kind, Kept):
        if fields is not None or kind.remove is None:
            raise BotyardError(f"A {kind.name} cannot be written here. {kind.why_not}")
    elif fields is not None:
        at, own = kind.locate(target.name)
        shape = shape_at(loaded.definitions.shape, *at, *([own] if at else []))
        refuse_literals(as_written(fields), of_one(shape))
    return access


def owns_the_yard(principal: str, loaded: Checked) -> bool:
    default = loaded.definitions.default
    return principal == LOCAL or bool(default and owns(principal, default.spec, ()))
