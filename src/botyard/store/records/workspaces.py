"""Where sessions work."""

from datetime import datetime

from botyard.store.columns import index, record


@record("workspaces", index("bot", "audience"))
class Workspace:
    """Its folder is made at first use."""

    id: str
    bot: str
    audience: str
    principal: str
    template: str
    provider: str
    location: str
    """The provider's `folder` when it was made, so that a change of that loses no files."""
    lasting: bool = False
    """It was asked for by itself, and stays until it is deleted."""
    filled: bool = False
    """Its folder has been made, though perhaps on another node's disk."""
    repository: bool = False
    """Whether it was a git repository when we last looked."""
    full: bool = False
    """Whether it was over its disk limit after the last command."""
    deleted: bool = False
    """Its folder is being removed."""
    used_at: datetime
    created_at: datetime
