"""Keeps the posts in each room within what its platform allows."""

from datetime import datetime, timedelta

from botyard.common.clock import Clock
from botyard.common.words import Address


class Pacing:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._recent: dict[Address, list[datetime]] = {}

    async def wait_for_turn(self, room: Address, most: int, seconds: float) -> None:
        now, window = self._clock.now(), timedelta(seconds=seconds)
        recent = self._recent.pop(room, [])
        turn_at = max(now, recent[-most] + window) if len(recent) >= most else now
        self._recent[room] = [*recent, turn_at][-most:]
        # The rooms are in order of last use, so the idle ones are at the front.
        while self._recent[oldest := next(iter(self._recent))][-1] < now - timedelta(hours=1):
            del self._recent[oldest]
        await self._clock.sleep((turn_at - now).total_seconds())
