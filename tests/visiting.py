"""The site of a yard under test."""

from contextlib import asynccontextmanager

import httpx2

from botyard.service.console import links
from botyard.service.http.site import Site

ANY_PORT = "yard: {drain: 0s, http: {port: 0}}\n"


@asynccontextmanager
async def visiting(yard, *, signed_in=True):
    """A client of a serving yard's site. Its bot.yaml should have ANY_PORT."""
    async with Site(yard).running() as address, httpx2.AsyncClient(base_url=address, timeout=60) as client:
        links.note_address(yard, address)
        if signed_in:
            await sign_in(client, yard)
        yield client


async def sign_in(client, yard):
    await client.get(await links.sign_in_link(yard))
