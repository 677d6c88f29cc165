"""The yard's HTTP port."""

import asyncio
import socket
from contextlib import aclosing

import aiohttp
import pytest
from aiohttp import web

from botyard.definitions.bots import YardSpec
from botyard.runtime.listener import Listener
from botyard.testing.server import reserved_port


async def hello(request):
    return web.Response(text="hello")


@pytest.mark.parametrize("steps", range(6))
async def test_a_channel_that_is_cancelled_as_it_opens_the_port_leaves_it_usable(steps):
    with reserved_port() as port:
        async with aclosing(Listener(YardSpec(http={"port": port}))) as listener:
            adding = asyncio.create_task(listener.add("GET", "/hello", hello))
            for _ in range(steps):
                await asyncio.sleep(0)
            adding.cancel()
            await asyncio.wait([adding])

            address = await listener.add("GET", "/hello", hello)
            async with aiohttp.request("GET", address) as response:
                assert await response.text() == "hello"

        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
