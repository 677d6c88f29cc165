"""What a tool is told, and how it fails."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from botyard.common.errors import BotyardError
from botyard.common.words import Pick, Role, Surface, Verdict
from botyard.definitions.agents import AgentSpec
from botyard.definitions.bots import BotSpec
from botyard.definitions.workspaces import DEFAULT, ProviderSpec
from botyard.tools.storage import Storage


class ToolError(BotyardError):
    """Raise it in a tool to give the model a failure in your own words."""


@dataclass(frozen=True)
class Workplace:
    """What about a session's workspace decides which tools it has, and whether they ask."""

    provider: ProviderSpec | None
    """None once it has been removed from its bot's file."""
    repository: bool

    @property
    def sandboxed(self) -> bool:
        return self.provider is not None and self.provider.sandbox != "none"


@dataclass(frozen=True)
class Scope:
    """Where an agent is working, and for whom. It decides which tools the agent has."""

    bot: BotSpec
    agent_id: str
    surface: Surface
    role: Role
    kind: str = "chat"
    """The kind of conversation: chat, session, child or firing."""
    own_zone: ZoneInfo | None = None
    """The principal's, if they have set one."""
    run_permissions: Mapping[str, Verdict] = field(default_factory=dict)
    """A scheduled run's own, which go before the agent's."""
    picks: tuple[Pick, ...] = ()
    fence: tuple[str, ...] = ()
    """The conversation's, which applies besides the agent's."""
    own_workplace: Workplace | None = None

    @property
    def workplace(self) -> Workplace:
        """That of the conversation's workspace, or else of the one that it would be given."""
        if self.own_workplace:
            return self.own_workplace
        template = self.bot.workspaces.template(DEFAULT)
        return Workplace(self.bot.workspaces.all_providers.get(template.provider), bool(template.git))

    @property
    def zone(self) -> ZoneInfo:
        return self.own_zone or self.bot.zone

    @property
    def agent(self) -> AgentSpec:
        return self.bot.roster[self.agent_id]

    @property
    def colleagues(self) -> list[str]:
        return [agent_id for agent_id in self.bot.roster if agent_id != self.agent_id]

    @property
    def handoff_targets(self) -> list[str]:
        listed = self.agent.handoffs
        return [agent_id for agent_id in self.colleagues if listed is None or agent_id in listed]


@dataclass(frozen=True, kw_only=True)
class ToolContext:
    """Give a tool a parameter of this type to learn who is calling. The model does not see it."""

    bot: str
    agent: str
    principal: str
    role: Role
    surface: Surface
    conversation_id: str
    call_id: str
    """The same if the call is run again, so it can serve as an idempotency key."""
    now: datetime
    """In the local time zone."""
    credentials: Mapping[str, str]
    """From the binding's `credentials`."""
    storage: Storage = field(default_factory=Storage)
    """Private to the toolset, if its entry in the catalog says `storage: true`."""
