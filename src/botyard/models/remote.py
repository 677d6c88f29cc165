"""A model behind an HTTP API. This is the light front of `sdks`, which takes seconds to import."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from botyard.common.clock import Clock
from botyard.common.extras import MissingExtra, import_extra
from botyard.common.threads import in_thread
from botyard.definitions.models import ModelSpec
from botyard.models.backend import Cause, Failure
from botyard.models.contract import Progress, Request, Response
from botyard.models.providers import AUTO, PROVIDERS, Endpoint
from botyard.models.sight import Sight, blind
from botyard.models.window import UNKNOWN_WINDOW

if TYPE_CHECKING:
    from botyard.models.sdks.connection import Connection


class RemoteBackend:
    def __init__(self, endpoint: Endpoint, clock: Clock) -> None:
        self.name = endpoint.name
        self.calls_tools = True
        self.window: int | None = None
        self._endpoint = endpoint
        self._clock = clock
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._sight = Sight(hosted=PROVIDERS[endpoint.provider].hosted)

    async def prepare(self, progress: Progress) -> None:
        await self._connected()

    async def measure(self, spec: ModelSpec) -> None:
        await self._connected()
        if self.window is None:
            ollama = await import_extra("botyard.models.ollama", "openai")
            self.window = await ollama.loaded_window(self._endpoint, spec.timeout_s) or UNKNOWN_WINDOW

    async def attempt(self, spec: ModelSpec, request: Request, progress: Progress) -> Response:
        connection = await self._connected()
        if not self.calls_tools:
            request = replace(request, tools=())
        if not spec.vision:
            request = blind(request)
        return await self._sight.ask(request, lambda shown: connection.ask(spec, shown, progress))

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> "Connection":
        async with self._connecting:
            if self._connection is None:
                try:
                    self._connection = await self._connect()
                except MissingExtra as missing:
                    raise Failure(Cause.NOT_SET_UP, str(missing)) from missing
            return self._connection

    async def _connect(self) -> "Connection":
        endpoint = self._endpoint
        extra = PROVIDERS[endpoint.provider].extra
        if endpoint.name == f"ollama:{AUTO}":
            ollama = await import_extra("botyard.models.ollama", extra)
            model, self.calls_tools = await ollama.choose_model(endpoint)
            endpoint = self._endpoint = replace(endpoint, model=model)
            self.name = endpoint.name
        sdk = await import_extra(f"botyard.models.sdks.{extra}", extra)
        connection: Connection = await in_thread(lambda: sdk.connect(endpoint, self._clock))
        if endpoint.provider != "ollama":  # Its window is a setting of the host, and often far smaller.
            self.window = connection.published_window or UNKNOWN_WINDOW
        return connection
