"""Tools for getting a task done."""

from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from botyard.runtime import actions
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.endings import conclude
from botyard.runtime.step import Outcome
from botyard.tools import Scope, Toolset
from botyard.toolsets.parameters import Seconds, Text

toolset = Toolset()


def _has_no_task(scope: Scope) -> str | None:
    return (
        None if scope.kind in ("session", "child") else "it ends a session or sub-agent, and this is a chat"
    )


@toolset.tool(permission="read", withheld=_has_no_task)
def task_complete(context: AtomicContext, result: str) -> Outcome:
    """Finish your task, and hand over its result."""
    conclude(context.step, result, for_good=True)
    return Outcome("The result has been handed over.", then="end_turn")


@toolset.tool
def platform_action(
    context: AtomicContext,
    action: Annotated[Text, Field(max_length=100)],
    arguments: dict[str, Any] | None = None,
    timeout_s: Seconds = 3600,
) -> Outcome:
    """Have the person's own app do one of its actions, and wait for the result."""
    return actions.request(context.step, context.call, action, arguments or {}, timedelta(seconds=timeout_s))
