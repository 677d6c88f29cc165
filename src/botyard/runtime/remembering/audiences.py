"""Which stored things a turn may see, and which it may change."""

from dataclasses import dataclass
from typing import Self

from botyard.common.words import Actor, Audience, Role
from botyard.runtime.contexts import CallContext
from botyard.runtime.setup import Setup
from botyard.store.records import Conversation
from botyard.tools import ToolError

_A_PERSON = Audience.person("")


@dataclass(frozen=True)
class Viewer:
    """A principal in a conversation."""

    bot: str
    principal: str
    role: Role
    here: str | None
    """The conversation's audience. None for a run that one person has sent into another's direct chat."""
    may_share: bool
    """Whether it may write for the whole bot."""

    @classmethod
    def of(cls, context: CallContext) -> Self:
        return cls.at(context.setup, context.conversation, context.principal, context.role)

    @classmethod
    def at(cls, setup: Setup, conversation: Conversation, principal: str, role: Role) -> Self:
        bot, audience = conversation.bot, conversation.audience
        host = audience.removeprefix(_A_PERSON) if audience.startswith(_A_PERSON) else None
        intrudes = host not in (None, principal) and not Actor(principal, "").is_bot
        # A run that is shown what one person keeps private can publish it only if they could.
        own_run = principal == Actor.of_bot(bot).principal and (host is None or setup.owns(host, bot))
        return cls(bot, principal, role, None if intrudes else audience, role is Role.OWNER or own_run)

    @property
    def everyone(self) -> str:
        return Audience.bot(self.bot)

    @property
    def visible(self) -> tuple[str, ...]:
        """The audiences whose things may enter its prompts, the widest first."""
        return (self.everyone, self.here) if self.here else (self.everyone,)

    @property
    def in_private(self) -> bool:
        return self.here is not None and self.here.startswith(_A_PERSON)

    def may_be_shown(self, audience: str) -> bool:
        """Of what its principal may see: in their own direct chat all, elsewhere what belongs there."""
        return self.here in (audience, Audience.person(self.principal))

    def may_change(self, audience: str, author: str) -> bool:
        if audience == self.everyone:
            return self.may_share
        has_the_say = self.in_private or self.role is Role.OWNER
        return author == self.principal or (audience == self.here and has_the_say)

    def audience_to_write(self, *, shared: bool, otherwise: str) -> str:
        """`otherwise` tells the model how to keep the thing to this chat."""
        if shared and not self.may_share:
            raise ToolError(
                f"Only an owner or the bot's own schedule can write for the whole bot. {otherwise}"
            )
        if shared:
            return self.everyone
        if self.here is None:
            raise ToolError("This run posts in another person's direct chat, so it can keep nothing there.")
        return self.here
