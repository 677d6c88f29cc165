"""What only one of a yard's nodes may do at a time."""

from dataclasses import field
from datetime import datetime

from botyard.store.columns import Redacted, record


@record("leases")
class Lease:
    id: str
    """Its name."""
    node: str
    """Empty once it has been released."""
    host: str
    """The node, as an operator would look for it."""
    epoch: int
    """One more each time that it is taken."""
    expires_at: datetime
    """By the database's clock, as those of the nodes may differ."""
    report: Redacted[dict[str, str]] = field(default_factory=dict)
    """What the holder has to tell the other nodes."""
