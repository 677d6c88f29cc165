"""What is kept of the work done on connected machines."""

from datetime import datetime

from botyard.store.columns import record


@record("coding_sessions")
class CodingSession:
    """A conversation with a machine's coding agent, whose history is the agent's to keep."""

    id: str
    bot: str
    audience: str
    machine: str
    directory: str
    handle: str
    """What the coding agent calls it."""
    used_at: datetime
