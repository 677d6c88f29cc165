"""The one rule for which conversations a principal may see, and so which messages and events."""

from dataclasses import dataclass, field, replace
from typing import Self

from botyard.common.words import Actor, Audience, Role
from botyard.runtime.addresses import DIRECT
from botyard.runtime.contexts import CallContext
from botyard.runtime.principals import Identity
from botyard.runtime.remembering.audiences import Viewer
from botyard.store import Transaction
from botyard.store.records import Conversation


@dataclass(frozen=True)
class Sight:
    """What a principal may see of one bot. It must not outlive its transaction.

    - Their own direct chats, and nobody else's, even for an owner.
    - The chats of each room in which the bot has heard them. An owner sees every room's.
    - The sessions, children and scheduled runs that they began. A room never saw their prompts.
    """

    tx: Transaction
    viewer: Viewer
    _heard_in: dict[str, bool] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, tx: Transaction, who: Identity) -> Self:
        """For what is shown to the principal alone."""
        here = Audience.person(who.principal)
        return cls(tx, Viewer(who.bot, who.principal, who.role, here, who.role is Role.OWNER))

    @classmethod
    def in_call(cls, tx: Transaction, context: CallContext) -> Self:
        """For a tool's result, which everybody in the calling conversation may come to read.

        A bot that another has messaged shows none of its chats, as it has not admitted the principal itself.
        """
        viewer = Viewer.of(context)
        return cls(tx, viewer if context.conversation.home == context.bot else replace(viewer, here=None))

    def find(self, conversation_id: str) -> Conversation | None:
        """None alike for one that does not exist and one that is hidden."""
        conversation = self.tx.conversations.first(id=conversation_id)
        return conversation if conversation and self.sees(conversation) else None

    def chats(self) -> list[Conversation]:
        """The newest first. It reads many rows, so call it in `Store.scan`."""
        found = filter(self.sees, self.tx.conversations.find(home=self.viewer.bot, kind="chat"))
        return sorted(found, key=lambda chat: (chat.created_at, chat.id), reverse=True)

    def sees(self, conversation: Conversation) -> bool:
        if conversation.home != self.viewer.bot or not self.viewer.may_be_shown(conversation.audience):
            return False
        return self._is_in(conversation) if conversation.kind == "chat" else self._began(conversation)

    def _is_in(self, chat: Conversation) -> bool:
        principal = self.viewer.principal
        if chat.audience == self.viewer.here:
            return True
        if chat.direct:
            return False
        if chat.room.startswith(DIRECT):  # The bot wrote first, and has had no answer.
            return f"{chat.channel}:{chat.room.removeprefix(DIRECT)}" == principal
        # A private thread has an audience of its own.
        if self.viewer.role is Role.OWNER and chat.audience == Audience.room(chat.channel, chat.room):
            return True
        if chat.audience not in self._heard_in:
            heard = self.tx.conversations.last_heard(principal, home=chat.home, audience=chat.audience)
            self._heard_in[chat.audience] = heard is not None
        return self._heard_in[chat.audience]

    def _began(self, conversation: Conversation) -> bool:
        first = None if conversation.started_by else self.tx.inputs.first(conversation_id=conversation.id)
        beginner = first.actor.principal if first else conversation.started_by
        is_the_bots_own = beginner == Actor.of_bot(self.viewer.bot).principal and not conversation.direct
        return beginner == self.viewer.principal or (is_the_bots_own and self.viewer.role is Role.OWNER)
