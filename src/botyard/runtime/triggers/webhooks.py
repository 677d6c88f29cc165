"""Takes the requests that fire triggers."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from botyard.runtime.facilities import Facilities
from botyard.runtime.listener import Listener
from botyard.runtime.setup import Setup


class Webhooks:
    def __init__(self, facilities: Facilities, setup: Callable[[], Setup], listener: Listener) -> None:
        self._facilities = facilities
        self._setup = setup
        self._listener = listener

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    async def match_setup(self) -> None:
        """Bring the routes into line with the files."""
