from collections.abc import Mapping
from dataclasses import dataclass

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import Actor, Role
from botyard.definitions.bots import BotSpec
from botyard.models.contract import Model, ModelSource
from botyard.policy.roles import owns, role_of
from botyard.store import Transaction
from botyard.store.records import Conversation
from botyard.tools import AnyTool, Catalog, Scope, all_tools


@dataclass(frozen=True)
class Setup:
    """One good version of the yard's files. A turn keeps the version that it began with."""

    bots: Mapping[str, BotSpec]
    """The default bot comes first."""
    catalog: Catalog
    models: ModelSource

    @property
    def default(self) -> BotSpec:
        return next(iter(self.bots.values()))

    def bot(self, bot_id: str | None) -> BotSpec:
        """The bot that a person named, or the default one."""
        if bot_id is not None and bot_id not in self.bots:
            raise BotyardError(f"There is no bot '{bot_id}'. {suggest(bot_id, self.bots)}")
        return self.bots[bot_id] if bot_id else self.default

    def model(self, scope: Scope) -> Model:
        return self.models.get(scope.agent.model)

    def tool(self, tool_id: str) -> AnyTool | None:
        return next((tool for tool in all_tools(self.catalog) if tool.id == tool_id), None)

    def owns(self, principal: str, bot_id: str) -> bool:
        return owns(principal, self.bots.get(bot_id, self.default), self.default.owners)

    def role(self, tx: Transaction, actor: Actor, bot_id: str) -> Role | None:
        if bot_id not in self.bots:
            return None
        paired = tx.pairings.first(bot=bot_id, principal=actor.principal, approved=True) is not None
        return role_of(actor, self.bots[bot_id], self.default.owners, paired=paired)

    def scope(self, tx: Transaction, actor: Actor, conversation: Conversation) -> Scope | None:
        """The actor's rights in a conversation as they are now, or None if they or the bot are gone."""
        role = self.role(tx, actor, conversation.home)
        if role is None or conversation.bot not in self.bots:
            return None
        if role is Role.OWNER and not self.owns(actor.principal, conversation.bot):
            role = Role.MEMBER  # Owning one bot gives no more than membership of those that it messages.
        return Scope(
            self.bots[conversation.bot], conversation.agent, conversation.surface, role, conversation.kind
        )
