"""Tools that park a session. The policy keeps this whole toolset off chats."""

from datetime import timedelta

from botyard.runtime.contexts import AtomicContext
from botyard.runtime.step import PARKED, Outcome
from botyard.tools import Toolset
from botyard.toolsets.parameters import Seconds

toolset = Toolset()


@toolset.tool(permission="read")
def sleep(context: AtomicContext, seconds: Seconds) -> Outcome:
    """Pause the session. It costs nothing meanwhile, and may last for days."""
    context.step.open_wait("sleep", context.call, timedelta(seconds=seconds))
    return PARKED
