"""How far each room and thread has been heard, and where messages may be missing."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from botyard.channel import Place

MOST_PLACES = 40
"""How many places are searched after downtime. Slack allows about 50 history requests a minute."""

_PREFIX = "heard:"


class Cursors:
    """A place's saved cursor stands still while it has a gap, so that a crash cannot hide the gap.

    A cursor is a message's `ts`. Those have a fixed width, so they compare as strings.
    """

    def __init__(self, saved: Mapping[str, str]) -> None:
        self._latest = {
            Place(*key.removeprefix(_PREFIX).split("/")): ts
            for key, ts in saved.items()
            if key.startswith(_PREFIX)
        }
        self._gaps: dict[Place, str] = {}
        self._filling: Place | None = None
        self._gap_opened = asyncio.Event()

    def follows(self, place: Place) -> bool:
        return place in self._latest

    def checkpoint(self, place: Place, ts: str = "") -> dict[str, str]:
        """What to save once the place has been heard up to `ts`."""
        if place in self._gaps or place == self._filling:
            return {}
        return {f"{_PREFIX}{place.room}/{place.thread}": max(ts, self._latest.get(place, ""))}

    def advance(self, place: Place, ts: str) -> None:
        self._latest[place] = max(ts, self._latest.get(place, ""))

    def open_gap(self, place: Place) -> None:
        if self.follows(place):
            self._gaps.setdefault(place, self._latest[place])
            self._gap_opened.set()

    def open_recent_gaps(self) -> None:
        for place in sorted(self._latest, key=self._latest.__getitem__, reverse=True)[:MOST_PLACES]:
            self.open_gap(place)

    async def next_gap(self) -> Place:
        while not self._gaps:
            self._gap_opened.clear()
            await self._gap_opened.wait()
        return next(iter(self._gaps))

    @contextmanager
    def filling(self, place: Place) -> Iterator[str]:
        """Gives the `ts` after which messages may be missing. If the block fails, the gap stays open."""
        since, self._filling = self._gaps.pop(place), place
        try:
            yield since
        except BaseException:
            self._gaps[place] = since
            raise
        finally:
            self._filling = None
