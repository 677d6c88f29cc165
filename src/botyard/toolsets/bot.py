"""What a saved bot can do beyond answering: wake later, and write to other bots."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from botyard.common.durations import parse_duration
from botyard.common.names import suggest
from botyard.common.timing import CatchUp, Timing, parse_moment
from botyard.common.words import PermissionClass
from botyard.definitions.fields import Zone
from botyard.definitions.schedules import Cron, Interval
from botyard.runtime import messaging
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.errands import rows as errands
from botyard.runtime.finish import Finish
from botyard.runtime.schedules.creating import create
from botyard.runtime.schedules.managing import Manager
from botyard.runtime.step import Outcome, Step
from botyard.tools import AnyTool, Arguments, ToolError, Toolset
from botyard.tools.signature import FunctionSignature
from botyard.toolsets import browser
from botyard.toolsets.parameters import Seconds, Text

toolset = Toolset(browser.toolset)

_SCHEDULE_ACTIONS: dict[str, PermissionClass] = {
    "create": "write",
    "list": "read",
    "pause": "write",
    "resume": "write",
    "delete": "delete",
    "run_now": "write",
    "wake": "write",
}


@toolset.tool(
    actions=_SCHEDULE_ACTIONS,
    contained=True,
    guests=dict.fromkeys(_SCHEDULE_ACTIONS, True),
    lasting=lambda arguments: (
        arguments["action"] == "create" and bool(arguments["cron"] or arguments["every"])
    ),
)
def schedule(
    context: AtomicContext,
    action: Literal["create", "list", "pause", "resume", "delete", "run_now", "wake"],
    id: str | None = None,
    prompt: Text | None = None,
    text: Text | None = None,
    cron: Cron | None = None,
    every: Interval | None = None,
    at: str | None = None,
    after: Interval | None = None,
    timezone: Zone | None = None,
    to: str | None = None,
    catch_up: CatchUp = "one",
) -> str:
    """Set reminders and recurring jobs. create takes prompt or text, and one of cron, every, at, after.
    wake takes prompt, and at or after, and returns to this conversation once. The others take id.

    Args:
        prompt: A task for you at that time. With create, you will not see this conversation.
        text: A message to post as it is. Best for a plain reminder.
        every: Like 10m, 2h or 1d.
        at: Local ISO time, or HH:MM.
        after: Like 90s or 2h.
        to: CHANNEL:ROOM. Default: this chat.
        catch_up: Which missed firings to run.
    """
    step = context.step
    manager = Manager(step.tx, step.setup, context.bot, context.principal)
    if action == "list":
        return manager.listing(context.conversation)
    if action not in ("create", "wake"):
        if id is None:
            raise ToolError(f"{action} needs the schedule's id. The action list shows them.")
        if action == "run_now" and step.tx.budgets.get(step.input.budget_id).follow_ups is not None:
            raise ToolError("A scheduled run cannot start another.")
        return manager.apply(action, id)

    timing = _timing(context, cron, every, at, after, ZoneInfo(timezone) if timezone else context.scope.zone)
    if action == "wake":
        if not prompt or text or to or timing.kind != "at":
            raise ToolError("wake takes only a prompt, and at or after.")
        return create(step, context.scope, timing, "wake", prompt)
    if (prompt is None) == (text is None):
        raise ToolError("Give exactly one of prompt and text.")
    return create(
        step,
        context.scope,
        timing,
        "text" if text else "prompt",
        text or prompt or "",
        to=to,
        catch_up=catch_up,
    )


def _timing(
    context: AtomicContext,
    cron: str | None,
    every: str | None,
    at: str | None,
    after: str | None,
    zone: ZoneInfo,
) -> Timing:
    now = context.step.tx.now
    if sum(map(bool, (cron, every, at, after))) != 1:
        raise ToolError("Give exactly one of cron, every, at and after.")
    if cron or every:
        return Timing("cron" if cron else "every", cron or every or "", zone, now)
    try:
        moment = parse_moment(at, zone, now) if at else now + parse_duration(after or "")
    except ValueError as error:
        raise ToolError(str(error)) from None
    return Timing("at", moment.isoformat(), zone, now)


def _contact(to: str) -> str:
    return to.removeprefix("@").removeprefix("bot:")


async def _message_outside(
    context: CallContext, to: str, text: str, wait: bool = False, timeout_s: float = 300
) -> Finish:
    def begin(step: Step) -> Outcome:
        call = step.tx.calls.get(int(context.call_id.rpartition("-")[2]))
        return errands.begin(step, call, _contact(to), text, timedelta(seconds=timeout_s) if wait else None)

    return Finish(begin)


_OUTSIDE_SIGNATURE = FunctionSignature(_message_outside)


async def _host_of_contact(context: CallContext, arguments: Arguments) -> list[str]:
    return [context.scope.bot.a2a.agents[_contact(arguments["to"])].host]


def _by_receiver(tool: AnyTool, context: CallContext, arguments: Arguments) -> AnyTool:
    """A message to an outside agent leaves the yard."""
    if _contact(arguments["to"]) not in context.scope.bot.a2a.agents.keys() & context.scope.bot.contacts:
        return tool
    return replace(
        tool,
        function=_message_outside,
        signature=_OUTSIDE_SIGNATURE,
        contained=False,
        outside_content=True,
        hosts_of=_host_of_contact,
    )


@toolset.tool(
    permission="send",
    contained=True,
    as_called=_by_receiver,
    withheld=lambda scope: None if scope.bot.contacts else "the bot has no contacts",
)
def message_bot(
    context: AtomicContext, to: str, text: Text, wait: bool = False, timeout_s: Seconds = 300
) -> Outcome:
    """Write to a contact: a bot, group or agent. It remembers your earlier messages from this conversation.

    Args:
        text: In a group, @name picks who answers.
        wait: Get the reply as this call's result. Otherwise it arrives later as a message.
    """
    contacts = context.scope.bot.contacts
    if (to := _contact(to)) not in contacts:
        raise ToolError(f"'{to}' is not one of your contacts. {suggest(to, contacts)}")
    return messaging.message(
        context.step, context.call, to, text, timedelta(seconds=timeout_s) if wait else None
    )
