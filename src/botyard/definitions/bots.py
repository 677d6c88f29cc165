"""What a bot file may say."""

from datetime import timedelta
from functools import cached_property
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt
from tzlocal import get_localzone

from botyard.common.words import Verdict
from botyard.definitions.a2a import A2ASpec
from botyard.definitions.agents import AgentSpec
from botyard.definitions.catalog import CatalogEntry
from botyard.definitions.categories import Category
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.fields import Duration, Id, Many, Matching, Principal, Room, Spec, Zone, short_for
from botyard.definitions.grants import Money
from botyard.definitions.graphs import GraphSpec
from botyard.definitions.knowledge import CollectionSpec
from botyard.definitions.machines import MachineSpec
from botyard.definitions.policies import added
from botyard.definitions.schedules import ScheduleSpec
from botyard.definitions.search import SearchSpec
from botyard.definitions.triggers import Action, SubscriptionSpec, TriggerSpec
from botyard.definitions.voice import VoiceSpec
from botyard.definitions.workspaces import WorkspacesSpec

_ORIGIN = Matching(r"https?://[^/?#@\s]+/?", "is not like https://bots.example.com, with no path")


class ApprovalRule(Spec):
    by: Many[Principal] = []
    """Who may approve besides the owners."""
    room: Room | None = Field(None, alias="in")
    """Where to ask, as `CHANNEL:ROOM`."""
    own_requests: bool = True
    """Whether an approver may approve a request of their own."""
    expire_after: Duration = timedelta(hours=24)
    """An unanswered request is denied after this long."""


class Approvals(ApprovalRule):
    tools: dict[str, ApprovalRule] = {}
    """What differs for a class, tool or `tool.action`."""


class Guests(Spec):
    permissions: dict[str, Verdict] = {}
    """What guests may do besides reading, by class, tool or `tool.action`."""
    commands: Many[str] = []
    """Commands that guests may use besides the basic ones, such as `tool` and `agent`."""
    schedules: NonNegativeInt = 3
    """Schedules that each guest may hold."""
    min_interval: Duration = timedelta(hours=1)
    """The least time between two firings of a guest's schedule."""


class Escalate(Spec):
    to: Room
    """Where to ask for a person, as `CHANNEL:ROOM`."""
    mention: Annotated[str, Matching(r"[\w-]+", "is not a person's id on that channel")] | None = None
    """The id of somebody to notify there."""
    per_person: PositiveInt = 3
    """The most escalations in an hour for one person."""
    per_hour: PositiveInt = 30
    """The most in an hour for everybody."""


class Group(Spec):
    members: Many[Id] = Field(min_length=1)
    """Bots, in the order in which they speak."""
    rounds: PositiveInt = 3
    """The most rounds that one message can start."""


class Http(Spec):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8700, ge=0, le=65535)
    """0 is any free one."""
    url: Annotated[str, _ORIGIN] | None = None
    """The address by which others reach this port, as through a proxy. Printed links use it."""

    @property
    def address(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return (self.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}").rstrip("/")


def _at_least_a_day(kept_for: timedelta) -> timedelta:
    """90m is a likelier slip for three months than a wish."""
    if kept_for < timedelta(days=1):
        raise ValueError("it must be at least 1d. Write it in days or weeks, like 90d.")
    return kept_for


class YardSpec(Spec):
    database: str = "sqlite:///.botyard/botyard.db"
    """A SQLite file on a local disk, relative to the yard's folder, or `postgresql://…`."""
    http: Http = Http()
    """Where the yard listens: the console, the API, A2A, webhooks and machines."""
    public: Http | None = None
    """A second port, with only webhooks, machines and A2A on it, for you to expose."""
    turns_at_once: PositiveInt = 200
    """More than this wait for a place."""
    money: Money = Money()
    """What counts as a payment, which every posture asks about."""
    search: SearchSpec = SearchSpec()
    """The index by which tools are selected and things are found."""
    drain: Duration = timedelta(seconds=20)
    """How long running turns get to finish after SIGTERM."""
    retention: Annotated[Duration, AfterValidator(_at_least_a_day)] | None = None
    """Finished turns and sessions are deleted once they are this old. Without it, they are kept."""


class BotSpec(AgentSpec):
    id: Id
    """Default: the file's name."""
    renamed_from: Id | None = None
    """The bot's earlier id, whose data it takes over."""
    timezone: Zone | None = None
    """Default: the machine's."""
    owners: Many[Principal] = []
    """People with every right over this bot, as `CHANNEL:ID`."""
    members: Many[Principal] = []
    """Members besides those that the channels admit: scripts and outside agents, as `api:NAME`."""
    approvals: Approvals = Approvals()
    """Who may approve a call that asks, and where."""
    escalate: Annotated[Escalate, short_for("to")] | None = None
    """Where a chat is handed to a person."""
    while_busy: Literal["join", "queue"] = "join"
    """Whether a person's further messages join the turn that is working for them, or wait for their own."""
    voice: Annotated[VoiceSpec, short_for("model")] = VoiceSpec()
    """What transcribes voice notes."""
    guests: Guests = Guests()
    """What people whom only `allow: ["*"]` admits may do."""
    agents: dict[Id, AgentSpec] = {}
    """More agents. Each inherits the model, posture, permissions, policies and limits."""
    channels: dict[str, ChannelSettings] = {}
    """The platforms that the bot is on."""
    schedules: Many[ScheduleSpec] = []
    """Reminders and recurring jobs."""
    triggers: Many[TriggerSpec] = []
    """Delays, crons and webhooks, and what each sets off."""
    subscriptions: Many[SubscriptionSpec] = []
    """More things for a trigger to set off."""
    graphs: dict[Id, GraphSpec] = {}
    """Workflows that the bot's agents and triggers may run."""
    workspaces: WorkspacesSpec = WorkspacesSpec()
    """The providers and templates of the bot's workspaces."""
    machines: dict[Id, MachineSpec] = {}
    """The owners' machines that may join with `botyard connect`."""
    knowledge: dict[Id, Annotated[CollectionSpec, short_for("folder")]] = {}
    """Collections that the whole bot may read, each from a folder."""
    skills: Many[str] = []
    """Folders of skills, or single skills' folders, relative to the yard."""
    contacts: Many[Id] = []
    """The bots, groups and outside agents that `message_bot` may address."""
    a2a: A2ASpec = A2ASpec()
    """The bot's card for agents outside the yard, and those that it may write to."""
    groups: dict[Id, Annotated[Group, short_for("members")]] = {}
    """Groups of bots that discuss a message, in bot.yaml only."""
    catalog: dict[Id, CatalogEntry] = {}
    """Toolsets of your own, visible to the whole yard."""
    categories: dict[Id, Annotated[Category, short_for("members")]] = {}
    """Labels for groups of resources, by which `resource_list` filters."""
    yard: YardSpec = YardSpec()
    """The yard's settings, in bot.yaml only."""

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone) if self.timezone else get_localzone()

    @cached_property
    def roster(self) -> dict[str, AgentSpec]:
        """Every agent by id, the top one first, with what each inherits filled in."""
        return {self.id: self} | {name: self._inherit(agent) for name, agent in self.agents.items()}

    def schedule(self, schedule_id: str) -> ScheduleSpec | None:
        return next((each for each in self.schedules if each.id == schedule_id and each.enabled), None)

    def trigger(self, trigger_id: str) -> TriggerSpec | None:
        return next((each for each in self.triggers if each.id == trigger_id and each.enabled), None)

    def actions_of(self, trigger_id: str) -> list[Action]:
        """Its own action, if it has one, and then its subscriptions."""
        others = (each for each in self.subscriptions if each.trigger == trigger_id)
        return [each for each in (self.trigger(trigger_id), *others) if each and each.enabled and each.does]

    def unattended(self, name: str) -> ScheduleSpec | Action | None:
        """What a run follows from: a schedule or, written `trigger:ID`, a trigger or subscription."""
        actions = (*self.triggers, *self.subscriptions)
        found = next((each for each in actions if f"trigger:{each.id}" == name and each.enabled), None)
        return found or self.schedule(name)

    def is_on(self, channel: str) -> bool:
        return channel in self.channels and self.channels[channel].why_off() is None

    def _inherit(self, agent: AgentSpec) -> AgentSpec:
        inherited = {key: getattr(self, key) for key in {"model", "posture"} - agent.model_fields_set}
        inherited["permissions"] = self.permissions | agent.permissions
        inherited["policies"] = added(self.policies, agent.policies)
        inherited["limits"] = self.limits.model_copy(update=agent.limits.model_dump(exclude_unset=True))
        return agent.model_copy(update=inherited)
