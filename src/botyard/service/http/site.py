"""The light front of the site. A yard that nobody visits never loads a web framework."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from aiohttp import web

from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.runtime.listener import Port
from botyard.service.api.errors import with_json_refusals
from botyard.service.http import bridge, guard
from botyard.service.monitoring import routes as monitoring
from botyard.yard import Yard

if TYPE_CHECKING:
    from starlette.types import ASGIApp

_API = "botyard.service.api.app"
_A2A = "botyard.service.a2a.app"
_CONSOLE = "botyard.service.console.app"
_PARTS = {"api": _API, "a2a": _A2A}
"""By the first step of a path, the module whose `make_app(yard)` answers it. The console has the rest."""


class Site:
    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self._apps: dict[str, ASGIApp] = {}
        self._closing = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[str]:
        """Gives its address. The yard must be serving."""
        try:
            yield await self._yard.listener.add_site(self._answer)
        finally:
            self._closing.set()

    async def _answer(self, request: web.BaseRequest, port: Port) -> web.StreamResponse:
        if port == "http" and request.path in monitoring.PATHS:
            return await monitoring.answer(self._yard, request, is_draining=self._closing.is_set())
        answering = self._route(request, port)
        return await (with_json_refusals(answering) if request.path.startswith("/api/") else answering)

    async def _route(self, request: web.BaseRequest, port: Port) -> web.StreamResponse:
        part = _PARTS.get(request.path.split("/")[1], _CONSOLE)
        if port == "public" and part != _A2A:
            return web.Response(status=404)
        if (
            port == "http"
            and (refused := guard.refusal(request, self._yard.setup().default.yard.http)) is not None
        ):
            return refused
        try:
            app = await self._app(part)
        except BotyardError as missing:
            return web.Response(status=501, text=str(missing))
        return await bridge.answer(app, request, self._closing)

    async def _app(self, part: str) -> "ASGIApp":
        if part not in self._apps:
            module = await import_extra(part, "a2a" if part == _A2A else "all")
            self._apps.setdefault(part, module.make_app(self._yard))
        return self._apps[part]
