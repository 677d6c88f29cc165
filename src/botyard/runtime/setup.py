from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from zoneinfo import ZoneInfo

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import A2A, API, Actor, Role, Surface
from botyard.definitions.bots import BotSpec
from botyard.definitions.models import ModelSpec
from botyard.models.contract import Model, ModelSource
from botyard.policy.roles import owns, role_of
from botyard.policy.toolbox import Toolbox, toolbox_for
from botyard.runtime.facilities import Facilities
from botyard.runtime.servers import Servers
from botyard.store import Transaction
from botyard.store.records import Conversation, Input
from botyard.tools import Catalog, Mount, Scope
from botyard.tools.context import Workplace

MOST_TOOLBOXES = 1000
"""Each fence and set of picks has its own. The oldest makes way."""


@dataclass(frozen=True)
class Setup:
    """One good version of the yard's files. A turn keeps the version that it began with."""

    bots: Mapping[str, BotSpec]
    """The default bot comes first."""
    catalog: Catalog
    models: ModelSource
    servers: Servers
    rego: Mapping[str, str]
    """The text of each file that a policy names."""
    latest: Callable[[], "Setup"] | None = None
    """The version that is in force by now."""
    _toolboxes: dict[Hashable, tuple[int, Toolbox]] = field(default_factory=dict, init=False)

    @property
    def default(self) -> BotSpec:
        return next(iter(self.bots.values()))

    def bot(self, bot_id: str | None) -> BotSpec:
        """The bot that a person named, or the default one."""
        if bot_id is not None and bot_id not in self.bots:
            raise BotyardError(f"There is no bot '{bot_id}'. {suggest(bot_id, self.bots)}")
        return self.bots[bot_id] if bot_id else self.default

    def model(self, scope: Scope, instead: Sequence[ModelSpec] = ()) -> Model:
        return self.models.get(instead or scope.agent.model)

    def toolbox(self, scope: Scope) -> Toolbox:
        key: tuple[object, ...] = (
            type(scope),
            scope.bot.id,
            scope.agent_id,
            scope.surface,
            scope.role,
            scope.kind,
            scope.picks,
            scope.fence,
            scope.own_workplace and (scope.own_workplace.sandboxed, scope.own_workplace.repository),
            *scope.run_permissions.items(),
        )
        version, toolbox = self._toolboxes.get(key, (None, None))
        if toolbox is None or (toolbox.mounts and version != self.servers.version):
            toolbox = toolbox_for(scope, self.catalog, self.servers.listing)
            if len(self._toolboxes) >= MOST_TOOLBOXES:
                del self._toolboxes[next(iter(self._toolboxes))]
            self._toolboxes[key] = (self.servers.version, toolbox)
        return toolbox

    def is_ready(self, scope: Scope) -> bool:
        """Whether the scope's toolbox is as full as it can be."""
        return not self.catalog.served or self.servers.are_ready(self.toolbox(scope).mounts)

    async def ready(self, scope: Scope, facilities: Facilities) -> Toolbox:
        """The scope's toolbox, once the servers that it needs have had their chance to start."""
        if not self.is_ready(scope):
            await self.servers.ready(self._still_granted(scope), facilities)
        return self.toolbox(scope)

    def _still_granted(self, scope: Scope) -> Collection[Mount]:
        """A turn that began before a reload must not start a server with settings that are gone."""
        latest = self.latest() if self.latest else self
        bot = latest.bots.get(scope.bot.id)
        if bot is None or scope.agent_id not in bot.roster:
            return ()
        return self.toolbox(scope).mounts.keys() & latest.toolbox(replace(scope, bot=bot)).mounts

    def mounts(self) -> set[Mount]:
        """All that the files could need."""
        scopes = (
            Scope(bot, agent, Surface.CHAT, Role.OWNER) for bot in self.bots.values() for agent in bot.roster
        )
        return {mount for scope in scopes if self.catalog.served for mount in self.toolbox(scope).mounts}

    def scope_in(self, conversation: Conversation, role: Role) -> Scope:
        """Outside a turn. The bot must exist."""
        bot = self.bots[conversation.bot]
        agent = conversation.agent if conversation.agent in bot.roster else bot.id
        return Scope(
            bot,
            agent,
            conversation.surface,
            role,
            conversation.kind,
            picks=conversation.picks,
            fence=conversation.fence,
        )

    def owns(self, principal: str, bot_id: str) -> bool:
        return owns(principal, self.bots.get(bot_id, self.default), self.default.owners)

    def role(self, tx: Transaction, actor: Actor, bot_id: str) -> Role | None:
        if bot_id not in self.bots:
            return None
        bot, who = self.bots[bot_id], {"bot": bot_id, "principal": actor.principal}
        role = role_of(actor, bot, self.default.owners, paired=False)
        if role is not Role.OWNER and tx.blocks.count(**who):
            return None
        if role in (None, Role.GUEST) and tx.pairings.count(**who, approved=True):
            return role_of(actor, bot, self.default.owners, paired=True)
        return role

    def scope(
        self, tx: Transaction, turn: Input, conversation: Conversation, access: Self | None = None
    ) -> Scope | None:
        """A turn's rights as they are now, or None if its principal or its bot is gone.

        `access` is a later version of the files, which says who is still admitted.
        """
        access = access or self
        principal, bot = turn.actor.principal, self.bots.get(conversation.bot)
        role = access.role(tx, turn.actor, conversation.home)
        if role is None or bot is None:
            return None
        if role is Role.OWNER and not access.owns(principal, bot.id):
            role = Role.MEMBER  # Owning one bot gives no more than membership of those that it messages.
        if role is Role.OWNER and (turn.actor.token_id or conversation.channel in (API, A2A)):
            role = Role.MEMBER  # A token must not get the manager tools by asking an agent.
        own_run = (
            bot.unattended(tx.budgets.get(turn.budget_id).file_schedule)
            if principal == Actor.of_bot(bot.id).principal
            else None
        )
        return Scope(
            bot,
            conversation.agent,
            conversation.surface,
            role,
            conversation.kind,
            own_zone(tx, principal),
            own_run.permissions if own_run else {},
            conversation.picks,
            conversation.fence,
            own_workplace=self._workplace(tx, conversation),
        )

    def _workplace(self, tx: Transaction, conversation: Conversation) -> Workplace | None:
        found = tx.workspaces.first(id=conversation.workspace_id) if conversation.workspace_id else None
        if found is None or found.deleted:
            return None
        bot = self.bots.get(found.bot)
        return Workplace(bot.workspaces.all_providers.get(found.provider) if bot else None, found.repository)

    def contact_cards(self, bot: BotSpec) -> dict[str, str]:
        """What to tell a model about each of a bot's contacts."""
        groups = {name: f"A group of {', '.join(each.members)}" for name, each in self.default.groups.items()}
        outside = {
            name: f"(outside the yard) {each.description}".strip() for name, each in bot.a2a.agents.items()
        }
        others = groups | outside
        return {name: others.get(name) or self.bots[name].description for name in bot.contacts}


def own_zone(tx: Transaction, principal: str) -> ZoneInfo | None:
    person = tx.people.first(id=principal)
    return ZoneInfo(person.timezone) if person else None
