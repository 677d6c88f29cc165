"""The yard's side of docs/host.wit. wasmtime's own `wasi:http` cannot be made to go through the guard."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited, host_matches
from botyard.runtime.contexts import CallContext
from botyard.tools import ToolError
from botyard.toolsets.web.client import send
from botyard.toolsets.web.guard import HTTP, check_url
from botyard.toolsets.web.messages import LARGEST_BODY, READS, Request, checked_headers

METHODS = (*READS, "POST", "PUT", "PATCH", "DELETE")

_OURS = re.compile(r"botyard:host/(http|storage)@0\.1\.\d+")
# Sockets are there, as whole languages import them, but each use of one is refused.
_CONFINED = re.compile(r"wasi:(cli|clocks|filesystem|io|random|sockets)/[a-z-]+@0\.2\.\d+")


def offered(imports: list[str]) -> list[str]:
    """The imports that the yard answers. Raises for one that nothing does."""
    if any(name.startswith("wasi:http/") for name in imports):
        raise BotyardError(
            "it imports wasi:http, on which `hosts` cannot be enforced. "
            "Build it without that, and with botyard:host/http if it needs the network"
        )
    if unknown := [name for name in imports if not (_OURS.fullmatch(name) or _CONFINED.fullmatch(name))]:
        raise BotyardError(f"it imports {', '.join(unknown)}, and only WASI 0.2 and botyard:host are offered")
    return [name for name in imports if _OURS.fullmatch(name)]


@dataclass(frozen=True)
class Host:
    context: CallContext
    only_reads: bool
    may_pay: bool

    async def answer(self, function: str, arguments: list[Any]) -> dict[str, Any]:
        """A refusal is the component's to deal with. A host that awaits a person ends the call."""
        function, storage = function.removeprefix("botyard:host/"), self.context.storage
        functions: dict[str, Callable[..., Awaitable[Any]]] = {
            "http.send": self._send,
            "storage.get": storage.get,
            "storage.set": storage.set,
            "storage.delete": storage.delete,
            "storage.keys": storage.keys,
        }
        if function not in functions:
            raise ToolError(f"The component called '{function}', which botyard:host does not have.")
        try:
            if function in ("storage.set", "storage.delete"):
                self._must_write("change its storage")
            return {"ok": await functions[function](*arguments)}
        except HostAwaited:
            raise
        except (BotyardError, ValueError) as error:
            return {"err": str(error)}

    async def _send(
        self, method: str, url: str, headers: list[list[str]], body: str | None
    ) -> dict[str, Any]:
        if not self.context.binding.hosts:
            raise ToolError("Refused: this toolset has no network, as it is granted no `hosts`.")
        if (method := method.upper()) not in METHODS:
            raise ToolError(f"The method must be one of {', '.join(METHODS)}.")
        address = check_url(url, self.context.reach, HTTP)
        if method not in READS:
            self._must_write(f"make a {method} request")
            tills = self.context.setup.default.yard.money.hosts
            if host_matches(address.raw_host or "", tills) and not self.may_pay:
                raise ToolError(
                    f"Refused: a {method} to {address.host} is a payment, and needs the class pay."
                )
        elif body:
            raise ToolError(f"A {method} request cannot have a body.")
        request = Request(method, address, checked_headers(dict(headers)), body.encode() if body else None)
        response = await send(request, self.context.reach)
        if response.cut_off:
            raise ToolError(f"It got {response.status_line}, with a body of over {LARGEST_BODY:,} bytes.")
        return {
            "status": response.status,
            "headers": [
                (name.lower(), value.encode(errors="replace").decode())
                for name, value in response.headers.items()
            ],
            "body": response.text,
        }

    def _must_write(self, to: str) -> None:
        if self.only_reads:
            raise ToolError(f"Refused: a tool of the class read cannot {to}.")
