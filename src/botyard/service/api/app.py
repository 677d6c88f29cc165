"""The API's application: its routes, its description and its errors."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.service.api import chat, events, models, pending, sessions, tools
from botyard.service.api.errors import STATUSES, code_for
from botyard.service.errors import ServiceError, as_service_error
from botyard.service.http.limits import Limits
from botyard.yard import Yard

SPEC = "/api/openapi.json"

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}
_ERROR = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}}

log = get_logger(__name__)


def make_app(yard: Yard) -> ASGIApp:
    app = FastAPI(
        title="Botyard",
        version="1",
        description="Talk to a bot, call its tools and follow what changes, as a token's principal.",
        openapi_url=SPEC,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            BotyardError: _refused,
            RequestValidationError: _invalid,
            HTTPException: _unrouted,
        },
    )
    app.state.yard, app.state.limits = yard, Limits()
    app.add_middleware(_OwnFaults)
    for part in (tools, chat, events, pending, sessions):
        # Given a model, FastAPI would describe the stream's errors as events.
        error: dict[str, Any] = _ERROR if part is events else {"model": models.Error}
        responses: dict[int | str, dict[str, Any]] = {"default": {"description": "An error", **error}}
        app.include_router(part.router, prefix="/api/v1", responses=responses)
    return app


def _response(error: ServiceError, headers: Mapping[str, str] | None = None) -> Response:
    status = STATUSES[error.code]
    return Response(json.dumps(error.as_json()), status, headers or _HEADERS.get(status), "application/json")


async def _refused(request: Request, error: BotyardError) -> Response:
    return _response(as_service_error(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """From each mistake's place and message alone, as the rest of it holds the value."""
    first = error.errors()[0]
    if first["type"] == "json_invalid" or tuple(first["loc"]) == ("body",):
        why = "The body must be a JSON object, sent with `Content-Type: application/json`."
        return _response(ServiceError("invalid_arguments", why))
    wrong = ServiceError("invalid_arguments", "", ".".join(map(str, first["loc"][1:]))).field
    return _response(ServiceError("invalid_arguments", f"Invalid arguments. {wrong}: {first['msg']}.", wrong))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    message = f"{error.detail}. {SPEC} describes the routes."
    # The router's own header names the methods of only the first route with that path.
    methods = [
        method.upper()
        for path, operations in (request.app.openapi()["paths"] if error.status_code == 405 else {}).items()
        if compile_path(path)[0].match(request.scope["path"])
        for method in operations
    ]
    headers = {"Allow": ", ".join(methods)} if methods else error.headers
    return _response(ServiceError(code_for(error.status_code), message), headers)


class _OwnFaults:
    """Starlette's handler for these raises again once it has answered, which would drop the connection."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def sending(message: Any) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except Exception:
            log.exception("A request to the API failed")
            if not has_begun:
                error = ServiceError("internal", "The yard failed to answer. Its log says more.")
                await _response(error)(scope, receive, send)
