"""Where sessions work."""

from datetime import datetime

from botyard.store.columns import record


@record("workspaces")
class Workspace:
    id: str
    bot: str
    created_at: datetime
