"""Answers a request on the yard's aiohttp listener with an ASGI application."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from aiohttp import web

if TYPE_CHECKING:
    from starlette.types import ASGIApp

LOOK_FOR_DISCONNECT_S = 1


async def answer(app: "ASGIApp", request: web.BaseRequest, closing: asyncio.Event) -> web.StreamResponse:
    """`closing` ends a stream as its reader's leaving would."""
    unread = [{"type": "http.request", "body": await request.read()}]
    response = web.StreamResponse()

    async def receive() -> dict[str, Any]:
        if unread:
            return unread.pop()
        while request.transport and not closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(closing.wait(), LOOK_FOR_DISCONNECT_S)
        return {"type": "http.disconnect"}

    async def send(message: Mapping[str, Any]) -> None:
        with suppress(ConnectionError):  # `receive` reports it.
            if message["type"] == "http.response.start":
                response.set_status(message["status"])
                for name, value in message["headers"]:
                    response.headers.add(name.decode(), value.decode("latin-1"))
                await response.prepare(request)
            elif request.method != "HEAD":
                await response.write(message.get("body", b""))

    await app(_scope(request), receive, send)
    return response


def _scope(request: web.BaseRequest) -> dict[str, Any]:
    path, _, query = request.raw_path.encode(errors="surrogateescape").partition(b"?")
    return {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.3"},
        "http_version": "{}.{}".format(*request.version),
        "scheme": request.scheme,
        "method": request.method,
        "path": request.path,
        "raw_path": path,
        "query_string": query,
        "headers": [(name.lower(), value) for name, value in request.raw_headers],
    }
