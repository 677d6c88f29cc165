"""The one way that a tool is called: resolve, validate, decide, record, run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from pydantic_core import to_json

from botyard.common.clock import Clock
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.common.words import PermissionClass, Verdict
from botyard.policy.toolbox import Bound, Toolbox, toolbox_for
from botyard.policy.verdicts import gravest, strictest, verdicts
from botyard.runtime import approvals
from botyard.runtime.setup import Setup
from botyard.runtime.step import Outcome, Step
from botyard.store.records import Call, Conversation, Input
from botyard.tools import AnyTool, Arguments, Scope, ToolContext, ToolError, UnknownTool, find_tool

T = TypeVar("T")
LONGEST_RESULT = 50_000

log = get_logger(__name__)


@dataclass(frozen=True, kw_only=True)
class CallContext(ToolContext):
    """What built-in tools are told besides."""

    scope: Scope
    toolbox: Toolbox


@dataclass(frozen=True, kw_only=True)
class AtomicContext(CallContext):
    """A tool that takes this runs in the transaction that stores its result, so exactly once."""

    step: Step
    call: Call


@dataclass(frozen=True)
class Forward:
    """What a forwarding tool returns: the call to make in its place."""

    to: Bound
    arguments: str


class Caller(Protocol):
    """The turn that makes a call."""

    setup: Setup
    clock: Clock
    conversation: Conversation
    input: Input
    scope: Scope

    def commit(self, change: Callable[[Step], T]) -> Awaitable[T]: ...


@dataclass(frozen=True)
class Plan:
    """A call that has been resolved, validated and not refused."""

    tool: AnyTool
    arguments: Arguments
    context: CallContext
    verdict: Verdict

    @property
    def permission(self) -> PermissionClass:
        return gravest(self.tool.classes(self.arguments).values())

    @property
    def atomic(self) -> bool:
        return self.tool.signature.context_type is AtomicContext


def plan_call(caller: Caller, call: Call) -> Plan:
    """Raises `ToolError` for a call that must not run."""
    # A call that was approved late may belong to an agent that has since handed the chat on.
    scope = replace(caller.scope, agent_id=call.agent)
    if call.agent not in scope.bot.roster:
        raise ToolError(f"The agent '{call.agent}' no longer exists, so its call did not run.")
    toolbox = toolbox_for(scope, caller.setup.catalog)
    try:
        tool = find_tool(call.name, (each.tool for each in toolbox.offered.values()))
    except UnknownTool as error:
        raise ToolError(str(error)) from None

    target, verdict = Forward(toolbox.offered[tool.id], call.arguments), strictest(["allow"])
    while True:
        tool = target.to.tool
        arguments = tool.signature.validate(target.arguments)
        verdict = strictest([verdict, *verdicts(tool, scope, arguments)])
        if verdict == "deny":
            raise ToolError(
                f"Denied: {tool.id} may not do this for {caller.input.actor.principal}. It did not run."
            )
        context = _context(caller, call, scope, toolbox, target.to)
        if not tool.forwards:
            return Plan(tool, arguments, context, verdict)
        target = tool.apply(context, arguments)


def only_reads(caller: Caller, call: Call) -> bool:
    try:
        plan = plan_call(caller, call)
    except Exception:
        return False
    return plan.permission == "read" and plan.verdict == "allow" and not plan.atomic


async def call_tool(caller: Caller, call: Call) -> None:
    """Whatever goes wrong with the call becomes its result. Only a failure of the store is raised."""
    try:
        plan = plan_call(caller, call)
    except Exception as error:
        outcome = _failure(call, error)
        return await caller.commit(lambda step: step.settle(call, outcome))

    if await caller.commit(lambda step: _record(step, call, plan)):
        outcome = await _run(call, plan)
        await caller.commit(lambda step: _finish(step, call, plan, outcome))
    return None


def _record(step: Step, call: Call, plan: Plan) -> bool:
    """Say whether the tool is still to be run, having noted that it may be."""
    if (
        plan.verdict == "ask"
        and not call.approved
        and not approvals.always_approved(step, plan.tool, plan.arguments)
    ):
        step.settle(call, approvals.request(step, call, plan.tool, plan.arguments))
        return False
    step.tx.calls.update(call, state="running", permission=plan.permission)
    step.tx.emit("call.started", step.conversation, call=call.id, tool=plan.tool.id)
    if not plan.atomic:
        return True
    try:
        with step.tx.savepoint():
            context = AtomicContext(**vars(plan.context), step=step, call=call)
            outcome = _outcome(plan.tool.apply(context, plan.arguments))
    except ToolError as error:
        outcome = _failure(call, error)
    step.settle(call, outcome)
    return False


async def _run(call: Call, plan: Plan) -> Outcome:
    limit = asyncio.timeout(plan.tool.timeout_s)
    try:
        async with limit:
            return _outcome(await plan.tool.run(plan.context, plan.arguments))
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        return _failure(call, error)  # Something that the tool awaited was cancelled, not the turn.
    except (Exception, SystemExit) as error:
        if not limit.expired():
            return _failure(call, error)
        doubt = "" if plan.permission == "read" else " Outcome unknown: it may still take effect."
        return Outcome(f"Timed out after {plan.tool.timeout_s:g} s.{doubt}", is_error=True)


def _finish(step: Step, call: Call, plan: Plan, outcome: Outcome) -> None:
    if plan.tool.outside_content:
        step.tx.budgets.update_all({"id": step.input.budget_id}, outside_content=True)
    step.settle(call, outcome)


def _outcome(value: Any) -> Outcome:
    if isinstance(value, Outcome):
        return value
    text = (
        "Done."
        if value is None
        else value
        if isinstance(value, str)
        else to_json(value, fallback=str).decode()
    )
    return Outcome(_shortened(text) or "(empty)")


def _failure(call: Call, error: BaseException) -> Outcome:
    if isinstance(error, ToolError):
        return Outcome(_shortened(str(error)), is_error=True)
    log.warning("The tool %s raised an exception", call.name, exc_info=error)
    return Outcome(_shortened(f"The tool failed with {type(error).__name__}: {error}"), is_error=True)


def _shortened(text: str) -> str:
    text = redact(text)  # First, so that the cut cannot leave half a secret.
    if len(text) <= LONGEST_RESULT:
        return text
    return f"{text[:LONGEST_RESULT]}\n[Cut off: {len(text) - LONGEST_RESULT:,} more characters.]"


def _context(caller: Caller, call: Call, scope: Scope, toolbox: Toolbox, bound: Bound) -> CallContext:
    return CallContext(
        bot=scope.bot.id,
        agent=scope.agent_id,
        principal=caller.input.actor.principal,
        role=scope.role,
        surface=scope.surface,
        conversation_id=call.conversation_id,
        call_id=f"{call.conversation_id}-{call.id}",
        now=caller.clock.now().astimezone(scope.bot.zone),
        credentials={name: secret.get_secret_value() for name, secret in bound.binding.credentials.items()},
        scope=scope,
        toolbox=toolbox,
    )
