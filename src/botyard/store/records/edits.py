"""What /undo restores."""

from datetime import datetime

from botyard.store.columns import index, record


@record("edits", index("root_id"))
class Edit:
    """What a file in a real folder was before a tool changed it."""

    id: int = 0
    root_id: str
    created_at: datetime
