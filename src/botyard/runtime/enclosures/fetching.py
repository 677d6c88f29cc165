"""Getting files and earlier messages from a chat's platform."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from botyard.channel import Channel, ChannelError, Misconfigured, Place, RateLimited, TooLarge, Unavailable
from botyard.common.clock import backoff
from botyard.common.confinement import Unreadable
from botyard.common.enclosures import Attachment, Remark
from botyard.common.logs import get_logger
from botyard.common.words import Address
from botyard.runtime.facilities import Facilities

T = TypeVar("T")

MB = 1_000_000
LARGEST_FILE = 20 * MB
MOST_BYTES = 30 * MB
MOST_FILES = 15
CONNECTING_S = 60
LOOK_AGAIN_S = 0.1
LONGEST_TRY_S = 120
LONGEST_PAUSE_S = 30
MOST_TRIES = 4

log = get_logger(__name__)


class Fetcher:
    """For one message, whose files share an allowance. Whatever cannot be had raises `Unreadable`."""

    def __init__(self, facilities: Facilities, address: Address) -> None:
        self._facilities = facilities
        self._address = address
        self._files_left = MOST_FILES
        self._bytes_left = MOST_BYTES
        self._patience_s: float = CONNECTING_S

    async def file(self, file: Attachment) -> bytes:
        if not self._files_left:
            raise Unreadable(f"one message can have at most {MOST_FILES} files")
        self._files_left -= 1
        largest = min((await self._channel()).download_limit, LARGEST_FILE)
        if not largest:
            raise Unreadable("this channel passes on no files")
        most, too_large = largest, Unreadable(f"it is over the limit of {largest / MB:.3g} MB")
        if self._bytes_left < largest and (file.size or 0) <= largest:
            most = self._bytes_left
            too_large = Unreadable(f"the files of one message can have at most {MOST_BYTES // MB} MB")
        if (file.size or 0) > most:
            raise too_large
        try:
            content = await self._ask(lambda channel: channel.download(file, most))
        except TooLarge:
            raise too_large from None
        self._bytes_left -= len(content)
        return content

    async def earlier(self, before: str, most: int) -> list[Remark]:
        place = Place(self._address.room, self._address.thread)
        return await self._ask(lambda channel: channel.earlier(place, before, most))

    async def _ask(self, request: Callable[[Channel[Any]], Awaitable[T]]) -> T:
        tries = 0
        while True:
            channel, tries = await self._channel(), tries + 1
            try:
                async with asyncio.timeout(LONGEST_TRY_S):
                    return await request(channel)
            except TooLarge:
                raise
            except Exception as error:
                pause = error.retry_after if isinstance(error, RateLimited) else backoff(tries)
                may_pass = isinstance(error, Unavailable) and not isinstance(error, Misconfigured)
                was_closed = channel is not self._facilities.connected(self._address)
                if not (may_pass or was_closed) or tries == MOST_TRIES or pause > LONGEST_PAUSE_S:
                    raise self._explained(error) from None
            await self._facilities.clock.sleep(pause)

    async def _channel(self) -> Channel[Any]:
        """After a restart, turns resume before their channels have connected."""
        while not (channel := self._facilities.connected(self._address)):
            if self._patience_s <= 0:
                raise Unreadable(f"{self._address.channel} is not connected")
            self._patience_s -= LOOK_AGAIN_S
            await asyncio.sleep(LOOK_AGAIN_S)
        return channel

    def _explained(self, error: Exception) -> Unreadable:
        expected = isinstance(error, ChannelError | TimeoutError)
        where = f"{self._address.bot} on {self._address.channel}"
        log.warning("%s: fetching failed: %r", where, error, exc_info=not expected)
        if isinstance(error, ChannelError):
            return Unreadable(f"fetching failed: {str(error).rstrip('.')}")
        return Unreadable(f"fetching took over {LONGEST_TRY_S} s" if expected else "fetching failed")
