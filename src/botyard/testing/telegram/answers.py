"""How the Bot API answers, on a good day and a bad one."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from aiohttp import web

from botyard.testing.platform import Fault
from botyard.testing.telegram.rules import Refusal


async def answer(
    request: web.Request, faults: deque[Fault], respond: Callable[[], Awaitable[web.Response]]
) -> web.Response:
    """Respond as the next of the faults allows."""
    if not faults:
        return await respond()
    fault = faults.popleft()
    match fault.kind:
        case "rate_limit":
            return refuse(Refusal(429, "Too Many Requests", retry_after=fault.retry_after))
        case "forbidden":
            return refuse(Refusal(403, "Forbidden: bot was blocked by the user"))
        case "outage":
            return web.Response(status=503, text="<h1>Service Unavailable</h1>", content_type="text/html")
        case "drop_after" | "hang_after":
            await respond()
    if fault.kind == "hang_after":
        await asyncio.Event().wait()
    if request.transport:
        request.transport.abort()
    return web.Response()


def refuse(refusal: Refusal) -> web.Response:
    return web.json_response(refusal.body, status=refusal.status)
