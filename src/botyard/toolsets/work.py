"""Tools for getting a task done."""

from botyard.runtime.contexts import AtomicContext
from botyard.runtime.endings import conclude
from botyard.runtime.step import Outcome
from botyard.tools import Scope, Toolset

toolset = Toolset()


def _has_no_task(scope: Scope) -> str | None:
    return (
        None if scope.kind in ("session", "child") else "it ends a session or sub-agent, and this is a chat"
    )


@toolset.tool(permission="read", withheld=_has_no_task)
def task_complete(context: AtomicContext, result: str) -> Outcome:
    """Finish your task, and hand over its result."""
    conclude(context.step, result)
    return Outcome("The result has been handed over.", then="end_turn")
