import asyncio
from datetime import UTC, datetime, timedelta

from botyard.common.clock import Clock


class ManualClock(Clock):
    """A clock that stands still until it is advanced."""

    def __init__(self, start: datetime = datetime(2030, 1, 7, 12, tzinfo=UTC)) -> None:
        self._now = start
        self.sleepers: dict[asyncio.Event, datetime] = {}
        """Who is asleep, and until when."""

    def now(self) -> datetime:
        return self._now

    async def sleep(self, seconds: float) -> None:
        if seconds <= 0:
            return
        alarm = asyncio.Event()
        self.sleepers[alarm] = self._now + timedelta(seconds=seconds)
        try:
            await alarm.wait()
        finally:
            self.sleepers.pop(alarm, None)

    def advance(self, seconds: float) -> None:
        self._now += timedelta(seconds=seconds)
        for alarm, wake_at in list(self.sleepers.items()):
            if wake_at <= self._now:
                del self.sleepers[alarm]
                alarm.set()
