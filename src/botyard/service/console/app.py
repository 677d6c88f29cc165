"""The console's application."""

from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from botyard.common.errors import BotyardError
from botyard.service.console import live, signing_in
from botyard.service.console.pages import (
    agents,
    chat,
    conversations,
    memory,
    overview,
    pending,
    schedules,
    sessions,
    toolsets,
)
from botyard.service.console.visit import Visit
from botyard.yard import Yard

_ONLY_OUR_OWN = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _ONLY_OUR_OWN,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def make_app(yard: Yard) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.yard = yard
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(signing_in.router)
    for page in (live, overview, chat, conversations, pending, agents, toolsets, schedules, sessions, memory):
        app.include_router(page.router, dependencies=[Depends(signing_in.signed_in)])
    for kind in (BotyardError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return _with_headers(app)


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(detail="Not Found"):
            return Visit(request).refused("There is no page at this address.", 404)
        case HTTPException():
            return Visit(request).refused(error.detail, error.status_code)
        case RequestValidationError():
            first = error.errors()[0]
            return Visit(request).refused(f"{first['loc'][-1]}: {first['msg']}", 400)
    return Visit(request).refused(str(error), 400)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, send_guarded)

    return guarded
