"""What a bot file may say about triggers and subscriptions."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from botyard.common.templates import check_expression, check_template
from botyard.common.words import Verdict
from botyard.definitions.fields import Id, Matching, Room, Secret, Spec, Zone
from botyard.definitions.schedules import Cron, Interval

NAMES = ("payload", "headers", "trigger", "fired_at")
"""What the filters and templates of a firing may use."""
ACTIONS = ("text", "prompt", "session", "graph")
LARGEST_BODY = 1024 * 1024


def _template(written: Any) -> Any:
    check_template(written, NAMES)
    return written


def _expression(written: str) -> str:
    check_expression(written, NAMES)
    return written


Template: TypeAlias = Annotated[str, Field(min_length=1), AfterValidator(_template)]
Expression: TypeAlias = Annotated[str, AfterValidator(_expression)]


class WebhookSpec(Spec):
    secret: Secret
    """What the sender signs with, or its token. Write `${NAME}`."""
    auth: Literal["hmac", "bearer"] = "hmac"
    header: Annotated[str, Matching(r"[A-Za-z0-9_-]+", "is not a header's name")] | None = None
    """Where the proof is. Default: X-Hub-Signature-256, or Authorization for `bearer`."""
    prefix: str | None = None
    """What comes before the proof. Default: `sha256=` or `Bearer `, and nothing in a header of your own."""
    algorithm: Literal["sha256", "sha512", "sha1"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    delivery_id: Expression | None = None
    """What tells a repeat, such as `payload.id`. Default: the usual headers."""
    max_bytes: int = Field(256 * 1024, ge=1, le=LARGEST_BODY)
    per_minute: PositiveInt = 60
    """The most deliveries that are accepted in any minute."""

    @property
    def is_on(self) -> bool:
        return bool(self.secret.get_secret_value().strip())


class Action(Spec):
    """What a firing sets off. A trigger may hold one, and each subscription does."""

    id: Id
    enabled: bool = True
    description: str = ""
    filter: Expression | None = None
    """A Jinja condition on `payload` and `headers`. A firing that fails it is passed over."""
    text: Template | None = None
    """Posted with no model. Like the next two, a Jinja template."""
    prompt: Template | None = None
    """What the agent is asked. Its reply is posted."""
    session: Template | None = None
    """The task of a new session. Its result is posted."""
    graph: Id | None = None
    """A graph to run. Its output is posted."""
    inputs: Annotated[dict[str, Any], AfterValidator(_template)] | None = None
    """The graph's. Default: the payload's fields."""
    template: Id | None = None
    """The workspace template of the session."""
    to: Room | None = None
    """`CHANNEL:ROOM`, `CHANNEL:ROOM/THREAD` or `CHANNEL:@PERSON`. Default: the first owner."""
    thread_key: Template | None = None
    """Firings for which this template gives the same text share a thread."""
    overlap: Literal["queue", "skip", "parallel"] | None = None
    """While an earlier run goes on. Default: `skip` for a cron, otherwise `queue`."""
    agent: Id | None = None
    permissions: dict[str, Verdict] = {}
    """For these runs, going before the agent's."""

    @property
    def does(self) -> str | None:
        return next((name for name in ACTIONS if getattr(self, name)), None)

    @model_validator(mode="after")
    def _settings_fit_the_action(self) -> Self:
        if sum(getattr(self, name) is not None for name in ACTIONS) > 1:
            raise ValueError(
                "takes one of 'text', 'prompt', 'session' and 'graph'. Add a subscription for more"
            )
        for key, action in (("inputs", "graph"), ("template", "session")):
            if getattr(self, key) is not None and self.does != action:
                raise ValueError(f"takes '{key}' only with '{action}'")
        if self.thread_key and self.overlap == "parallel":
            raise ValueError("cannot be 'parallel' with a thread_key. Different keys run side by side anyway")
        return self


class TriggerSpec(Action):
    """When something happens and, if it is only one thing, what."""

    webhook: WebhookSpec | None = None
    """`{secret: "${NAME}"}`, with `auth: bearer` for a token in place of GitHub's signature."""
    cron: Cron | None = None
    """Minute, hour, day, month and weekday."""
    delay: Interval | None = None
    """Once, this long after the yard first sees it, such as `10m`."""
    timezone: Zone | None = None
    """Default: the bot's."""
    listeners: Literal["owners", "members"] = "owners"
    """Whose sessions may wait for it, and so read its payloads."""

    @model_validator(mode="after")
    def _has_one_cause(self) -> Self:
        if [self.webhook, self.cron, self.delay].count(None) != 2:
            raise ValueError("needs exactly one of 'webhook', 'cron' and 'delay'")
        return self


class SubscriptionSpec(Action):
    trigger: Id
    """The id of one of this bot's triggers."""

    @model_validator(mode="after")
    def _has_an_action(self) -> Self:
        if self.does is None:
            raise ValueError("needs one of 'text', 'prompt', 'session' and 'graph'")
        return self
