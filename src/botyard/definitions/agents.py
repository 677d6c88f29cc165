"""What a bot file may say about an agent."""

from datetime import timedelta
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from botyard.common.words import Posture, Verdict
from botyard.definitions.fields import Duration, Id, Many, Matching, Spec, short_for
from botyard.definitions.grants import Grants, Search, SiteSecret
from botyard.definitions.models import ModelSpec
from botyard.definitions.policies import Policies

Alias: TypeAlias = Annotated[
    str, Matching(r"(?!.*__)[A-Za-z0-9_-]{1,64}", "is not a tool's name: use A-Z a-z 0-9 - and single _")
]


class Binding(Grants):
    id: str
    """A toolset, built in or from the catalog, or `all` for every built-in one."""
    tools: Many[str] = []
    """Bind only these. Empty means every tool."""
    aliases: dict[str, Alias] = {}
    """For some of its tools, the name that the model sees."""
    priority: int = 0
    """Where two bindings have the same tool or alias, the higher wins, and then the later."""
    search: Annotated[Search, short_for("provider")] = Search()
    """For `web`: who answers `web_search`."""
    secrets: dict[Id, SiteSecret] = {}
    """For the browser: passwords that it can type by name, without the model seeing them."""
    workspace: Literal["conversation", "bot"] = "conversation"
    """For `files`: a folder for each conversation, or one that lasts across the bot's runs."""


class Limits(Spec):
    model_requests: PositiveInt = 50
    """Model requests that may follow from one message or firing, sub-agents included."""
    handoffs: NonNegativeInt = 4
    """Handoffs that may follow from one message."""
    bot_messages: NonNegativeInt = 8
    """Messages to other bots that may follow from one message."""
    graph_nodes: PositiveInt = 500
    """Runs of graph nodes that may follow from one message, or in one session."""
    session_model_requests: PositiveInt = 500
    """Model requests in one session."""
    sessions: NonNegativeInt = 4
    """Sessions that may follow from one message or firing, counting those that they start."""
    open_sessions: NonNegativeInt = 10
    """Sessions that one person, or the bot's own runs, may have open at once."""
    history: int = Field(400, ge=4)
    """The most messages of a chat that a model is shown. Past it, the older half is summarised."""
    message_chars: PositiveInt = 50_000
    """The longest message that a person may send."""
    messages_per_minute: PositiveInt = 30
    """For each sender."""
    queue_depth: PositiveInt = 100
    """Messages that may wait in one chat."""
    schedules: NonNegativeInt = 100
    """Schedules that the bot may hold, besides those in its file."""
    min_interval: Duration = timedelta(minutes=1)
    """The least time between two firings of a schedule."""
    wakes: NonNegativeInt = 20
    """The longest chain of scheduled runs in which each sets the next."""
    usd_per_day: NonNegativeFloat | None = None
    """Model requests stop once the bot has spent this much since its local midnight."""
    tokens_per_day: NonNegativeInt | None = None
    """Likewise, for tokens read and written."""
    usd_per_person: NonNegativeFloat | None = None
    """What one person may spend in a day. Owners and the bot's own runs are exempt."""
    tokens_per_person: NonNegativeInt | None = None
    """Likewise, for tokens."""
    model_retry: Duration = timedelta(minutes=1)
    """How long a provider's outage is retried before the person is told."""


class Operation(Spec):
    prompt: str
    """What the agent is asked. `{prompt}` stands for the caller's text, which otherwise follows it."""
    description: str = ""


class AgentSpec(Spec):
    instructions: str = Field(min_length=1)
    """What the agent is for and how it behaves."""
    description: str = ""
    """One line, by which people and other agents choose this one."""
    examples: Many[str] = []
    """Requests that it handles well. They are on its card, and searches match them."""
    model: Many[Annotated[ModelSpec, short_for("name")]] = Field([ModelSpec(name="auto")], min_length=1)
    """A model, or a list to fall back through. Default: `auto`."""
    toolsets: Many[Annotated[Binding, short_for("id")]] | None = None
    """Default: the tools that `allowed_tools` names or, without that, the core preset."""
    allowed_tools: Many[str] | None = None
    """A fence: no other tool is offered or reachable."""
    discover: Many[str] = ["misc"]
    """Toolsets that `call_tool` may reach although they are not offered. `*` is all of them."""
    handoffs: Many[Id] | None = None
    """The agents that this one may switch to. Default: all the bot's agents."""
    operations: dict[Id, Annotated[Operation, short_for("prompt")]] = {}
    """Named prompts that `invoke_agent` can ask for."""
    posture: Posture = "guarded"
    """Which classes of call run, ask first or are refused."""
    permissions: dict[str, Verdict] = {}
    """Overrides the posture by class, tool or `tool.action`."""
    policies: Policies = {}
    """Further checks on each call, by class, tool or `tool.action`: `required`, `rego` or `judge`."""
    limits: Limits = Limits()
    """Budgets, rates and spending caps."""
