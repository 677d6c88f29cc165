"""The one source of time, injected so that tests can move it."""

import asyncio
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def backoff(failures: int, *, first: float = 0.5, longest: float = 60) -> float:
    """Seconds to wait after that many failures in a row."""
    return min(first * 2.0 ** min(failures - 1, 30), longest)
