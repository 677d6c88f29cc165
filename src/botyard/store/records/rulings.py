"""What approval policies have decided."""

from datetime import datetime

from botyard.common.words import Verdict
from botyard.store.columns import Redacted, index, record


@record("rulings", index("call_id"))
class Ruling:
    """What an approval policy made of a call."""

    id: int = 0
    bot: str
    agent: str
    conversation_id: str
    call_id: int
    principal: str
    tool: str
    key: str
    """What the policy is listed under."""
    policy: str
    """Its kind, and its file if it has one."""
    digest: str
    """Of the policy and the call, to tell whether the ruling still stands."""
    verdict: Verdict
    reason: Redacted[str]
    failed: bool
    """The policy could not decide."""
    created_at: datetime
