"""A server that is reached over streamable HTTP."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import httpx2
from mcp import MCPError
from mcp.client import Transport
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.streamable_http import streamable_http_client

from botyard.common import secrets
from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.definitions.mcp import McpSpec
from botyard.runtime.facilities import Facilities
from botyard.tools import Mount
from botyard.toolsets.mcp.oauth import Login

LARGEST_EVENT = 16 * 1024 * 1024
"""The SDK's own limit is too small for a screenshot."""
_TIMEOUT = httpx2.Timeout(30, read=None)


class Remote:
    def __init__(self, mount: Mount, spec: McpSpec, facilities: Facilities) -> None:
        grants = mount.grants
        if grants.confines:
            raise BotyardError(
                "`hosts`, `ask_first` and `folder` cannot be enforced on a server that runs elsewhere"
            )
        self.name = mount.name
        self._url = spec.url or ""
        self._login = Login(mount.toolset, spec, facilities)
        self._headers = {
            name.lower(): secret.get_secret_value().strip()
            for name, secret in (*spec.headers.items(), *grants.credentials.items())
        }
        # A server that echoes a token leaves out the "Bearer".
        secrets.remember(self._headers.get("authorization", "").rpartition(" ")[2])
        self._refusal = ""

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[Callable[[], Transport]]:
        for name, value in self._headers.items():
            if not (value.isascii() and value.isprintable()):
                raise BotyardError(f"the header '{name}' must be one line of ASCII text")
        client = partial(
            httpx2.AsyncClient,
            headers=self._headers,
            auth=None if "authorization" in self._headers else self._login.auth,
            timeout=_TIMEOUT,
            event_hooks={"response": [self._note_status]},
        )
        async with await in_thread(client) as http:  # Making one reads the system's certificates.
            yield partial(
                streamable_http_client,
                self._url,
                http_client=http,
                max_sse_event_size=LARGEST_EVENT,
                keep_open_on_network_error=True,
            )

    def explain(self, error: BaseException) -> str:
        if isinstance(error, AuthorizationRequiredError):
            return f"it needs a login. Run: botyard mcp login {self._login.toolset}"
        if isinstance(cause := error.__cause__, BotyardError):
            return str(cause)
        if isinstance(cause, httpx2.RequestError):
            # The rest of the address may be a secret.
            return f"the connection to {httpx2.URL(self._url).host} failed: {str(cause) or error}"
        return f"{error}{self._refusal}" if isinstance(error, MCPError) else str(error)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors do not carry it."""
        if response.request.method == "POST":
            self._refusal = f" (HTTP {response.status_code})" if response.is_error else ""
