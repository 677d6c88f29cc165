"""What /undo restores."""

from datetime import datetime

from botyard.store.columns import index, record


@record("edits", index("root_id"), index("after"))
class Edit:
    """What one call did to a real folder."""

    id: int = 0
    root_id: str
    budget_id: str
    """All that follows from one message shares it, and is undone together."""
    principal: str
    folder: str
    whole: bool
    """The call could change anything in the folder, and not only the paths in `before`."""
    before: str
    """The key of a snapshot among the originals."""
    after: str | None = None
    """None while the call runs, and after a crash in it."""
    running_at: float
    """When the call was last known to run, by the clock that stamps files."""
    created_at: datetime
