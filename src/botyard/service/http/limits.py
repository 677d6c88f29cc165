"""What one principal may ask of the API or of A2A, through all their tokens together."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from botyard.common.words import LOCAL
from botyard.runtime.flooding import MINUTE
from botyard.service.access import Access
from botyard.service.errors import ServiceError

REQUESTS_PER_MESSAGE = 20
"""The rate of requests follows the bot's `limits.messages_per_minute`, so one setting raises both."""
MOST_HELD = 16
"""Event streams and requests that wait for a reply."""


class Limits:
    """Kept in memory, so that reading writes nothing. A restart only lets a principal begin afresh."""

    def __init__(self) -> None:
        self._requests: defaultdict[tuple[str, str], deque[datetime]] = defaultdict(deque)
        self._held: Counter[tuple[str, str]] = Counter()

    def count(self, access: Access, messages_per_minute: int) -> None:
        if access.principal == LOCAL:
            return
        now, recent = access.yard.clock.now(), self._requests[access.bot, access.principal]
        while recent and recent[0] <= now - MINUTE:
            recent.popleft()
        if len(recent) >= (most := messages_per_minute * REQUESTS_PER_MESSAGE):
            raise ServiceError("limit_reached", f"That is over {most:,} requests in a minute. Slow down.")
        recent.append(now)

    @contextmanager
    def holding(self, access: Access) -> Iterator[None]:
        who = (access.bot, access.principal)
        if self._held[who] >= MOST_HELD:
            raise ServiceError("limit_reached", f"You have {MOST_HELD} streams and waits open. Close one.")
        self._held[who] += 1
        try:
            yield
        finally:
            self._held[who] -= 1
