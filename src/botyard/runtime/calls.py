"""The one way that a tool is called: resolve, validate, decide, record, run."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic_core import to_json

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.common.logs import get_logger
from botyard.common.observing import note, observed
from botyard.runtime import approvals, retrying
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.finish import Finish
from botyard.runtime.hurdles import Hurdle, is_callers_to_clear, next_hurdle
from botyard.runtime.planning import Caller, Plan, plan_call
from botyard.runtime.policies import rulings
from botyard.runtime.spilling import READ_FILE
from botyard.runtime.step import Outcome, Step
from botyard.store.records import Call, Ruling
from botyard.tools import ToolResult
from botyard.tools.errors import DeniedByPolicy, Refusal

log = get_logger(__name__)


@dataclass(frozen=True)
class Failure(Outcome):
    """It keeps its cause, which tells a script more than the text does."""

    is_error: bool = True
    cause: BaseException | None = None


async def only_reads(caller: Caller, call: Call) -> bool:
    try:
        plan = await plan_call(caller, call)
    except Exception:
        return False
    may_wait = plan.verdict != "allow" or plan.asks or plan.policies or plan.context.binding.ask_first
    return plan.permission == "read" and not (may_wait or plan.atomic or plan.tool.exclusive)


async def call_tool(caller: Caller, call: Call) -> None:
    """Whatever goes wrong with the call becomes its result. Only a failure of the store is raised."""
    # A name that a model made up must not become a label.
    with observed("tool_call", bot=caller.conversation.bot, call_id=call.id, tool="(unresolved)"):
        await _call_tool(caller, call)


async def _call_tool(caller: Caller, call: Call) -> None:
    try:
        plan = await plan_call(caller, call)
    except Exception as error:
        refusal = _failure(call, error)
        await caller.commit(lambda step: _refuse(step, call, refusal))
        return

    note(tool=plan.tool.id)
    objections = await rulings.objections(caller, call, plan)
    if await caller.commit(lambda step: _record(step, call, plan, objections)):
        outcome = await _run(call, plan)
        await caller.commit(lambda step: _finish(step, call, plan, outcome))


def _settle(step: Step, call: Call, outcome: Outcome) -> None:
    step.settle(call, outcome)
    note(outcome="waiting" if outcome.then == "wait" else "error" if outcome.is_error else "ok")


def _refuse(step: Step, call: Call, refusal: Outcome) -> None:
    step.tx.emit("call.refused", step.conversation, call=call.id)
    step.settle(call, refusal)
    note(outcome="refused")


def _record(step: Step, call: Call, plan: Plan, objections: list[Ruling]) -> bool:
    """Say whether the tool is still to be run, having noted that it may be."""
    if objections and objections[-1].verdict == "deny":
        _refuse(step, call, _failure(call, DeniedByPolicy(rulings.denial(objections[-1]))))
        return False
    if earlier := retrying.earlier_outcome(step, call, plan):
        _settle(step, call, earlier)
        return False
    if hurdle := next_hurdle(step, call, plan, objections):
        if not is_callers_to_clear(step, plan, hurdle):
            _settle(step, call, _ask(step, call, plan, hurdle))
            return False
        step.tx.calls.update(call, cleared=(*call.cleared, hurdle.key))
    decided = {"tool": plan.tool.id, "permission": plan.permission, "verdict": plan.verdict}
    step.tx.calls.update(call, state="running", started_at=step.tx.now, **decided)
    step.tx.emit("call.started", step.conversation, call=call.id, tool=plan.tool.id)
    if not plan.atomic:
        return True
    context = AtomicContext(**vars(plan.context), step=step, call=call)
    _settle(step, call, _atomically(step, call, lambda: plan.tool.apply(context, plan.arguments)))
    return False


def _ask(step: Step, call: Call, plan: Plan, hurdle: Hurdle) -> Outcome:
    if step.conversation.kind != "service":
        return approvals.request(step, call, plan, hurdle)
    advice = (
        "It reaches a host that has not been allowed yet. Allow that from a chat."
        if hurdle.kind == "host"
        else "Call it as somebody who may approve it, or allow it in the bot's `permissions` and `policies`."
    )
    why = f"{plan.tool.id} needs an approval, which a direct call cannot wait for. {advice}"
    return _failure(call, Refusal("approval_required", why))


def _atomically(step: Step, call: Call, change: Callable[[], Any]) -> Outcome:
    try:
        with step.tx.savepoint():
            return _outcome(change())
    except BotyardError as error:
        return _failure(call, error)


async def _run(call: Call, plan: Plan) -> Outcome | Finish | HostAwaited:
    limit = asyncio.timeout(plan.tool.timeout_s)
    try:
        async with limit:
            value = await plan.tool.run(plan.context, plan.arguments)
            return value if isinstance(value, Finish) else _outcome(value)
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        return _failure(call, error)  # Something that the tool awaited was cancelled, not the turn.
    except HostAwaited as awaited:
        return awaited
    except (Exception, SystemExit) as error:
        if not limit.expired():
            return _failure(call, error)
        doubt = "" if plan.permission == "read" else " Outcome unknown: it may still take effect."
        return Outcome(f"Timed out after {plan.tool.timeout_s:g} s.{doubt}", is_error=True)


def _finish(step: Step, call: Call, plan: Plan, outcome: Outcome | Finish | HostAwaited) -> None:
    if isinstance(outcome, Finish):
        outcome = _atomically(step, call, partial(outcome.change, step))
    elif isinstance(outcome, HostAwaited):
        outcome = _ask(step, call, plan, Hurdle("host", outcome.host, cut_short=plan.permission != "read"))
    elif plan.tool.id == READ_FILE:
        outcome = replace(outcome, offset=plan.arguments["offset"])
    if plan.tool.outside_content:
        mark_outside_content(step.tx, step.input.budget_id)
    _settle(step, call, outcome)


def _outcome(value: Any) -> Outcome:
    if isinstance(value, Outcome):
        return value
    text, images = (value.text, tuple(value.images)) if isinstance(value, ToolResult) else (value, ())
    return Outcome(_as_text(text) or ("(no text)" if images else "(empty)"), images=images)


def _as_text(value: Any) -> str:
    if value is None:
        return "Done."
    try:
        return value if isinstance(value, str) else to_json(value, fallback=str).decode()
    except ValueError:  # The tool did run, and to report a failure would invite a repeat.
        return repr(value)


def _failure(call: Call, error: BaseException) -> Outcome:
    if isinstance(error, BotyardError):
        return Failure(str(error), cause=error)
    log.warning("The tool %s raised an exception", call.name, exc_info=error)
    return Failure(f"The tool failed with {type(error).__name__}: {error}", cause=error)
