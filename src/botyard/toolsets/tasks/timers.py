"""The tools for timers, which are the principal's one-off schedules."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from botyard.common.durations import parse_duration
from botyard.common.timing import Timing, parse_moment
from botyard.definitions.schedules import Interval
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.schedules.creating import add
from botyard.runtime.schedules.managing import held_by
from botyard.runtime.schedules.schedule import Schedule
from botyard.tools import Toolset
from botyard.tools.errors import InvalidArguments, Refusal
from botyard.toolsets.parameters import Text

Words = Annotated[Text, Field(max_length=4000)]

toolset = Toolset()


@toolset.tool(contained=True, guests={"": True})
def timer_set(
    context: AtomicContext,
    text: Words | None = None,
    prompt: Words | None = None,
    after: Interval | None = None,
    at: str | None = None,
) -> dict[str, Any]:
    """Set a one-off timer. Give text or prompt, and after or at.

    Args:
        text: A message to post as it is.
        prompt: A task for the agent at that time.
        after: Like 90s or 2h.
        at: Local ISO time, or HH:MM.
    """
    if (text is None) == (prompt is None):
        raise Refusal("invalid_arguments", "Give exactly one of `text` and `prompt`.", "text")
    timing = Timing("at", _moment(context, after, at).isoformat(), context.scope.zone, context.step.tx.now)
    timer, _ = add(context.step, context.scope, timing, "text" if text else "prompt", text or prompt or "")
    return _described(timer)


@toolset.tool(permission="read")
def timer_list(context: AtomicContext) -> dict[str, Any]:
    """List this person's timers that have yet to fire."""
    return {"timers": [_described(each) for each in _shown_here(context)]}


@toolset.tool(permission="delete", contained=True, guests={"": True})
def timer_cancel(context: AtomicContext, id: str) -> dict[str, Any]:
    """Cancel a timer."""
    timer = next((each for each in _shown_here(context) if each.name == id.lower()), None)
    if timer is None:
        raise Refusal("not_found", "You have no timer with that id here. timer_list shows yours.", "id")
    timer.disarm(context.step.tx, "deleted")
    return _described(timer) | {"state": "cancelled"}


def _moment(context: AtomicContext, after: str | None, at: str | None) -> datetime:
    now = context.step.tx.now
    if bool(after) == bool(at):
        raise Refusal("invalid_arguments", "Give exactly one of `after` and `at`.", "after")
    if after:
        return now + parse_duration(after)
    try:
        moment = parse_moment(at or "", context.scope.zone, now)
    except ValueError as error:
        raise InvalidArguments(f"at: {error}", [["at"]]) from None
    if moment <= now:
        raise Refusal("invalid_arguments", "That time is past. get_datetime tells the time.", "at")
    return moment


def _shown_here(context: AtomicContext) -> list[Schedule]:
    viewer = Viewer.of(context)
    return [
        each
        for each in held_by(context.step.tx, context.bot)
        if each.owner == context.principal
        and not (each.is_recurring or each.trigger.in_file)
        and viewer.may_be_shown(each.subscription.audience)
    ]


def _described(timer: Schedule) -> dict[str, Any]:
    return {
        "id": timer.name,
        "at": timer.trigger.value,
        "text" if timer.subscription.action == "text" else "prompt": timer.subscription.text,
        "state": timer.trigger.state,
    }
