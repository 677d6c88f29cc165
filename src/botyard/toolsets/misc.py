"""Small tools that any agent can use."""

import hashlib
import uuid
from typing import Literal
from zoneinfo import ZoneInfo

from botyard.definitions.fields import Zone
from botyard.runtime.contexts import AtomicContext
from botyard.tools import ToolContext, Toolset
from botyard.toolsets.arithmetic import evaluate
from botyard.toolsets.parameters import Text

toolset = Toolset()


@toolset.tool(permission="read")
async def get_datetime(context: ToolContext, timezone: Zone | None = None) -> str:
    """Get the date and time.

    Args:
        timezone: An IANA name. Default: the local zone.
    """
    now = context.now.astimezone(ZoneInfo(timezone)) if timezone else context.now
    return f"{now:%A} {now.isoformat(timespec='seconds')} {now.tzinfo}"


@toolset.tool(permission="read")
async def uuid_v4() -> str:
    """Make a random UUID."""
    return str(uuid.uuid4())


@toolset.tool(permission="read", name="hash")
async def hash_text(text: str, algorithm: Literal["sha256", "sha512", "sha1", "md5"] = "sha256") -> str:
    """Get the hex digest of a text's UTF-8 bytes."""
    return hashlib.new(algorithm, text.encode()).hexdigest()


@toolset.tool(permission="read")
def calculate(expression: str) -> str:
    """Work out an arithmetic expression, such as round(sqrt(2) * 10 ** 3, 1)."""
    return evaluate(expression)


@toolset.tool(permission="read")
def inform_user(context: AtomicContext, message: Text) -> str:
    """Post a progress message now, and carry on working."""
    context.step.post(message)
    return "Posted."
