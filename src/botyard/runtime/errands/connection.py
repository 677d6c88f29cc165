"""An HTTP client that talks to one origin, and reads only so much."""

import ssl
from collections.abc import AsyncIterator
from functools import cache

import httpx2

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.definitions.a2a import OutsideAgent

LARGEST_RESPONSE = 4 * 1024 * 1024


class Unacceptable(BotyardError):
    """A response that asking again would not improve."""


def is_at(agent: OutsideAgent, url: str | httpx2.URL) -> bool:
    try:
        named, other = httpx2.URL(agent.url), httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return (named.scheme, named.host, named.port) == (other.scheme, other.host, other.port)


async def client_for(agent: OutsideAgent) -> httpx2.AsyncClient:
    """It follows no redirect, and has no time limit of its own."""
    token = agent.token.get_secret_value().strip() if agent.token else ""
    if not (token.isascii() and token.isprintable()):
        raise Unacceptable("its token must be one line of ASCII text.")

    async def stay_home(request: httpx2.Request) -> None:
        if not is_at(agent, request.url):
            raise Unacceptable("a request would have gone to another address than the bot's file names.")

    return httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {}),
        verify=await in_thread(_certificates),
        timeout=None,
        event_hooks={"request": [stay_home], "response": [_bound]},
    )


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


async def _bound(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":  # It could unpack to any size.
        raise Unacceptable("its response is compressed, though we asked for a plain one.")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > LARGEST_RESPONSE:
                raise Unacceptable(f"its response is over {LARGEST_RESPONSE // 2**20} MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
