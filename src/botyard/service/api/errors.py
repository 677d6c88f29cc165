"""The one shape and the statuses of the API's errors. It needs no web framework, as the site uses it too."""

import json
from collections.abc import Awaitable, Mapping

from aiohttp import web

from botyard.runtime.listener import LARGEST_BODY
from botyard.service.errors import Code, ServiceError

STATUSES: Mapping[Code, int] = {
    "bad_request": 400,
    "unauthenticated": 401,
    "denied": 403,
    "approval_required": 403,
    "unknown_principal": 403,
    "unknown_bot": 403,
    "not_found": 404,
    "unknown_tool": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "invalid_arguments": 422,
    "tool_failed": 422,
    "limit_reached": 429,
    "internal": 500,
    "unavailable": 503,
}


def code_for(status: int) -> Code:
    return next((code for code, its in STATUSES.items() if its == status), "bad_request")


async def with_json_refusals(answering: Awaitable[web.StreamResponse]) -> web.StreamResponse:
    """For what the site refuses before the application sees the request."""
    try:
        response = await answering
    except web.HTTPRequestEntityTooLarge:
        response = web.Response(status=413, text=f"The body is over {LARGEST_BODY:,} bytes.")
    except web.RequestPayloadError:
        response = web.Response(status=400, text="The body could not be decoded.")
    if not isinstance(response, web.Response):
        return response
    error = ServiceError(code_for(response.status), response.text or response.reason)
    return web.Response(
        status=response.status, text=json.dumps(error.as_json()), content_type="application/json"
    )
