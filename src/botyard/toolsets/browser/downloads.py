"""The files that a page makes the browser fetch."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Download, Error

from botyard.toolsets.files.folder import LARGEST_FILE, MB

MOST_AT_ONCE = 5
DOWNLOAD_S = 30


@dataclass(frozen=True)
class Fetched:
    name: str
    content: bytes = b""
    problem: str = ""


class Downloads:
    def __init__(self, spool: Path) -> None:
        self._spool = spool
        self._begun: list[asyncio.Task[Fetched]] = []
        self.count = 0

    async def begin(self, download: Download) -> None:
        self.count += 1
        if len(self._begun) < MOST_AT_ONCE:
            self._begun.append(asyncio.create_task(self._fetch(download)))
        else:
            await _discard(download)

    async def collect(self) -> list[Fetched]:
        """Wait for those begun since the last time."""
        begun, self._begun, count, self.count = self._begun, [], self.count, 0
        fetched = await asyncio.gather(*begun)
        if count > len(begun):
            fetched.append(Fetched(f"{count - len(begun)} more", problem=f"a call keeps {MOST_AT_ONCE}"))
        return fetched

    async def _fetch(self, download: Download) -> Fetched:
        name = re.sub(r"[^\w.-]+", "_", download.suggested_filename)[-100:].lstrip(".") or "download"
        too_large = Fetched(name, problem=f"a download can have at most {LARGEST_FILE // MB} MB")
        arrival = asyncio.create_task(download.path())
        try:
            async with asyncio.timeout(DOWNLOAD_S):
                while not (await asyncio.wait([arrival], timeout=0.05))[0]:
                    if self._spool_overflows():
                        return too_large
            if arrival.result().stat().st_size > LARGEST_FILE:
                return too_large
            return Fetched(name, await asyncio.to_thread(arrival.result().read_bytes))
        except TimeoutError:
            return Fetched(name, problem=f"it took over {DOWNLOAD_S} s")
        except (Error, OSError):
            return Fetched(name, problem="it broke off")
        finally:
            arrival.cancel()
            await _discard(download)

    def _spool_overflows(self) -> bool:
        """Playwright does not say which unfinished file is whose, so one that is too large stops them all."""
        with suppress(FileNotFoundError):
            return any(file.stat().st_size > LARGEST_FILE for file in self._spool.iterdir())
        return False


async def _discard(download: Download) -> None:
    with suppress(Error):
        await download.cancel()
        await download.delete()
