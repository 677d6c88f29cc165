import asyncio
import select
from typing import TextIO

POLL_S = 0.5


async def reader_gone(output: TextIO) -> None:
    """Return once a pipe has been closed at its other end. A write would tell, but none may ever come."""
    closed = select.poll()
    closed.register(output, select.POLLERR | select.POLLHUP)
    while not closed.poll(0):
        await asyncio.sleep(POLL_S)
